package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// hasFileIn reports whether the daemon has a file open in a directory.
func (m *mount) hasFileIn(dir string) bool {
	descriptors := fmt.Sprintf("/proc/%d/fd/", m.daemon.Pid)
	for _, number := range list(m.t, descriptors) {
		if target, _ := os.Readlink(descriptors + number); strings.HasPrefix(target, dir+"/") {
			return true
		}
	}
	return false
}

func TestTheSpillTakesMemoryOnlyWhenItsSizeIsGiven(t *testing.T) {
	t.Parallel()
	const memory = "/dev/shm"
	var disk unix.Statfs_t
	if unix.Statfs(memory, &disk) != nil || disk.Type != unix.TMPFS_MAGIC {
		t.Skip(memory + " is no tmpfs")
	}
	s := newSandbox(t)
	source, want, _ := s.array(`(64, 256, 256), (64, 32, 32), "<i4", None`) // one row of chunks, of 16 MiB
	s.env = append(s.env, "TMPDIR="+memory)
	for flags, wantInMemory := range map[string]bool{"": false, "--spill 20MiB": true, "-o spill=20MiB": true} {
		m := s.mount(source, strings.Fields("--cache 4MiB "+flags)...)
		sameBytes(t, "x", m.read("x"), want)
		if got := m.hasFileIn(memory); got != wantInMemory {
			t.Errorf("with %q, a spill in memory is %v", flags, got)
		}
	}
}
