package integration

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStraySpacesInAListAreDroppedUnlessANameHasThem(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for value, name in enumerate(["g/x", "y", "y ", " ", "z"]):
    f[name] = np.uint8([value])
f["z "] = h5py.SoftLink("/absent")
`)
	list := filepath.Join(s.mkdir(), "list")
	must(t, os.WriteFile(list, []byte("g/x \r\n\t/g/x[0]\t\n  \ny \n y \n y\n \n"), 0o600))
	wantOutput(t, s.run("cat", source, "--paths-from", list), "\x00\x00\x02\x02\x01\x03")
	must(t, os.WriteFile(list, []byte("z \n"), 0o600))
	wantError(t, s.try("cat", source, "--paths-from", list), 1, "/z ")
}

func TestANetrcFromWindowsWithCapitalsAndQuotesLogsIn(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	s.publish("a.h5", smallFile)
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != `two "words"` {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	})
	s.writeNetrc("\ufeffmachine LocalHost\r\nlogin me\r\npassword \"two \\\"words\\\"\"\r\n")
	wantOutput(t, s.run("cat", strings.Replace(s.url("a.h5"), "127.0.0.1", "localhost", 1), "group/x"), smallContent)
}
