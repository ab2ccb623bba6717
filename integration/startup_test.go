package integration

import (
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheFirstHelperIsStartedBeforeHTTPIsSetUp(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	trace := s.exec("env", "GODEBUG=inittrace=1", s.binary, "ls", s.fixture(smallFile)).stderr
	before, _, found := strings.Cut(trace, "init net/http ")
	if !found || !strings.Contains(before, "/early ") {
		t.Errorf("the packages are set up in this order:\n%s", trace)
	}
}

func TestAShortCommandLeavesNoHelperHoweverItEnds(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	for _, c := range []struct {
		args   []string
		status int
	}{
		{[]string{"ls", source}, 0},
		{[]string{"ls", "--help"}, 0},
		{[]string{"ls", "missing.h5"}, 1},
		{[]string{"cat", source, "missing"}, 1},
		{[]string{"info", "--no-such-flag"}, 2},
	} {
		if got := s.try(c.args...); got.status != c.status {
			t.Errorf("%v: %+v", c.args, got)
		}
		if left := s.helpers(); len(left) > 0 {
			t.Errorf("%v left helpers %v", c.args, left)
		}
	}
}

func TestCatWidensANarrowPipeAndNarrowsNone(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	for before, after := range map[int]int{64 << 10: 256 << 10, 512 << 10: 512 << 10} {
		reader, writer, err := os.Pipe()
		must(t, err)
		_, err = unix.FcntlInt(writer.Fd(), unix.F_SETPIPE_SZ, before)
		must(t, err)
		cat := s.command(s.binary, "cat", source, "group/x")
		cat.Stdout = writer
		must(t, cat.Run())
		must(t, writer.Close())
		got, err := io.ReadAll(reader)
		must(t, err)
		sameBytes(t, "group/x", got, []byte(smallContent))
		if size, err := unix.FcntlInt(reader.Fd(), unix.F_GETPIPE_SZ, 0); size != after {
			t.Errorf("a pipe of %d bytes now holds %d, %v", before, size, err)
		}
		must(t, reader.Close())
	}
}
