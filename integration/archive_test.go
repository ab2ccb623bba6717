package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func (s *sandbox) writeNetrc(text string) {
	path := filepath.Join(s.mkdir(), "netrc")
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
	s.env = append(s.env, "NETRC="+path)
}

func TestALoginServerGetsThePasswordAndASignedAddressIsUsedUntilItExpires(t *testing.T) {
	t.Parallel()
	s, login, store := newWebSite(t), newWebSite(t), newWebSite(t)
	want := s.reference(store.publish("a.h5", scatteredFile), "native", "chunked")["chunked"]
	var signature atomic.Int64
	s.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if r.Header.Get("Authorization") != "Bearer "+secretMark || r.Header.Get("Accept-Encoding") != "identity" {
			t.Errorf("the archive was sent %v", r.Header)
		}
		if _, err := r.Cookie("session"); err == nil {
			http.Redirect(w, r, fmt.Sprint(store.url("a.h5"), "?signature=", signature.Load()), http.StatusSeeOther)
		} else if r.URL.Path == "/back" {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: secretMark})
			http.Redirect(w, r, s.url("a.h5"), http.StatusFound)
		} else {
			http.Redirect(w, r, strings.Replace(login.proxy.URL, "127.0.0.1", "localhost", 1), http.StatusFound)
		}
	})
	login.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != secretMark {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			http.Redirect(w, r, s.proxy.URL+"/back", http.StatusFound)
		}
	})
	store.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the store was sent %v", r.Header)
		} else if r.URL.Query().Get("signature") != fmt.Sprint(signature.Load()) {
			w.WriteHeader(http.StatusForbidden)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	s.env = append(s.env, "H5FUSE_TOKEN="+secretMark)
	for text, phrase := range map[string]string{"": "by localhost", `machine localhost login me password "` + secretMark: "malformed"} {
		s.writeNetrc(text)
		got := s.try("ls", s.url("a.h5"))
		wantError(t, got, 1, "access denied", phrase)
		wantNoSecret(t, got.stderr)
	}
	s.writeNetrc("# mine\nmachine localhost\n  login me\n  password " + secretMark + "\ndefault login all password any\n")
	before := len(s.requests())
	sameBytes(t, "cat", []byte(s.run("cat", s.url("a.h5"), "chunked")), want)
	if asked := s.requests()[before:]; len(asked) != 3 {
		t.Errorf("the archive was asked for %q", asked)
	}
	m := s.mount(s.url("a.h5"))
	signature.Add(1)
	sameBytes(t, "after the expiry", m.read("chunked"), want)
	wantNoSecret(t, s.run("status", m.root), s.run("map", s.url("a.h5")))
}

func TestNoSecretGoesFromHTTPSToHTTP(t *testing.T) {
	t.Parallel()
	s, plain := newWebSite(t), newWebSite(t)
	plain.publish("a.h5", smallFile)
	s.env = append(s.env, "SSL_CERT_FILE="+s.useTLS())
	s.writeNetrc("machine 127.0.0.1 login me password " + secretMark)
	s.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, password, _ := r.BasicAuth()
		http.SetCookie(w, &http.Cookie{Name: "session", Value: password, Path: "/"})
		if password == secretMark {
			http.Redirect(w, r, plain.url("a.h5"), http.StatusFound)
		}
	})
	plain.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("Authorization")+r.Header.Get("Cookie") != "" {
			t.Errorf("plain HTTP was sent %v", r.Header)
		}
		server.ServeHTTP(w, r)
	})
	wantOutput(t, s.run("cat", s.url("a.h5"), "group/x"), smallContent)
}

func TestRateLimitsAreObeyed(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		want := s.reference(s.publish("a.h5", scatteredFile), "native", "chunked")["chunked"]
		var mu sync.Mutex
		var opens time.Time
		var asked, under int
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			mu.Lock()
			if asked, under = asked+1, under+1; under > 1 || time.Now().Before(opens) {
				t.Errorf("request %d comes early, or beside another", asked)
			}
			refuse := asked <= 2
			if refuse {
				opens = time.Now().Add(2 * time.Second)
			}
			mu.Unlock()
			time.Sleep(10 * time.Millisecond) // for another to come
			mu.Lock()
			under--
			mu.Unlock()
			if w.Header().Set("Retry-After", "2"); refuse {
				answering(http.StatusTooManyRequests)(w, r, server)
			} else {
				server.ServeHTTP(w, r)
			}
		})
		sameBytes(t, "cat", []byte(s.run("cat", "--max-requests", "1", "--timeout", "1900ms", s.url("a.h5"), "chunked")), want)
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			answering(http.StatusServiceUnavailable)(w, r, server)
		})
		wantError(t, s.try("ls", s.url("a.h5")), 1, "asks for a wait of", "limit of 5m")
	})
}

func TestRedirectsDoNotUseUpARateLimit(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	s.publish("a.h5", smallFile)
	var allowed atomic.Bool
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if allowed.Store(!allowed.Load()); !allowed.Load() {
			w.WriteHeader(http.StatusTooManyRequests)
		} else if r.URL.Path == "/bucket/latest.h5" {
			http.Redirect(w, r, "a.h5", http.StatusFound)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	wantOutput(t, s.run("cat", s.url("latest.h5"), "group/x"), smallContent)
}

func TestAMountOutlivesItsSessionTokenAndSignsWhatGoogleChecks(t *testing.T) {
	t.Parallel()
	s := startS3(t)
	want := s.reference(s.publish("a.h5", scatteredFile), "native", "chunked")["chunked"]
	profiles, valid := filepath.Join(s.mkdir(), "credentials"), atomic.Value{}
	renew := func(token string) {
		must(t, os.WriteFile(profiles, []byte("[default]\naws_access_key_id=a\naws_secret_access_key=b\naws_session_token="+token), 0o600))
	}
	portable := regexp.MustCompile(`SignedHeaders=host;(if-match;)?range(;x-amz-[^;,]+)+,`)
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !portable.MatchString(r.Header.Get("Authorization")) || r.URL.RawQuery != "" || r.Header.Get("X-Amz-Request-Payer") != "requester" {
			t.Errorf("%s was asked for with %v", r.URL, r.Header)
		} else if r.Header.Get("X-Amz-Security-Token") != valid.Load() {
			http.Error(w, "<Error><Code>ExpiredToken</Code></Error>", http.StatusBadRequest)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	s.env = append(s.env, "AWS_SHARED_CREDENTIALS_FILE="+profiles)
	renew("old")
	valid.Store("old")
	m := s.mount(s.url("a.h5"), "--requester-pays")
	valid.Store("new")
	wantError(t, s.try("ls", "--requester-pays", s.url("a.h5")), 1, "credentials have expired")
	renew("new")
	sameBytes(t, "chunked", m.read("chunked"), want)
}

func TestAPrefixIsADirectory(t *testing.T) {
	t.Parallel()
	s := newS3Site(t)
	s.publish("era 5/day0.nc", `
import shutil
for day in range(1100):
    with h5py.File(f"day{day}.nc", "w") as f:
        f["t2m"], f["linked"] = [day], h5py.ExternalLink("sub/a+b%.h5", "t2m")
os.mkdir("sub")
shutil.copy("day7.nc", "sub/a+b%.h5"), shutil.copy("day8.nc", "bare"), open("notes.txt", "w").write("text"), open("bad.h5", "w").write("text")
`)
	m := s.mount(s.url("era 5/"))
	names := list(t, m.root)
	for _, name := range names {
		stat(t, m.path(name))
	}
	if len(names) != 1102 || !slices.Contains(names, "day1099.nc") || !slices.Contains(names, "sub") {
		t.Errorf("the listing has %d names", len(names))
	}
	m.wantListing("sub", "a+b%.h5")
	if asked := s.requests(); slices.ContainsFunc(asked, func(path string) bool { return strings.Trim(path, "/") != "bucket" }) || len(asked) > 5 {
		t.Errorf("listing asked for %q", asked)
	}
	m.expect(map[string][]byte{"bare/t2m.txt": []byte("8\n"), "day3.nc/linked.txt": []byte("7\n"), "day*99.nc/t2m[:3].txt": []byte("99\n199\n299\n")})
	wantOutput(t, s.run("cat", "s3://bucket", "era 5/sub/a+b%.h5/t2m.txt"), "7\n")
	for path, reason := range map[string]string{"notes.txt/x": "no such", "absent.nc/x": "no such", "*.h5/t2m": "bad.h5"} {
		wantError(t, s.try("cat", s.url("era 5/"), path), 1, reason)
	}
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if _, err := os.Stat(s.files + r.URL.Path); err != nil {
			answering(http.StatusForbidden)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	wantOutput(t, s.run("cat", s.url("era 5/"), "day109*.nc/t2m[0].txt"), "109\n")
	if _, err := os.ReadDir(m.path("bad.h5")); err == nil {
		t.Error("a text is entered")
	}
	must(t, os.Rename(s.files+"/bucket/era 5/day5.nc", s.files+"/bucket/era 5/bad.h5"))
	if list(t, m.root); !eventually(func() bool {
		text, _ := os.ReadFile(m.path("bad.h5/t2m.txt"))
		return string(text) == "5\n"
	}) {
		t.Error("a replaced object stays as it was")
	}
	wantError(t, s.try("ls", s.url("era 6/")), 1, "no object has this prefix")
	web := newWebSite(t)
	web.publish("a.h5", smallFile)
	wantError(t, web.try("ls", web.url("")), 1, "cannot be listed")
}

func TestRemoteDataTakesFewRequestsAndComesOnce(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	source := s.publish("a.h5", `
f = create()
f.create_dataset("chunked", data=noise((210, 12500)), chunks=(1, 12500))
f["contiguous"] = noise(3_000_001)
f.create_dataset("wide", data=noise((64, 256, 128)), chunks=(64, 64, 64), compression=1)
`)
	want := s.reference(source, "native")
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		fails := random.IntN(10) == 0
		mu.Unlock()
		if fails {
			server = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
		}
		server.ServeHTTP(w, r)
	})
	sameBytes(t, "chunked", s.mount(s.url("a.h5")).read("chunked"), want["chunked"])
	if t.Log(len(s.requests()), "requests"); len(s.requests()) >= 25 {
		t.Error("want under 25")
	}
	wantFreeSecondPass(t, s, s.mount(s.url("a.h5"), "--cache", "4MiB", "--direct-io"), want)
}

func TestLargeRemoteChunksComeOnce(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	source := s.publish("a.h5", `
f = create()
f.create_dataset("chunked", data=noise((60, 100_003)), chunks=(1, 100_003))
f["contiguous"] = noise(10_000_001)
`)
	wantFreeSecondPass(t, s, s.mount(s.url("a.h5"), "--cache", "16MiB", "--direct-io"), s.reference(source, "native"))
}

func wantFreeSecondPass(t *testing.T, s *site, m *mount, want map[string][]byte) {
	t.Helper()
	for name, data := range want {
		sameBytes(t, name, m.read(name), data)
	}
	sent := s.sent.Load()
	for name, data := range want {
		sameBytes(t, name, m.read(name), data)
	}
	if again := s.sent.Load() - sent; again > 0 {
		t.Errorf("a second pass took %d bytes", again)
	}
}

func TestALongListingAgreesWithH5pyNearAndFar(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	source := s.publish("a.h5", `
with h5py.File(source.replace("a.h5", "other.h5"), "w") as other:
    other["x"] = noise(77)
f = create()
for i in range(600):
    options = [{}, {"chunks": (50,), "compression": 1}, {"fillvalue": i}][i % 3]
    f.create_dataset(f"d{i:03}", data=noise(100 + i), **options)
f["d127a"], f["d128a"] = h5py.ExternalLink("other.h5", "x"), h5py.SoftLink("d000")
`)
	for _, location := range []string{source, s.url("a.h5")} {
		listing := filepath.Join(s.mkdir(), "listing.json")
		must(t, os.WriteFile(listing, []byte(s.run("ls", "--json", location)), 0o644))
		s.python(`
import json
f, listed = h5py.File(args[0]), {item["path"]: item for item in json.load(open(args[1]))}
assert len(listed) == 603, len(listed)
for name in set(f) - {"d128a"}:
    d, item = f[name], listed["/" + name]
    want = list(d.shape), d.id.get_storage_size(), d.chunks and list(d.chunks), d.fillvalue
    assert (item["shape"], item["stored_size"], item["chunks"], item["fill_value"] or 0) == want, item
`, source, listing)
	}
}

func TestAPagedFilesMetadataComesByThePage(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	s.publish("a.h5", `
f = create(fs_strategy="page", fs_page_size=3_000_000)
for i in range(4000):
    f[f"g{i % 10}/d{i}"] = [i]
`)
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(undated{w}, r)
	})
	if lines := strings.Count(s.run("ls", s.url("a.h5")), "\n"); lines < 4000 || len(s.requests()) != 2 {
		t.Errorf("%d lines took %d requests", lines, len(s.requests()))
	}
	started := time.Now().Add(-time.Minute)
	if modified := stat(t, s.mount(s.url("a.h5")).path("g0/d0")).ModTime(); modified.Before(started) {
		t.Errorf("a file without a date is of %v", modified)
	}
}

type undated struct{ http.ResponseWriter }

func (u undated) WriteHeader(status int) {
	u.Header().Del("Last-Modified")
	u.ResponseWriter.WriteHeader(status)
}

func TestHelpersStartBeforeTheAWSClient(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	const client = "aws-sdk-go-v2/service/s3 "
	wantPhrases(t, s.exec("env", "GODEBUG=inittrace=1", s.binary, "--version").stderr, client)
	if helper := s.exec("env", "GODEBUG=inittrace=1", "_H5FUSE_HELPER=1", s.binary).stderr; strings.Contains(helper, client) || strings.Contains(helper, "init net/http ") {
		t.Errorf("a helper sets up %s", helper)
	}
}
