package integration

import (
	"path/filepath"
	"testing"
)

// changeOpenStores runs one set of cases of testdata/store_in_use.py, with and without --follow.
func changeOpenStores(t *testing.T, cases string) {
	python, s := daskPython(t), newSandbox(t)
	script, err := filepath.Abs("testdata/store_in_use.py")
	must(t, err)
	plain, followed := s.mkdir(), s.mkdir()
	complaints := s.output(python, script, cases, s.mkdir(), plain, s.mount(plain).root, followed, s.mount(followed, "--follow").root)
	if complaints != "" {
		t.Errorf("\n%s", complaints)
	}
}

func TestAppendingDoesNotDisturbAnOpenZarrStore(t *testing.T) {
	t.Parallel()
	changeOpenStores(t, "appending")
}

func TestAnOpenZarrStoreNeverTurnsToFillOrShifts(t *testing.T) {
	t.Parallel()
	changeOpenStores(t, "disturbing")
}
