package integration

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// The S3 server's only account. Like every secret of these tests, both hold secretMark.
const (
	secretMark = "HUSH"
	s3KeyID    = "KEYID" + secretMark
	s3Secret   = "secret/" + secretMark
)

// A fault answers a request in place of the server, to which it may pass it on.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// A site is a real server of a directory, behind a proxy that counts and injects faults.
type site struct {
	*sandbox
	files   string // what is served, under "bucket"
	isS3    bool
	backend http.Handler
	proxy   *httptest.Server
	fault   atomic.Pointer[fault]
	sent    atomic.Int64 // bytes of bodies

	mu    sync.Mutex
	paths []string
}

// overBoth runs a test against nginx and against an S3 server.
func overBoth(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	var both sync.WaitGroup // in one slot of -parallel, as they mostly wait
	for name, start := range map[string]func(*testing.T) *site{"http": newWebSite, "s3": newS3Site} {
		both.Go(func() { t.Run(name, func(t *testing.T) { test(t, start(t)) }) })
	}
	both.Wait()
}

const nginxSettings = `
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	server { listen %s; root %q; location /whole/ { alias "%[2]s/bucket/"; max_ranges 0; } }
}`

func newWebSite(t *testing.T) *site {
	s, address := newSite(t)
	prefix := s.mkdir()
	must(t, os.WriteFile(filepath.Join(prefix, "nginx.conf"), fmt.Appendf(nil, nginxSettings, address, s.files), 0o644))
	nginx, _ := exec.LookPath("nginx")
	s.startServer(address, cmp.Or(nginx, "/usr/sbin/nginx"), "-p", prefix, "-c", "nginx.conf")
	return s
}

var rclonePrefix = sync.OnceValues(func() ([]byte, error) {
	install := exec.Command("../scripts/conda-env", "s3", "rclone")
	install.Stderr = os.Stderr
	return install.Output()
})

func newS3Site(t *testing.T) *site {
	s := startS3(t, "--auth-key", s3KeyID+","+s3Secret)
	s.env = append(s.env, "AWS_ACCESS_KEY_ID="+s3KeyID, "AWS_SECRET_ACCESS_KEY="+s3Secret)
	return s
}

func rclone(t *testing.T) string {
	t.Helper()
	prefix, err := rclonePrefix()
	if _, absent := exec.LookPath("micromamba"); err != nil && absent != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs micromamba, to install rclone from conda-forge")
	} else if err != nil {
		t.Fatalf("cannot install rclone from conda-forge: %v", err)
	}
	return strings.TrimSpace(string(prefix)) + "/bin/rclone"
}

// startS3 serves a public bucket, unless the flags give a key.
func startS3(t *testing.T, flags ...string) *site {
	program := rclone(t)
	s, address := newSite(t)
	s.isS3 = true
	s.startServer(address, program, append([]string{
		"serve", "s3", s.files, "--addr", address, "--config", os.DevNull, "--cache-dir", s.mkdir(), "--dir-cache-time", "0s", "--read-only",
	}, flags...)...)
	return s
}

// newSite starts the proxy, and returns the address where it expects the server.
func newSite(t *testing.T) (*site, string) {
	s := &site{sandbox: newSandbox(t)}
	s.files = s.mkdir()
	// Not 127.0.0.1, where a proxy or a client could take the port before the server does.
	reserved, err := net.Listen("tcp", "127.0.0.2:0")
	must(t, err)
	defer reserved.Close()
	address := reserved.Addr().String()
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}) // it keeps Host, which is signed
	forward.Transport = &http.Transport{DisableCompression: true, DisableKeepAlives: true}
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.ModifyResponse = func(r *http.Response) error {
		s.sent.Add(r.ContentLength)
		return nil
	}
	s.backend = forward
	s.listen((*httptest.Server).Start)
	return s, address
}

func (s *site) listen(start func(*httptest.Server)) {
	s.proxy = httptest.NewUnstartedServer(s)
	s.proxy.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(s.proxy)
	s.t.Cleanup(s.proxy.Close)
	s.env = append(s.env, "AWS_ENDPOINT_URL="+s.proxy.URL)
}

// useTLS moves the site to https, and returns the file of its certificate.
func (s *site) useTLS() string {
	s.listen((*httptest.Server).StartTLS)
	path := filepath.Join(s.mkdir(), "certificate.pem")
	must(s.t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.proxy.Certificate().Raw}), 0o644))
	return path
}

func (s *site) startServer(address, program string, args ...string) {
	s.t.Helper()
	var output strings.Builder
	server := s.command(program, args...)
	server.Stderr = &output
	must(s.t, server.Start())
	stop := func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	s.t.Cleanup(stop)
	if !eventually(func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}) {
		stop()
		s.t.Fatalf("%s does not listen:\n%s", program, &output)
	}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.paths = append(s.paths, r.URL.Path)
	s.mu.Unlock()
	if f := s.fault.Load(); f != nil && *f != nil {
		(*f)(w, r, s.backend)
	} else {
		s.backend.ServeHTTP(w, r)
	}
}

// inject applies to the requests from now on. Nil ends the fault.
func (s *site) inject(f fault) { s.fault.Store(&f) }

// requests returns the path of each request so far.
func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.paths)
}

// publish serves what a fixture writes as name, with its other files beside it, and returns its path.
func (s *site) publish(name, script string, args ...string) string {
	s.t.Helper()
	path := filepath.Join(s.files, "bucket", name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	s.python("\nimport os\nsource = args.pop(0)\nos.chdir(os.path.dirname(source))\n"+script+"\nf.close()\n", append([]string{path}, args...)...)
	return path
}

func (s *site) url(name string) string {
	if s.isS3 {
		return "s3://bucket/" + name
	}
	return s.proxy.URL + (&url.URL{Path: "/bucket/" + name}).EscapedPath()
}

// secretURL has a password and a signed query, where the scheme allows them.
func (s *site) secretURL(name string) string {
	if s.isS3 {
		return s.url(name)
	}
	return strings.Replace(s.url(name), "://", "://user:"+secretMark+"@", 1) + "?signature=" + secretMark
}

func askedRange(r *http.Request) (first, last int64) {
	_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
	return first, last
}

// answering explains itself as S3 does, by quoting the request's credentials.
func answering(status int) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>Injected</Code><Message>%s %s</Message></Error>", r.Header.Get("Authorization"), r.URL)
	}
}

func cutBeforeReply(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func copyHeader(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
}

// halfBody sends the first half of the reply, and then goes on as another fault.
func halfBody(then fault) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		copyHeader(w, reply)
		_, _ = w.Write(reply.Body.Next(reply.Body.Len() / 2))
		_ = http.NewResponseController(w).Flush()
		then(w, r, server)
	}
}

func staySilent(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

func delaying(delay time.Duration) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		select {
		case <-time.After(delay):
			server.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// onlyOnce spares all requests but the first.
func onlyOnce(f fault) fault {
	var done atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if done.Swap(true) {
			server.ServeHTTP(w, r)
		} else {
			f(w, r, server)
		}
	}
}

func wantNoSecret(t testing.TB, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(text, secretMark) {
			t.Errorf("a secret shows in %q", text)
		}
	}
}
