package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// denying answers 403 for the paths that it picks. An empty code gives no body.
func denying(code string, picks func(path string) bool) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !picks(r.URL.Path) {
			server.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		if code != "" {
			fmt.Fprintf(w, "<?xml version=\"1.0\"?>\n<Error><Code>%s</Code><Message>%s</Message></Error>", code, secretMark)
		}
	}
}

func endingIn(suffix string) func(string) bool {
	return func(path string) bool { return strings.HasSuffix(path, suffix) }
}

func TestAForbiddenFileNeverShortensASeriesOrGivesWayToANamesake(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		s.publish("master.h5", namingTools+`
for i in range(3):
    data_file(f"part{i}.h5", i + 1)
data_file("raw/part1.h5", 7)
with h5py.File("moved.h5", "w") as f:
    name_all(f, ["/old/raw/part1.h5"])
f = create()
name_series(f, "part%b.h5")
f["plain"] = np.uint8([9])
`)
		asked := map[string]map[string]string{
			"master.h5": {"series": "\x01\x01"},
			"moved.h5":  {"virtual": "\x02\x02", "raw": "\x02\x02", "link0": "\x02\x02"},
		}
		for code, mayBeMissing := range map[string]bool{"": true, "AccessDenied": true, "InvalidObjectState": false, "RequestTimeTooSkewed": false} {
			for source, forbidden := range map[string]string{"master.h5": "/part1.h5", "moved.h5": "/raw/part1.h5"} {
				s.inject(denying(code, endingIn(forbidden)))
				for name := range asked[source] {
					got := s.try("cat", s.url(source), name)
					wantError(t, got, 1, "403", code, "part1.h5")
					wantNoSecret(t, got.stderr)
					if strings.Contains(got.stderr, "--missing fill") != mayBeMissing {
						t.Errorf("the advice on %q is wrong: %s", code, got.stderr)
					}
					if !mayBeMissing {
						wantError(t, s.try("cat", "--missing", "fill", s.url(source), name), 1, code)
					}
				}
				if mayBeMissing {
					s.wantCat(s.url(source), asked[source], "--missing", "fill")
				}
			}
		}

		s.inject(denying("InvalidObjectState", endingIn("/part1.h5")))
		if got := s.try("ls", s.url("master.h5")); got.status != 1 {
			t.Errorf("ls shows a shortened series: %+v", got)
		}
		series, moved := s.mount(s.url("master.h5")), s.mount(s.url("moved.h5"))
		series.wantReadFailure("series", syscall.EIO, "InvalidObjectState")
		moved.wantReadFailure("link0", syscall.EIO, "InvalidObjectState")
		sameBytes(t, "a neighbour", series.read("plain"), []byte{9})
		s.inject(nil)
		for path, want := range map[string]string{series.path("series"): "\x01\x01\x02\x02\x03\x03", moved.path("link0"): "\x07\x07"} {
			if !eventually(func() bool { got, _ := os.ReadFile(path); return string(got) == want }) {
				t.Errorf("%s does not heal once its file is restored", path)
			}
		}
	})
}

func TestAFamilyIsNotGuessedAtWhenItsServerDeniesMissingFiles(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	dir := filepath.Join(s.files, "bucket")
	must(t, os.MkdirAll(dir, 0o755))
	s.python(splitFiles, dir)
	s.inject(denying("AccessDenied", func(path string) bool {
		_, err := os.Stat(s.files + path)
		return err != nil
	}))
	wantError(t, s.try("cat", s.url("new10_000.h5"), "contiguous"), 1, "AccessDenied", "--missing fill")
	s.mount(s.url("new10_000.h5"), "--missing", "fill").expect(s.splitReference(dir))
}

func TestAForbiddenObjectInAPrefixIsNotAMissingName(t *testing.T) {
	t.Parallel()
	s := newS3Site(t)
	s.publish("bare", smallFile)
	s.inject(denying("InvalidObjectState", endingIn("/bare")))
	m := s.mount("s3://bucket")
	for _, name := range []string{"bare", "bare.json"} {
		_, err := os.Stat(m.path(name))
		wantErrno(t, name, err, syscall.EIO)
	}
}
