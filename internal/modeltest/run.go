// Package modeltest checks random paths against a plain model, while the files of a directory arrive,
// change and go. It imports nothing of h5fuse, so that the library and a mount face the same judge.
//
// The model holds every array whole, and evaluates every path from nothing.
package modeltest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

const (
	changesPerRun = 6
	pathsPerRun   = 40
	runsAtOnce    = 8

	// maxContent is more than any path gives.
	maxContent = 32 << 10
)

// A File is an open path. Where it is followed, ReadAt must look for more beyond its end.
type File interface {
	io.ReaderAt
	io.Closer
}

// A System is h5fuse, serving one directory.
type System struct {
	// Open's error matches fs.ErrNotExist for ENOENT.
	Open func(path string) (File, error)
	// IsFailure is true of EIO and ESTALE, and IsStale of ESTALE alone.
	IsFailure, IsStale func(error) bool
	// Eventually polls a condition, and returns false when it gives up.
	Eventually func(condition func() bool) bool
}

// Run has two subtests for each seed from 1 on, one of which follows. H5FUSE_MODEL_SEEDS overrides the
// number of seeds. Start serves a directory until its test ends.
func Run(t *testing.T, pool *Pool, seeds int, start func(t *testing.T, dir string, follow bool) System) {
	if given := os.Getenv("H5FUSE_MODEL_SEEDS"); given != "" {
		var err error
		seeds, err = strconv.Atoi(given)
		must(t, err)
	}
	// Not t.Parallel, which allows one for each core: a run mostly waits for changes to show.
	var running sync.WaitGroup
	slots := make(chan struct{}, runsAtOnce)
	for seed := 1; seed <= seeds; seed++ {
		for _, follow := range []bool{false, true} {
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				t.Run(fmt.Sprintf("seed=%d,follow=%t", seed, follow), func(t *testing.T) {
					r := newRun(t, pool, seed, follow)
					r.system = start(t, r.source, follow)
					r.play()
				})
			})
		}
	}
	running.Wait()
}

// A run is one seed. All its choices are made by the model alone, so they do not depend on timing.
type run struct {
	t       *testing.T
	seed    int
	follow  bool
	system  System
	source  string
	staging string // beside the source, for what is renamed into it or out of it

	generator generator
	first     world
	changes   []change // since first
	now       world
	held      []*heldFile
	steps     []string
}

func newRun(t *testing.T, pool *Pool, seed int, follow bool) *run {
	r := &run{t: t, seed: seed, follow: follow, source: t.TempDir(), staging: t.TempDir()}
	stream := uint64(0)
	if follow {
		stream = 1
	}
	r.generator = generator{random: rand.New(rand.NewPCG(uint64(seed), stream)), pool: pool}
	for _, c := range r.generator.firstFiles() {
		r.apply(c)
	}
	r.first = r.now
	return r
}

func (r *run) play() {
	defer r.closeHeld()
	var queries []query
	for range pathsPerRun {
		queries = append(queries, r.generator.query(r.now))
	}
	unread := r.openUnread()
	r.checkLookups(queries)
	for range changesPerRun {
		c := r.generator.nextChange(r.now)
		r.apply(c)
		r.changes = append(r.changes, c)
		r.checkHeld(false)
		r.checkLookups(queries)
		r.checkHeld(true)
	}
	for _, h := range unread {
		r.checkUnread(h)
	}
}

func (r *run) log(format string, arguments ...any) {
	r.steps = append(r.steps, fmt.Sprintf(format, arguments...))
}

func (r *run) fail(q query, format string, arguments ...any) {
	r.t.Helper()
	r.t.Fatalf("seed %d, follow %t\npath: %v\n%s\nsteps:\n  %s",
		r.seed, r.follow, q, fmt.Sprintf(format, arguments...), strings.Join(r.steps, "\n  "))
}

// apply makes a change with one rename. A directory comes with its first file, and goes with its last.
func (r *run) apply(c change) {
	r.log("%v", c)
	r.now = r.now.after(c)
	target := filepath.Join(r.source, c.path)
	staged, err := os.MkdirTemp(r.staging, "")
	must(r.t, err)
	stagedFile := filepath.Join(staged, filepath.Base(target))
	siblings, _ := os.ReadDir(filepath.Dir(target)) // none, if the directory is still to come

	if c.file.poolFile == nil {
		if len(siblings) == 1 {
			target = filepath.Dir(target)
		}
		must(r.t, os.Rename(target, stagedFile))
		must(r.t, os.RemoveAll(staged))
		return
	}
	must(r.t, os.WriteFile(stagedFile, c.file.content, 0o644))
	if len(siblings) == 0 {
		must(r.t, os.Rename(staged, filepath.Dir(target)))
		return
	}
	must(r.t, os.Rename(stagedFile, target))
}

// earlierAnswers are those that a path may give until the changes have shown. Each file's changes may
// show before or after another's, so there is one for every subset of them.
func (r *run) earlierAnswers(q query) []answer {
	worlds := []world{r.first}
	for _, c := range r.changes {
		for _, w := range worlds {
			worlds = append(worlds, w.after(c))
		}
	}
	var answers []answer
	for _, w := range worlds {
		answers = append(answers, w.answer(q, r.follow))
	}
	return answers
}

// A reading is what a path gave.
type reading struct {
	content []byte
	err     error
}

func (got reading) String() string {
	if errors.Is(got.err, fs.ErrNotExist) {
		return fmt.Sprintf("ENOENT (%v)", got.err)
	}
	if got.err != nil {
		return fmt.Sprintf("the error %q", got.err)
	}
	return describe(withPlainHeader(got.content))
}

func describe(content []byte) string {
	if utf8.Valid(content) && !slices.Contains(content, 0) && slices.Contains(content, '\n') {
		return fmt.Sprintf("%d bytes, %q", len(content), content)
	}
	return fmt.Sprintf("%d bytes, %x", len(content), content)
}

func readAt(file File, offset, length int) reading {
	content := make([]byte, length)
	n, err := file.ReadAt(content, int64(offset))
	if err == io.EOF { //nolint:errorlint // one that is wrapped is a failure
		err = nil
	}
	return reading{content: content[:n], err: err}
}

// readInTwo reads a whole file, with a second read that starts at split.
func readInTwo(file File, split int) reading {
	head := readAt(file, 0, split)
	if head.err != nil || len(head.content) < split {
		return head
	}
	tail := readAt(file, split, maxContent)
	return reading{content: append(head.content, tail.content...), err: tail.err}
}

func (r *run) isFailure(err error) bool {
	return err != nil && !errors.Is(err, fs.ErrNotExist) && r.system.IsFailure(err)
}

func (r *run) satisfies(got reading, want answer) bool {
	switch {
	case got.err == nil:
		return want.isContent(got.content)
	case errors.Is(got.err, fs.ErrNotExist):
		return errors.Is(want.err, errAbsent) || errors.Is(want.err, errUnreadable)
	case r.isFailure(got.err):
		return errors.Is(want.err, errFailed) || errors.Is(want.err, errUnreadable) || want.mayFail
	}
	return false
}

// checkLookups waits for each path to give its present answer, and keeps some of them open.
func (r *run) checkLookups(queries []query) {
	for _, q := range queries {
		want := r.now.answer(q, r.follow)
		split := 1 + r.generator.random.IntN(1+len(want.content))
		hold := r.generator.chance(10) || q.grows() && r.generator.chance(30)
		file, content := r.awaitAnswer(q, want, split)
		if file == nil {
			continue
		}
		if hold && r.isRecognisable(q, want) {
			r.hold(q, want, file, content)
		} else {
			must(r.t, file.Close())
		}
	}
}

// awaitAnswer returns the open file and its content, or nil if the answer is an error.
func (r *run) awaitAnswer(q query, want answer, split int) (File, []byte) {
	var file File
	var got reading
	arrived := r.system.Eventually(func() bool {
		file, got = r.openAndRead(q, split)
		if r.satisfies(got, want) {
			return true
		}
		if file != nil {
			must(r.t, file.Close())
		}
		if len(r.changes) > 0 && r.isFailure(got.err) {
			return false
		}
		if !slices.ContainsFunc(r.earlierAnswers(q), func(old answer) bool { return r.satisfies(got, old) }) {
			r.fail(q, "got  %v\nwant %v", got, want)
		}
		return false
	})
	if !arrived {
		r.fail(q, "a change never shows\ngot  %v\nwant %v", got, want)
	}
	return file, got.content
}

// openAndRead returns the open file, unless there is an error.
func (r *run) openAndRead(q query, split int) (File, reading) {
	file, err := r.system.Open(q.String())
	if err != nil {
		return nil, reading{err: err}
	}
	got := readInTwo(file, split)
	if got.err == nil {
		return file, got
	}
	must(r.t, file.Close())
	if !r.isFailure(got.err) {
		r.fail(q, "it opens, but a read gives %v", got)
	}
	return nil, got
}
