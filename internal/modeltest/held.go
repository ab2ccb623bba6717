package modeltest

import (
	"bytes"
	"slices"
)

// unreadPerRun files are opened at the start of a run, and first read at its end.
const unreadPerRun = 6

// A heldFile stays open while the source changes.
type heldFile struct {
	File
	query   query
	answer  answer // when it was opened, or when it last grew
	content []byte // all that it has given
	// disturbed is set once something other than appending has happened to its members. It may then fail.
	disturbed bool
}

// isRecognisable reports whether a path's bytes prove which members they came from. If they do not, a
// lookup may have given the right bytes from members that are already gone.
func (r *run) isRecognisable(q query, want answer) bool {
	return !slices.ContainsFunc(r.earlierAnswers(q), func(old answer) bool {
		return old.err == nil && bytes.Equal(old.content, want.content) && !want.extends(old)
	})
}

func (r *run) hold(q query, want answer, file File, content []byte) {
	r.log("open and read %v", q)
	r.held = append(r.held, &heldFile{File: file, query: q, answer: want, content: content})
}

func (r *run) closeHeld() {
	for _, h := range r.held {
		must(r.t, h.Close())
	}
}

// checkHeld runs twice for each change: at once, and again when new lookups show it.
func (r *run) checkHeld(shown bool) {
	for _, h := range r.held {
		present := r.now.answer(h.query, r.follow)
		if !present.extends(h.answer) {
			h.disturbed = true
		}
		switch {
		case !r.follow || !h.query.grows():
			r.checkSteady(h)
		case shown && h.disturbed:
			r.checkDisturbed(h, present)
		case shown:
			r.checkGrowth(h, present)
		}
	}
	if !r.follow || !shown {
		return
	}
	// What a followed file gives after it has failed is not promised.
	var kept []*heldFile
	for _, h := range r.held {
		if h.disturbed {
			_ = h.Close() // nothing was written
		} else {
			kept = append(kept, h)
		}
	}
	r.held = kept
}

// checkSteady is for a file that keeps its bytes.
func (r *run) checkSteady(h *heldFile) {
	offset := 0
	if r.follow {
		offset = 1 // a follower that reads from 0 asks to start again
	}
	want := h.content[min(offset, len(h.content)):]
	got := readAt(h, offset, maxContent)
	if got.err == nil && bytes.Equal(got.content, want) {
		return
	}
	if h.disturbed && r.isFailure(got.err) && bytes.HasPrefix(want, got.content) {
		return
	}
	r.fail(h.query, "an open file has changed, from byte %d on\ngot  %v\nwant %s", offset, got, describe(want))
}

// readOn reads from the end of a growing file. All that it has given must then be the start of the present answer.
func (r *run) readOn(h *heldFile, present answer) error {
	got := readAt(h, len(h.content), maxContent)
	if got.err != nil && !r.isFailure(got.err) {
		r.fail(h.query, "reading on from an open file gives %v", got)
	}
	h.content = append(h.content, got.content...)
	if len(got.content) > 0 && !bytes.HasPrefix(present.content, h.content) {
		r.fail(h.query, "an open file mixes old and new bytes\ngot  %s\nwant %v", describe(h.content), present)
	}
	return got.err
}

// checkGrowth is for a whole dataset or join that is followed, and was appended to at most.
func (r *run) checkGrowth(h *heldFile, present answer) {
	var err error
	if !r.system.Eventually(func() bool {
		err = r.readOn(h, present)
		return err == nil && bytes.Equal(h.content, present.content)
	}) {
		r.fail(h.query, "an open file does not grow\ngot  %v\nwant %v", reading{content: h.content, err: err}, present)
	}
	h.answer = present
}

// checkDisturbed is for one that has changed in another way. Its reader must learn of it, if it has had other bytes.
func (r *run) checkDisturbed(h *heldFile, present answer) {
	err := r.readOn(h, present)
	if present.err != nil || present.mayFail || bytes.HasPrefix(present.content, h.content) {
		return
	}
	if !r.system.Eventually(func() bool {
		if !r.system.IsStale(err) {
			err = r.readOn(h, present)
		}
		return r.system.IsStale(err)
	}) {
		r.fail(h.query, "what an open file gave has changed, but reading on gives %v, and never ESTALE", reading{err: err})
	}
}

// openUnread opens files that have had no chance to cache their bytes. A follower has no claim to those.
func (r *run) openUnread() []*heldFile {
	if r.follow {
		return nil
	}
	var unread []*heldFile
	for range unreadPerRun {
		q := r.generator.query(r.now)
		want := r.now.answer(q, r.follow)
		if want.err != nil {
			continue
		}
		r.log("open %v", q)
		file, err := r.system.Open(q.String())
		if err != nil {
			r.fail(q, "got  %v\nwant %v", reading{err: err}, want)
		}
		r.t.Cleanup(func() { must(r.t, file.Close()) })
		unread = append(unread, &heldFile{File: file, query: q, answer: want})
	}
	return unread
}

func (r *run) checkUnread(h *heldFile) {
	got := readAt(h, 0, maxContent)
	if !r.satisfies(got, h.answer) && !r.isFailure(got.err) {
		r.fail(h.query, "a file does not give the bytes of the moment when it was opened\ngot  %v\nwant %v", got, h.answer)
	}
}
