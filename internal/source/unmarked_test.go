package source

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAFinishedFileWithATailIsNotWaitedForWhateverItsDate(t *testing.T) {
	for age, want := range map[time.Duration]Mark{0: Plain, time.Hour: Closed, -time.Hour: Closed} {
		scope, dir := newTestScope(t, true)
		scope.Follow()
		path := filepath.Join(dir, "f.h5")
		date := time.Now().Add(-age)
		content := superblockWith(3, 0, 8000)
		content[9], content[10], content[28] = 8, 8, 48 // the sizes of addresses and lengths, and the file's end
		if err := errors.Join(writeAt(path, os.O_CREATE, content), os.Chtimes(path, date, date)); err != nil {
			t.Fatal(err)
		}
		file, err := scope.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if got := file.info.Writer.Latest().Mark; got != want {
			t.Errorf("%v old: got mark %d, want %d", age, got, want)
		}
	}
}
