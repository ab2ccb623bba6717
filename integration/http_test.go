package integration

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const remoteLayouts = variableTools + `
f = create(userblock_size=512)
f.create_dataset("chunked", data=noise((20, 100, 100)), chunks=(3, 40, 64), compression="gzip", shuffle=True)
f.create_dataset("unfiltered", data=noise((300, 500), ">i4"), chunks=(64, 64))
f.create_dataset("by_helper", data=noise((200, 300)), chunks=(50, 70), scaleoffset=0)
f["contiguous"] = noise(300_001)
f["words"] = words(5000)
`

// scatteredFile has data and metadata beyond the first block, which comes with the mount.
const scatteredFile = `
f = create()
f["contiguous"] = noise(100_000)
f.create_dataset("chunked", data=noise(100_000), chunks=(10_000,), compression="gzip")
for name in "looked_up", "listed":
    f[name + "_padding"] = noise(100_000)
    for i in range(20):
        f[f"{name}/x{i}"] = noise(10)
`

func TestRemoteFilesReadAsH5pyReadsThem(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		const name = "a b+c/100% a+b%20.h5"
		source, location := s.publish(name, remoteLayouts), s.url(name)
		want := s.reference(source, "native", "chunked", "unfiltered", "by_helper", "contiguous")
		want["words"] = s.variableReference(source, "words")["words"]
		want["chunked[7:9]"], want["contiguous[70000:90000]"] = want["chunked"][7*40000:9*40000], want["contiguous"][4*70000:4*90000]
		s.mount(location).expect(want)
		s.mount(location, "--cache", "256KiB", "--workers", "1").expect(want)
		sameBytes(t, "cat", []byte(s.run("cat", location, "chunked")), want["chunked"])
		wantOutput(t, s.run("ls", "--json", location), s.run("ls", "--json", source))
		wantOutput(t, s.run("info", location, "by_helper"), s.run("info", source, "by_helper"))
		wantOutput(t, s.run("check", "--json", location), s.run("check", "--json", source))
		protocol, rest, _ := strings.Cut(location, "://")
		wantPhrases(t, s.run("ls", strings.ToUpper(protocol)+"://"+rest), "by_helper")
	})
}

func TestHTTPSNeedsATrustedCertificate(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		s.publish("a.h5", smallFile)
		certificate := s.useTLS()
		got := s.try("ls", s.secretURL("a.h5"))
		wantError(t, got, 1, "certificate")
		wantNoSecret(t, got.stderr)
		s.env = append(s.env, "SSL_CERT_FILE="+certificate)
		wantOutput(t, s.run("cat", s.url("a.h5"), "group/x"), smallContent)
	})
}

func TestRedirectsKeepThePasswordOnItsServer(t *testing.T) {
	t.Parallel()
	s, other := newWebSite(t), newWebSite(t)
	want := s.reference(other.publish("a.h5", scatteredFile), "native", "chunked")["chunked"]
	other.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("Authorization") != "" || r.Referer() != "" {
			t.Errorf("another server was sent %v", r.Header)
		}
		server.ServeHTTP(w, r)
	})
	targets := map[string]string{
		"/bucket/first.h5": s.url("second.h5"), "/bucket/second.h5": other.url("a.h5"),
		"/bucket/lost.h5": other.secretURL("lost.h5"), "/bucket/loop.h5": s.secretURL("loop.h5"), "/bucket/malformed.h5": "/%zz?signature=" + secretMark,
	}
	s.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if _, password, _ := r.BasicAuth(); password != secretMark {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Location", targets[r.URL.Path])
		w.WriteHeader(http.StatusFound)
	})
	sameBytes(t, "cat", []byte(s.run("cat", s.secretURL("first.h5"), "chunked")), want)
	other.inject(nil)
	for name, phrase := range map[string]string{"lost.h5": "not found", "loop.h5": "loop", "malformed.h5": "Location"} {
		got := s.try("ls", s.secretURL(name))
		wantError(t, got, 1, phrase)
		wantNoSecret(t, got.stderr)
	}
}

func TestRefusalsNameTheCauseAndNoSecret(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		s.publish("a.h5", scatteredFile)
		refused := func(location string, phrases ...string) {
			t.Helper()
			got := s.try("mount", location, s.mkdir())
			wantError(t, got, 1, phrases...)
			wantNoSecret(t, got.stderr)
		}
		for name, content := range map[string]string{"empty.h5": "", "text.h5": "time,value\n"} {
			must(t, os.WriteFile(filepath.Join(s.files, "bucket", name), []byte(content), 0o644))
			refused(s.secretURL(name), "not an HDF5 file")
		}
		refused(s.secretURL("absent.h5"), s.url("absent.h5"), "not found", "404")
		for _, password := range []string{secretMark + "/" + secretMark, secretMark + "?" + secretMark} {
			refused(strings.Replace(s.url("a.h5"), "://", "://user:"+password+"@", 1))
		}
		if !s.isS3 {
			refused(strings.Replace(s.secretURL("a.h5"), "bucket", "whole", 1), "ignores range requests")
		}
		s.inject(answering(http.StatusForbidden))
		before := len(s.requests())
		refused(s.secretURL("a.h5"), "access denied", "403")
		if count := len(s.requests()) - before; count != 1 {
			t.Errorf("a 403 took %d requests", count)
		}
	})
}

func TestAMountShowsNoSecret(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		s.publish("a.h5", scatteredFile)
		location, logFile := s.secretURL("a.h5"), filepath.Join(s.mkdir(), "log")
		for _, format := range []string{"jsonl", "kerchunk"} {
			got := s.try("map", "--format", format, location, "chunked")
			wantPhrases(t, got.stdout, s.url("a.h5"))
			wantNoSecret(t, got.stdout, got.stderr)
		}
		m := s.mount(location, "--log-file", logFile)
		stat(t, m.path("contiguous"))
		s.inject(answering(http.StatusForbidden))
		m.wantReadFailure("contiguous", syscall.EIO, "access denied")
		shown := []string{s.run("status", m.root), s.run("status", "--json", m.root), string(readFile(t, "/proc/self/mounts"))}
		for _, text := range shown {
			wantPhrases(t, text, s.url("a.h5"))
		}
		wantNoSecret(t, append(shown, m.stopAndLog(), string(readFile(t, logFile)))...)
		wantPhrases(t, string(readFile(t, logFile)), "access denied")
	})
}

func TestOneFrameOfALargeFileCostsLittleTransfer(t *testing.T) {
	t.Parallel()
	const frame = 1 << 20
	s := newWebSite(t)
	source := s.publish("a.h5", `
f = create()
f["frame"] = data = noise((512, 512))
for name, chunks in dict(chunked=(1, 512, 512), contiguous=None).items():
    plist = dcpl(alloc_time=h5d.ALLOC_TIME_EARLY, fill_time=h5d.FILL_TIME_NEVER)
    if chunks:
        plist.set_chunk(chunks)
    h5py.Dataset(h5d.create(f.id, name.encode(), h5t.STD_I32LE, h5s.create_simple((512, 512, 512)), dcpl=plist))[300] = data
`)
	want := s.reference(source, "native", "frame")["frame"]
	for _, name := range []string{"chunked", "contiguous"} {
		s.sent.Store(0)
		m := s.mount(s.url("a.h5"))
		got := make([]byte, frame)
		file := m.open(name, os.O_RDONLY)
		_, err := file.ReadAt(got, 300*frame)
		must(t, errors.Join(err, file.Close()))
		sameBytes(t, name, got, want)
		m.stopAndLog()
		if sent := s.sent.Load(); sent < frame || sent >= 10*frame {
			t.Errorf("%s: one frame cost %d bytes", name, sent)
		}
	}
}

func TestNeighboursShareRequestsAndManyAreInFlight(t *testing.T) {
	t.Parallel()
	const chunks, wantInFlight = 2048, 4
	s := newWebSite(t)
	source := s.publish("a.h5", `
f = create()
f.create_dataset("x", data=noise((2048, 4096)), chunks=(1, 4096), fletcher32=True)
`)
	var inFlight atomic.Int64
	var overlapped atomic.Bool
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if first, last := askedRange(r); last-first > 128<<10 && !overlapped.Load() { // more than a block of metadata
			if inFlight.Add(1) >= wantInFlight {
				overlapped.Store(true)
			}
			s.settle()
			inFlight.Add(-1)
		}
		server.ServeHTTP(w, r)
	})
	want := s.reference(source, "native")["x"]
	sameBytes(t, "x", s.mount(s.url("a.h5"), "--workers", "1", "--timeout", "1h").read("x"), want)
	if count, sent := len(s.requests()), s.sent.Load(); count > chunks/10 || sent > int64(len(want))*5/4 || !overlapped.Load() {
		t.Errorf("%d requests for %d bytes; %d at once: %v", count, sent, wantInFlight, overlapped.Load())
	}
}

func TestFailingRequestsNeverChangeTheBytes(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		want := s.reference(s.publish("a.h5", remoteLayouts), "native", "chunked", "unfiltered", "by_helper", "contiguous")
		faults := []fault{
			halfBody(cutBeforeReply), answering(http.StatusInternalServerError), cutBeforeReply,
			answering(http.StatusTooManyRequests), answering(http.StatusServiceUnavailable),
		}
		var count atomic.Int64
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if n := int(count.Add(1) - 1); n%10 == 0 {
				faults[n/10%len(faults)](w, r, server)
			} else {
				server.ServeHTTP(w, r)
			}
		})
		for int(count.Load()) < 10*len(faults) && !t.Failed() {
			s.mount(s.url("a.h5"), "--cache", "256KiB").expect(want)
		}
	})
}

func TestWhatFailsInAnOutageSucceedsAfterIt(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		want := s.reference(s.publish("a.h5", scatteredFile), "native")
		reading := func(name string) func(*mount) error {
			return func(m *mount) error { _, err := os.ReadFile(m.path(name)); return err }
		}
		uses := map[string]func(*mount) error{
			"contiguous": reading("contiguous"),
			"chunked":    reading("chunked"),
			"looked_up":  func(m *mount) error { _, err := os.Stat(m.path("looked_up/x7")); return err },
			"listed":     func(m *mount) error { _, err := os.ReadDir(m.path("listed")); return err },
		}
		// A mount for each, so that they sit through their retries together.
		mounts := map[string]*mount{}
		for name := range uses {
			mounts[name] = s.mount(s.secretURL("a.h5"))
		}
		stat(t, mounts["chunked"].path("chunked"))
		s.inject(answering(http.StatusServiceUnavailable))
		var failing sync.WaitGroup
		for name, use := range uses {
			failing.Go(func() { wantErrno(t, name, use(mounts[name]), syscall.EIO) })
		}
		failing.Wait()
		s.inject(nil)
		for name, use := range uses {
			m := mounts[name]
			if err := use(m); err != nil {
				t.Errorf("%s, after the outage: %v", name, err)
			}
			m.expect(want)
			if names := list(t, m.path("listed")); len(names) != 20 {
				t.Errorf("%s: the listing is %q", name, names)
			}
			report := s.run("status", m.root)
			wantPhrases(t, report, "503")
			wantNoSecret(t, report)
		}
	})
}

func TestASilentServerTimesOut(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		s.publish("a.h5", smallFile)
		for _, silence := range []fault{staySilent, halfBody(staySilent)} {
			s.inject(onlyOnce(silence))
			wantOutput(t, s.run("cat", "--timeout", "3s", s.url("a.h5"), "group/x"), smallContent)
		}
		s.inject(staySilent)
		got := s.try("ls", "--timeout", "100ms", s.secretURL("a.h5"))
		wantError(t, got, 1, "timed out", "100ms")
		wantNoSecret(t, got.stderr)
	})
}

func TestWaitingForAServerCostsNoHelper(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	want := s.reference(s.publish("a.h5", scatteredFile), "native", "listed/x7")
	m := s.mount(s.url("a.h5"))
	before := len(s.requests())
	s.inject(onlyOnce(delaying(11 * time.Second))) // longer than a helper may spin
	stat(t, m.path("listed/x7"))
	if requests, got := len(s.requests())-before, m.status(); requests == 0 || got.HelperRestarts != 0 {
		t.Errorf("after %d requests: %+v", requests, got)
	}
	m.expect(want)
}

func TestAReplacedObjectIsStale(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		const script = "f = create()\nf['x'] = noise(1 << 20) + int(args[0])"
		source, next := s.publish("a.h5", script, "0"), s.publish("next.h5", script, "1")
		want := s.reference(source, "native")["x"]
		files := []*os.File{s.mount(s.url("a.h5")).open("x", syscall.O_DIRECT), s.mount(s.url("a.h5")).open("x", syscall.O_DIRECT)}
		must(t, os.Chtimes(next, time.Time{}, time.Now().Add(time.Hour))) // nginx's ETag is the size and the second
		must(t, os.Rename(next, source))
		for i, file := range files {
			if i == 1 && !s.isS3 { // a server need not heed the condition
				s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					r.Header.Del("If-Match")
					server.ServeHTTP(w, r)
				})
			}
			got := make([]byte, len(want))
			n, err := file.ReadAt(got, 0)
			wantErrno(t, "a read", err, syscall.ESTALE)
			sameBytes(t, "what came before the error", got[:n], want[:n])
		}
		s.mount(s.url("a.h5")).expect(s.reference(source, "native"))
	})
}

// namingRemoteFiles names, by each route, a link, a virtual source and raw storage.
const namingRemoteFiles = `
import shutil
other, other_url = args
with h5py.File(other) as file:
    x = file["group/x"]
    shape, offset = x.shape, x.id.get_offset()
os.mkdir("be low")
for copy in "be low/a+b.h5", "beside.h5", "moved.h5", "../above.h5":
    shutil.copy(other, copy)
f = create()
for route, path in dict(
    below="be low/a+b.h5", moved="/gone/moved.h5", inner_dots="be low/../beside.h5",
    dots="../above.h5", deep_dots="be low/../../above.h5", escaped_dots="%2e%2e/above.h5", local=other, url=other_url,
).items():
    f["link_" + route] = h5py.ExternalLink(path, "/group/x")
    f.create_dataset("raw_" + route, shape, "u1", external=[(path, offset, shape[0])])
    layout = h5py.VirtualLayout(shape, "u1")
    layout[:] = h5py.VirtualSource(path.replace("%", "%%"), "/group/x", shape)
    f.create_virtual_dataset("virtual_" + route, layout)
`

func TestARemoteFileReachesOnlyItsPrefix(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		other := newWebSite(t)
		local := other.publish("other.h5", "f = create()\nf['group/x'] = np.frombuffer(args[0].encode(), 'u1')", smallContent)
		s.publish("prefix/a.h5", namingRemoteFiles, local, other.url("other.h5"))
		m := s.mount(s.secretURL("prefix/a.h5"), "--allow-external", filepath.Dir(local))
		for kind, errno := range map[string]syscall.Errno{"link_": syscall.ENOENT, "raw_": syscall.EIO, "virtual_": syscall.EIO} {
			for _, route := range []string{"below", "moved", "inner_dots"} {
				sameBytes(t, kind+route, m.read(kind+route), []byte(smallContent))
			}
			const outside, absent = "--allow-external", "not found"
			for route, cause := range map[string]string{"dots": outside, "deep_dots": outside, "escaped_dots": absent, "local": absent, "url": absent} {
				m.wantReadFailure(kind+route, errno, cause)
			}
		}
		escapes := func(path string) bool { return !strings.HasPrefix(filepath.Clean(path), "/bucket/prefix/") }
		if slices.ContainsFunc(s.requests(), escapes) || len(other.requests()) > 0 {
			t.Errorf("requested %q, and from the other server %q", s.requests(), other.requests())
		}
		wantNoSecret(t, m.stopAndLog())
	})
}

func TestAnOutageIsNotAMissingFile(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	local := s.publish("other.h5", "f = create()\nf['group/x'] = np.frombuffer(args[0].encode(), 'u1')", smallContent)
	s.publish("prefix/a.h5", namingRemoteFiles, local, "absent.h5")
	mounts := map[string]*mount{}
	for _, name := range []string{"link_below", "raw_below", "virtual_below"} {
		mounts[name] = s.mount(s.url("prefix/a.h5"), "--missing", "fill")
	}
	s.inject(cutBeforeReply)
	var failing sync.WaitGroup
	for name, m := range mounts {
		failing.Go(func() {
			_, err := os.ReadFile(m.path(name))
			wantErrno(t, name, err, syscall.EIO)
		})
	}
	failing.Wait()
	s.inject(nil)
	for name, m := range mounts {
		sameBytes(t, name, m.read(name), []byte(smallContent))
	}
}

func TestUnmountingInAnOutageEndsTheDaemon(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		want := s.reference(s.publish("a.h5", "f = create()\nf['x'] = noise(2 << 20)\nf['late/x'] = 1"), "native", "x")["x"]
		var waiting atomic.Bool
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if first, _ := askedRange(r); first < 4<<20 {
				server.ServeHTTP(w, r)
			} else {
				waiting.Store(true)
				staySilent(w, r, server)
			}
		})
		endsBy := func(m *mount, end func()) {
			t.Helper()
			if !eventually(func() bool { return waiting.Swap(false) }) {
				t.Error("no request is waiting")
			}
			end()
			if got := m.wait(); got.status != 0 || s.isMounted(m.root) {
				t.Errorf("the daemon left %+v", got)
			}
		}

		m := s.mount(s.url("a.h5"), "--timeout", "1h")
		reader := s.command("cat", m.path("late/x"))
		must(t, reader.Start())
		endsBy(m, func() { must(t, m.daemon.Signal(syscall.SIGTERM)) })
		if reader.Wait() == nil {
			t.Error("the waiting reader succeeded")
		}
		// The daemon may exit before it has logged the read.
		for line := range strings.Lines(m.wait().stderr) {
			if !strings.HasSuffix(line, ": the daemon was told to stop\n") {
				t.Errorf("the log gives another cause: %s", line)
			}
		}

		m = s.mount(s.url("a.h5"))
		file := m.open("x", syscall.O_DIRECT)
		for offset := 0; offset < 3<<20; offset += 1 << 18 { // which leaves read-ahead waiting
			sameRange(t, file, want, offset, 1<<18)
		}
		must(t, file.Close())
		endsBy(m, func() { s.unmount(m.root) })
	})
}
