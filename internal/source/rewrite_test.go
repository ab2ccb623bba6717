package source

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// A change is something that a user does to the file at a path.
type change func(path string) error

var longAgo = time.Unix(1e9, 0)

func writeAt(path string, flags int, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// rewriteKeepingTime is "cp -p" with O_TRUNC, and "rsync --inplace --times" without.
func rewriteKeepingTime(flags int) change {
	return func(path string) error {
		return errors.Join(writeAt(path, flags, bytes.Repeat([]byte{2}, 100)), os.Chtimes(path, longAgo, longAgo))
	}
}

func inTurn(changes ...change) change {
	return func(path string) (err error) {
		for _, apply := range changes {
			err = errors.Join(err, apply(path))
		}
		return err
	}
}

func chmodTo(mode os.FileMode) change { return func(path string) error { return os.Chmod(path, mode) } }
func link(path string) error          { return os.Link(path, path+".link") }
func unlink(path string) error        { return os.Remove(path + ".link") }
func rename(path string) error        { return os.Rename(path, path+".moved") }
func renameBack(path string) error    { return os.Rename(path+".moved", path) }

// awaitNextCtime returns once a change would show in ctime, which may count in ticks of some milliseconds.
func awaitNextCtime() { time.Sleep(timeGrain / 2) }

func newTestScope(t *testing.T, watched bool) (scope *Scope, dir string) {
	t.Helper()
	dir = t.TempDir()
	scope, err := NewScope([]string{dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(scope.Close)
	if watched {
		scope.WatchWrites()
	} else {
		scope.listening.Do(func() {}) // as if the user had no inotify instance left
	}
	return scope, dir
}

func openOldFile(t *testing.T, watched bool) (*Local, string) {
	t.Helper()
	scope, dir := newTestScope(t, watched)
	path := filepath.Join(dir, "f.h5")
	if err := errors.Join(writeAt(path, os.O_CREATE, make([]byte, 100)), os.Chtimes(path, longAgo, longAgo)); err != nil {
		t.Fatal(err)
	}
	file, err := scope.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	awaitNextCtime()
	return file, path
}

func TestARewriteThatKeepsSizeAndTimeIsToldFromHarmlessChanges(t *testing.T) {
	for name, c := range map[string]struct {
		change       change
		want         error
		needsInotify bool
	}{
		"copied over":            {change: rewriteKeepingTime(os.O_TRUNC), want: ErrStale},
		"overwritten":            {change: rewriteKeepingTime(0), want: ErrStale},
		"copied with a new mode": {change: inTurn(rewriteKeepingTime(0), chmodTo(0o644)), want: ErrStale, needsInotify: true},
		"renamed":                {change: rename},
		"linked":                 {change: link},
		"deleted":                {change: os.Remove},
		"given a new mode":       {change: chmodTo(0o644)},
		"given the same mode":    {change: chmodTo(0o600), needsInotify: true},
		"renamed and back":       {change: inTurn(rename, renameBack), needsInotify: true},
		"linked for a while":     {change: inTurn(link, unlink), needsInotify: true},
	} {
		for _, watched := range []bool{true, false} {
			if c.needsInotify && !watched {
				continue
			}
			file, path := openOldFile(t, watched)
			if err := c.change(path); err != nil {
				t.Fatal(err)
			}
			if err := file.Read(t.Context(), make([]byte, 10), 0); !errors.Is(err, c.want) {
				t.Errorf("%s, watched %v: got %v, want %v", name, watched, err, c.want)
			}
		}
	}
}

func TestARewriteIsNoticedInAFileThatHasLostItsDescriptor(t *testing.T) {
	for _, rewriteFirst := range []bool{true, false} {
		file, path := openOldFile(t, true)
		closeAll := func(string) error {
			file.scope.recent.Purge()
			return nil
		}
		steps := inTurn(closeAll, rewriteKeepingTime(0))
		if rewriteFirst {
			steps = inTurn(rewriteKeepingTime(0), closeAll, link)
		}
		if err := steps(path); err != nil {
			t.Fatal(err)
		}
		if err := file.Read(t.Context(), make([]byte, 10), 0); !errors.Is(err, ErrStale) {
			t.Errorf("rewritten first %v: got %v", rewriteFirst, err)
		}
	}
}

func TestHarmlessChangesSpareAFileThatHasLostItsDescriptor(t *testing.T) {
	for name, apply := range map[string]change{
		"given the same mode": chmodTo(0o600),
		"renamed and back":    inTurn(rename, renameBack),
		"linked for a while":  inTurn(link, unlink),
	} {
		file, path := openOldFile(t, true)
		file.scope.recent.Purge()
		if err := errors.Join(apply(path), file.Read(t.Context(), make([]byte, 10), 0)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestANewModeHidesNoRewriteOfAFileThatHasLostItsDescriptor(t *testing.T) {
	for name, rewrite := range map[string]change{
		"copied over": rewriteKeepingTime(os.O_TRUNC),
		// On ext4 the new file gets the number of the old one's inode.
		"deleted and made again": inTurn(os.Remove, rewriteKeepingTime(os.O_CREATE)),
	} {
		file, path := openOldFile(t, true)
		file.scope.recent.Purge()
		if err := inTurn(rewrite, chmodTo(0o644))(path); err != nil {
			t.Fatal(err)
		}
		if err := file.Read(t.Context(), make([]byte, 10), 0); !errors.Is(err, ErrStale) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestClosedFilesLeaveWatchesForOtherPrograms(t *testing.T) {
	file, _ := openOldFile(t, true)
	watcher := &file.scope.watcher
	watcher.idleLimit = 0
	file.scope.recent.Purge()
	if watcher.count() != 0 {
		t.Error("a closed file is watched past the limit")
	}
}

func TestAForgottenFileGivesUpItsWatch(t *testing.T) {
	file, _ := openOldFile(t, true)
	scope := file.scope
	scope.recent.Purge()
	for deadline := time.Now().Add(time.Minute); scope.watcher.count() > 0; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the file is still watched")
		}
	}
}

func (w *watcher) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.watches)
}

func TestOpeningARewrittenFileAgainGivesANewVersion(t *testing.T) {
	file, path := openOldFile(t, true)
	for _, c := range []struct {
		change change
		same   bool
	}{{link, true}, {rewriteKeepingTime(os.O_TRUNC), false}} {
		if err := c.change(path); err != nil {
			t.Fatal(err)
		}
		again, err := file.scope.Open(path)
		if err != nil || (again == file) != c.same {
			t.Errorf("got the same version: %v (%v), want %v", again == file, err, c.same)
		}
		awaitNextCtime()
	}
}

// openSnapshot returns a file in SWMR mode, and its writer's descriptor.
func openSnapshot(t *testing.T, watched bool) (*Local, *os.File) {
	t.Helper()
	scope, dir := newTestScope(t, watched)
	writer, err := os.Create(filepath.Join(dir, "scan.h5"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { writer.Close() })
	if _, err := writer.Write(superblockWith(3, 5, 8000)); err != nil {
		t.Fatal(err)
	}
	file, err := scope.Open(writer.Name())
	if err != nil {
		t.Fatal(err)
	}
	return file, writer
}

func closeAsWriter(writer *os.File) error {
	_, err := writer.WriteAt(superblockWith(3, 0, 9000), 0)
	return errors.Join(err, writer.Close())
}

func TestAWriterWhoComesAndGoesAfterTheSWMRWriterMakesASnapshotStale(t *testing.T) {
	for name, flags := range map[string]byte{"and closes the file": 0, "and starts SWMR again": 5} {
		file, writer := openSnapshot(t, true)
		if err := errors.Join(closeAsWriter(writer), writeAt(writer.Name(), 0, superblockWith(3, flags, 9500))); err != nil {
			t.Fatal(err)
		}
		if err := file.Read(t.Context(), make([]byte, 10), 0); !errors.Is(err, ErrStale) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWithoutInotifyTheSWMRWritersLeavingIsSeenByPolling(t *testing.T) {
	file, writer := openSnapshot(t, false)
	if err := closeAsWriter(writer); err != nil {
		t.Fatal(err)
	}
	for file.info.Writer.Latest().Mark != Closed {
		time.Sleep(PollInterval)
	}
	if err := writeAt(writer.Name(), 0, superblockWith(3, 0, 9500)); err != nil {
		t.Fatal(err)
	}
	if err := file.Read(t.Context(), make([]byte, 10), 0); !errors.Is(err, ErrStale) {
		t.Errorf("got %v", err)
	}
}

func TestReadersAndFailedWritersLeaveASnapshotAlone(t *testing.T) {
	file, writer := openSnapshot(t, true)
	read := func(path string) error {
		_, err := os.ReadFile(path)
		return err
	}
	giveUp := func(path string) error { return writeAt(path, 0, nil) }
	appendMore := func(string) error {
		_, err := writer.Write([]byte("more"))
		return err
	}
	leave := func(string) error { return closeAsWriter(writer) }
	for i, step := range []change{read, appendMore, giveUp, appendMore, read, leave, read, chmodTo(0o600), rename} {
		if err := errors.Join(step(writer.Name()), file.Read(t.Context(), make([]byte, 10), 0)); err != nil {
			t.Fatalf("step %d: %v", i, err)
		}
	}
}
