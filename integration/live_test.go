package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestAFastSWMRWriterGivesAWholeAndStableSnapshot(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.startWriter(liveWriter, "swmr", "5000", "0.002")
	names := liveDatasets("extensible", "btree", "fixed")
	wantWhole := func(what string, got []byte) {
		t.Helper()
		sameBytes(t, what, got, liveFrames(0, max(1, len(got)/liveFrameBytes)))
	}
	file, folder, first := s.mount(w.source, "--direct-io", "--cache", "0"), s.mount(filepath.Dir(w.source), "--direct-io"), map[string][]byte{}
	for _, name := range names {
		wantWhole("cat "+name, []byte(s.run("cat", w.source, name)))
		wantWhole("in a directory: "+name, folder.read("live.h5/"+name))
		first[name] = file.read(name)
		wantWhole(name, first[name])
	}
	for _, command := range [][]string{{"check", "--strict"}, {"ls"}, {"map"}} {
		s.run(append(command, w.source)...)
	}
	s.killHelpers()
	for name, content := range first {
		sameBytes(t, name+" later", file.read(name), content)
		sameBytes(t, name+"[-1]", file.read(name+"[-1]"), content[len(content)-liveFrameBytes:])
	}
}

// tail reads on from where it was, and now and then an earlier frame, until it is told the final size.
func tail(t *testing.T, file *os.File, random *rand.Rand, final *atomic.Int64) {
	got, buffer := 0, make([]byte, 20*liveFrameBytes)
	for final.Load() < 0 || int64(got) < final.Load() {
		offset := got
		if random.IntN(4) == 0 {
			offset = random.IntN(got/liveFrameBytes+1) * liveFrameBytes
		}
		n, err := file.ReadAt(buffer, int64(offset))
		if err != nil && !errors.Is(err, io.EOF) {
			t.Errorf("%s at %d: %v", file.Name(), offset, err)
			return
		} else if want := liveFrames(offset/liveFrameBytes, (offset+n)/liveFrameBytes); !bytes.Equal(buffer[:n], want) {
			sameBytes(t, fmt.Sprintf("%s at %d", file.Name(), offset), buffer[:n], want)
			return
		} else if offset+n > got {
			testMoved.Store(true)
		}
		got = max(got, offset+n)
		time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
	}
}

func TestNoFollowedFrameIsWrongOrFill(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		names  []string
		args   []string
		killed bool
	}{
		{"SWMR", liveDatasets("extensible", "btree", "fixed"), []string{"swmr", "300", "0.01"}, false},
		{"SWMR, killed", liveDatasets("extensible", "btree", "fixed"), []string{"swmr", "5000", "0.01"}, true},
		{"plain", liveDatasets("old", "old"), []string{"plain", "40", "0.1"}, false},
		{"plain, writing between flushes", liveDatasets("old", "old"), []string{"plain", "400", "0.01", "10"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSandbox(t)
			w := s.startWriter(liveWriter, c.args...)
			m, finals := s.mount(w.source, "--follow"), make([]atomic.Int64, len(c.names))
			var readers sync.WaitGroup
			for i, name := range c.names {
				finals[i].Store(-1)
				file := m.open(name, os.O_RDONLY)
				readers.Go(func() { tail(t, file, rand.New(rand.NewPCG(uint64(i), 12)), &finals[i]) })
			}
			if c.killed {
				hasGrown := func() bool { return stat(t, m.path(c.names[0])).Size() > 200*liveFrameBytes }
				if !eventually(hasGrown) {
					t.Error("the mount never showed 200 frames")
				}
				w.kill()
			} else if err := w.process.Wait(); err != nil {
				t.Errorf("the writer failed: %v\n%s", err, &w.stderr)
			}
			for i, name := range c.names {
				size := len(s.run("cat", w.source, name))
				if finals[i].Store(int64(size)); size < 40*liveFrameBytes {
					t.Errorf("%s has only %d bytes", name, size)
				}
			}
			readers.Wait()
		})
	}
}

func TestASnapshotOutlastsItsWriterButNoOther(t *testing.T) {
	t.Parallel()
	for change, code := range map[string]string{
		"none":      "",
		"rewritten": `f = begin(); x = growing(f, "x"); f.swmr_mode = True; append(x, "wxyz" * 900)`,
		"reopened":  `f = h5py.File("live.h5", "r+"); f["x"][0] = 1; f.flush()`,
	} {
		t.Run(change, func(t *testing.T) {
			s := newSandbox(t)
			w := s.obeying(`x = growing(f, "x"); f.swmr_mode = True; append(x, "abcd")`)
			m := s.mount(w.source)
			file := m.open("x", syscall.O_DIRECT)
			w.do(`append(x, "efgh" * 5); f.close()`)
			w.do(code)
			got, err := io.ReadAll(file)
			if code == "" {
				must(t, err)
				sameBytes(t, "x", got, []byte("abcd"))
			} else {
				wantErrno(t, "x", err, syscall.ESTALE)
				m.wantCause("x", "--follow")
			}
		})
	}
}
