package integration

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoProcessShowsTheSecretsOfAURL(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	s.publish("a.h5", smallFile)
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if _, password, _ := r.BasicAuth(); password != secretMark || r.URL.Query().Get("signature") != secretMark {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	})
	source, other := s.secretURL("a.h5"), s.secretURL("other/")
	s.env = append(s.env, "SUDO_COMMAND=h5fuse mount "+source, "https_proxy=me:"+secretMark+"@127.0.0.1:1")
	background, fstab := s.mkdir(), s.mkdir()
	s.run("mount", source, background, "--remap", "/old="+other, "--allow-external="+other)
	defer s.run("unmount", background)
	s.run(source, fstab, "-o", "rw,allow_external="+other+",endpoint_url="+other)
	defer s.run("unmount", fstab)
	for _, dir := range []string{background, fstab, s.mount(source).root} {
		sameBytes(t, "group/x", readFile(t, filepath.Join(dir, "group/x")), []byte(smallContent))
		shown := strings.Join(procStrings(s.statusOf(dir).PID, "cmdline"), " ")
		wantPhrases(t, shown, s.url("a.h5"), dir)
		wantNoSecret(t, shown)
	}
	helpers := s.helpers()
	if len(helpers) == 0 {
		t.Error("no helper is running")
	}
	for _, pid := range helpers {
		wantNoSecret(t, procStrings(pid, "cmdline")...)
		wantNoSecret(t, procStrings(pid, "environ")...)
	}
}
