package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestNamesInADirectoryBucketAreFound(t *testing.T) {
	t.Parallel()
	s := newS3Site(t)
	s.publish("era/day0.nc", `
os.mkdir("sub")
for value, name in enumerate(["day0.nc", "day1.nc", "bare", "sub/a.h5"]):
    with h5py.File(name, "w") as f:
        f["x"] = np.uint8([value])
open("empty", "w").close()
`)
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if prefix := r.URL.Query().Get("prefix"); prefix == "" || strings.HasSuffix(prefix, "/") {
			server.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, "<Error><Code>InvalidRequest</Code><Message>This bucket does not support a prefix that does not end in a delimiter.</Message></Error>")
	})
	s.wantCat("s3://bucket", map[string]string{"era/day1.nc/x": "\x01", "era/bare/x": "\x02", "era/sub/a.h5/x": "\x03", "era/day*.nc/x": "\x00\x01"})
	for _, path := range []string{"absent.nc/x", "day/x", "empty/x"} {
		wantError(t, s.try("cat", s.url("era/"), path), 1, "no such")
	}
}
