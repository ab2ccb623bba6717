package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
)

// object is what a site serves under one name.
type object struct {
	content string
	second  int64 // its date
	status  int   // unless 0, the answer in place of the content
}

func (o object) listing() *source.Info {
	return &source.Info{Size: int64(len(o.content)), Modified: time.Unix(o.second, 0)}
}

var (
	original = object{content: "old", second: 1e9}
	replaced = object{content: "new", second: 1e9 + 60}
)

// site serves original under every name that has not been put, to a client that keeps few files.
type site struct {
	*Client
	t       *testing.T
	objects sync.Map
	others  int
}

func newSite(t *testing.T) *site {
	s := &site{t: t}
	s.Client = connectTo(t, func(w http.ResponseWriter, r *http.Request) {
		stored, _ := s.objects.LoadOrStore(strings.TrimPrefix(r.URL.Path, "/"), original)
		o := stored.(object)
		if o.status != 0 {
			w.WriteHeader(o.status)
			return
		}
		w.Header().Set("ETag", `"`+o.content+`"`)
		http.ServeContent(w, r, "", time.Unix(o.second, 0), strings.NewReader(o.content))
	})
	s.files = newFiles(4 << 10)
	s.blocks = keep.NewMap[blockKey](keep.NewBudget(1<<10), func([]byte) int64 { return 0 })
	return s
}

func (s *site) put(name string, o object) { s.objects.Store(name, o) }

// crowdOut opens other files, until the client has forgotten the earlier ones that nobody holds.
func (s *site) crowdOut() {
	s.t.Helper()
	for range 10 {
		s.others++
		s.want("old")(s.Object(s.t.Context(), fmt.Sprint("other", s.others), original.listing()))
	}
	runtime.GC()
}

func (s *site) want(content string) func(source.File, error) source.File {
	return func(f source.File, err error) source.File {
		s.t.Helper()
		got := make([]byte, len(content))
		if err == nil {
			err = f.Read(s.t.Context(), got, 0)
		}
		if err != nil || string(got) != content {
			s.t.Fatalf("read %q, %v; want %q", got, err, content)
		}
		return f
	}
}

func (s *site) wantStale(_ source.File, err error) {
	s.t.Helper()
	if !errors.Is(err, source.ErrStale) {
		s.t.Errorf("got %v, want a stale file", err)
	}
}

func TestFilesThatNobodyHoldsAreForgotten(t *testing.T) {
	s := newSite(t)
	s.files.pins.listedLimit = 20
	for range 10 {
		s.crowdOut()
	}
	remembered := func() int {
		s.files.mu.Lock()
		defer s.files.mu.Unlock()
		return len(s.files.inUse)
	}
	for deadline := time.Now().Add(time.Minute); remembered() > 10; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d of 100 files are remembered", remembered())
		}
		runtime.GC()
	}
	if pinned := len(s.files.pins.byName); pinned != 20 {
		t.Errorf("%d versions are pinned", pinned)
	}
}

func TestAFileThatIsHeldKeepsItsIdentity(t *testing.T) {
	s := newSite(t)
	held := s.want("old")(s.open(t.Context(), "x"))
	s.crowdOut()
	if again := s.want("old")(s.open(t.Context(), "x")); again != held {
		t.Error("one version has become two files")
	}
}

func TestAForgottenFileIsOpenedAgainOnlyIfItIsUnchanged(t *testing.T) {
	s := newSite(t)
	s.want("old")(s.open(t.Context(), "same"))
	s.want("old")(s.open(t.Context(), "changed"))
	s.put("same", object{content: "old", second: replaced.second}) // a strong ETag outweighs the date
	s.put("changed", object{content: "new", second: original.second})
	s.crowdOut()
	s.want("old")(s.open(t.Context(), "same"))
	for range 2 {
		s.wantStale(s.open(t.Context(), "changed"))
	}
}

func TestAForgottenFileThatHasGoneIsNotTakenForAMissingOne(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusForbidden} {
		s := newSite(t)
		s.want("old")(s.open(t.Context(), "x"))
		s.put("x", object{status: status})
		s.crowdOut()
		_, err := s.open(t.Context(), "x")
		if !fault.IsTransient(err) || errors.Is(err, fs.ErrNotExist) || source.IsRefused(err) {
			t.Errorf("HTTP %d gives %v", status, err)
		}
	}
}

func TestOnlyANewListingLeadsToAReplacedObject(t *testing.T) {
	for name, listedLimit := range map[string]int{"pinned": maxListedPins, "with no room for a pin": 0} {
		for _, forgotten := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, forgotten: %t", name, forgotten), func(t *testing.T) {
				s := newSite(t)
				s.files.pins.listedLimit = listedLimit
				s.want("old")(s.Object(t.Context(), "x", original.listing()))
				s.put("x", replaced)
				if forgotten {
					s.crowdOut()
					s.wantStale(s.Object(t.Context(), "x", original.listing()))
				}
				s.want("new")(s.Object(t.Context(), "x", replaced.listing()))
				s.want("new")(s.open(t.Context(), "x"))
				s.wantStale(s.Object(t.Context(), "x", original.listing()))
				s.want("new")(s.Object(t.Context(), "x", replaced.listing()))
			})
		}
	}
}

func TestAChangeThatNoListingShowsIsStillNoticed(t *testing.T) {
	s := newSite(t)
	s.want("old")(s.Object(t.Context(), "x", original.listing()))
	s.put("x", object{content: "new", second: original.second})
	s.crowdOut()
	s.wantStale(s.Object(t.Context(), "x", original.listing()))
}

func TestAFileThatCannotBePinnedIsRefused(t *testing.T) {
	s := newSite(t)
	s.files.pins.limit = 1
	s.want("old")(s.open(t.Context(), "first"))
	if _, err := s.open(t.Context(), "second"); !errors.Is(err, errTooManyFiles) {
		t.Errorf("got %v", err)
	}
	s.want("old")(s.open(t.Context(), "first"))
}
