package integration

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func TestShortRawStorageIsAnErrorAndNotZeros(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		const segment, kept = 1 << 16, 1 << 13
		local := s.publish("a.h5", `
f = create()
data = f["plain"] = noise(3 << 16, "u1")
f.create_dataset("x", data=data, external=[(name, 0, 1 << 16) for name in ("cut.raw", "empty.raw", "whole.raw")])
`)
		want := s.reference(local, "native", "plain")["plain"]
		must(t, os.Truncate(filepath.Join(filepath.Dir(local), "cut.raw"), kept))
		must(t, os.Truncate(filepath.Join(filepath.Dir(local), "empty.raw"), 0))
		padded := slices.Clone(want)
		clear(padded[kept : 2*segment])

		for _, source := range []string{local, s.url("a.h5")} {
			m := s.mount(source)
			file := m.open("x", syscall.O_DIRECT)
			for _, offset := range []int64{kept, segment} {
				_, err := file.ReadAt(make([]byte, 1), offset)
				wantErrno(t, "past the cut", err, syscall.EIO)
			}
			sameRange(t, file, want, 0, kept)
			sameRange(t, file, want, 2*segment, segment)
			wantPhrases(t, m.causes("x"), "cut.raw", "empty.raw", "--missing fill")
			if got := s.try("check", source); got.status != 1 {
				t.Errorf("check gives %+v", got)
			}
			sameBytes(t, "with --missing fill", []byte(s.run("cat", "--missing", "fill", source, "x")), padded)
		}
	})
}
