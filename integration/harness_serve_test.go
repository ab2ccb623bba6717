package integration

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
)

// A service is a running h5fuse serve.
type service struct {
	*sandbox
	url string
	// stop ends it, and returns what it has logged.
	stop func() string
}

// serve starts a service, which must end cleanly, and never log its secret.
func (s *sandbox) serve(source string, flags ...string) *service {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(s.binary, append([]string{"serve", source}, flags...)...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		s.t.Fatalf("no URL: %v\n%s", cmd.Wait(), &stderr)
	}
	v := &service{sandbox: s, url: strings.TrimSpace(line)}
	v.stop = sync.OnceValue(func() string {
		must(s.t, cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); err != nil || strings.Contains(stderr.String(), v.secret()) {
			s.t.Errorf("the server ended with %v, and logged:\n%s", err, &stderr)
		}
		return stderr.String()
	})
	s.t.Cleanup(func() { v.stop() })
	return v
}

func (v *service) secret() string { return strings.Split(v.url, "/")[3] }

// An answer is a reply, with as much of its body as came.
type answer struct {
	status int
	header http.Header
	body   string
	broken error
}

// ask takes a path below the secret, and then the names and values of headers in turn.
func (v *service) ask(method, path string, headers ...string) answer {
	v.t.Helper()
	return v.askURL(method, v.url+path, headers...)
}

func (v *service) askURL(method, url string, headers ...string) answer {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, url, nil)
	must(v.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := client.Do(request)
	must(v.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return answer{reply.StatusCode, reply.Header, string(body), err}
}

// want fails the test unless the reply is whole, has a status, and says some phrases.
func (v *service) want(got answer, status int, phrases ...string) {
	v.t.Helper()
	if got.status != status || got.broken != nil {
		v.t.Errorf("got %d (%v), want %d: %.300s", got.status, got.broken, status, got.body)
	}
	wantPhrases(v.t, got.body, phrases...)
}
