package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/wire"
	"h5fuse/internal/source"
)

const (
	// maxAttempts bounds how often a call is repeated when its helper is killed from outside.
	maxAttempts = 3
	// retireBytes is the size past which a helper is replaced, as C heaps seldom shrink.
	retireBytes = 64 << 20
	// maxCallbackBytes bounds what a helper can make the daemon allocate.
	maxCallbackBytes = 1 << 31
	// sentAhead bytes of a remote file answer a small callback, and spare those for the headers that follow.
	sentAhead = 16 << 10
)

var (
	errHelperLost = fault.New(fault.Transient, "the helper process was killed")
	errNoStart    = fault.New(fault.Transient, "cannot start a helper process")
	errCrashed    = errors.New("libhdf5 crashed; the file is probably damaged")
)

// fatalError is the damage that ended a helper, and the object that it was at in a batch.
type fatalError struct {
	error
	object uint64
}

// verdictKey names requests that are known to kill helpers. A crash condemns the one request, so
// that the failure stays local. An endless loop takes too long to meet twice, so it fails the whole job.
type verdictKey struct {
	job
	whole bool
	first int64
	name  string
}

func (p *Pool) verdictOn(j job, request *wire.Request) error {
	whole, _ := p.verdicts.Get(verdictKey{job: j, whole: true})
	one, _ := p.verdicts.Get(verdictKey{job: j, first: request.First, name: request.Name})
	return cmp.Or(whole, one)
}

// call is one request and the place for its reply.
type call struct {
	files   []source.File // that the helper may ask for; the request is about the first
	ids     [2]uint64     // by which the helper knows them
	request wire.Request
	send    []byte
	receive []byte // the reply's payload, whose size must match unless it is nil
	bytes   int64  // that libhdf5 has to decode, beyond metadata
	reply   *wire.Reply
	// readError is our last failure to read for the helper, which says more than libhdf5 will.
	readError error
	// suspect is set once a used helper has crashed on this call. An earlier object may have
	// corrupted its heap, so only the crash of a new helper condemns the call.
	suspect bool
}

func (p *Pool) doOnce(ctx context.Context, c *call) error {
	if err := c.identify(); err != nil {
		return err
	}
	c.request.File, c.request.ToFile, c.request.Payload, c.readError = c.ids[0], c.ids[1], len(c.send), nil
	err := errHelperLost
	for attempt := 0; attempt < maxAttempts+p.size && (errors.Is(err, errHelperLost) || errors.Is(err, errNoStart)); attempt++ {
		err = p.attempt(ctx, c) // the idle helpers may all be dead already, hence p.size more
	}
	if fault.IsCancellation(err) {
		return err
	} else if changed := c.files[0].Check(); changed != nil {
		return changed
	} else if err == nil && c.readError == nil && c.reply.Problem != nil {
		return c.reply.Problem
	}
	return cmp.Or(err, c.readError)
}

func (p *Pool) attempt(ctx context.Context, c *call) error {
	l, err := p.acquire(ctx, c.files[0].Info().ID, &c.request)
	if err != nil {
		return err
	}
	defer p.release(l)
	if l.helper != nil && (c.suspect || !l.helper.suits(l.job)) {
		p.discard(l, false)
	}
	used := l.helper != nil
	if !used {
		if err := p.equip(l); err != nil {
			return fmt.Errorf("%w: %w", errNoStart, err)
		}
	}
	l.helper.progress.Object.Store(0)
	dog := watch(ctx, l.helper, c.bytes, func() { p.stall(l) })
	err = c.exchange(ctx, l.helper)
	long, verdict := dog.stop()
	if err != nil || verdict != nil {
		return p.judge(l, c, verdict, used)
	}
	// A helper that could not read may have kept conclusions that a later read would not bear out.
	unread := c.readError != nil || c.reply.Problem != nil && c.reply.Problem.Kind == fault.Transient
	large := !unread && (long || c.bytes > retireBytes/4) && l.helper.usage().residentBytes > retireBytes
	if large && c.request.Op == wire.Elements && c.bytes > retireBytes/16 {
		l.helper.keptFor = l.job // it holds a chunk that the next elements lie in too
	} else if unread || large {
		p.discard(l, false)
	}
	return nil
}

// judge finds out why a call lost its helper, and remembers that only if it is damage to the file.
// The verdict is the watchdog's, if it did the killing.
func (p *Pool) judge(l *lease, c *call, verdict error, used bool) error {
	culprit, started := l.helper.progress.Object.Load(), l.helper.progress.Started.Load()
	key := verdictKey{job: l.job, whole: true}
	switch crashed := p.discard(l, !fault.IsCancellation(verdict)); {
	case fault.IsTransient(verdict):
		return verdict
	case !started && crashed:
		return errNoStart
	case c.readError != nil: // libhdf5 may take a failed read badly
		return c.readError
	case verdict == nil && (!crashed || used):
		c.suspect = c.suspect || crashed
		return errHelperLost
	case verdict == nil:
		verdict, key = errCrashed, verdictKey{job: l.job, first: c.request.First, name: c.request.Name}
	}
	if c.request.Op == wire.Objects && culprit != 0 {
		// The object stays with the verdict, for a batch that starts with it and is waiting its turn.
		key, verdict = verdictKey{job: job{wire.Objects, l.job.file, culprit}, whole: true}, fatalError{verdict, culprit}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.verdicts.Add(key, verdict)
	return verdict
}

// exchange sends the request and serves the helper's callbacks until the reply comes.
func (c *call) exchange(ctx context.Context, h *helper) (err error) {
	if err := h.conn.Send(&c.request, c.send); err != nil {
		return err
	}
	for {
		if c.reply, err = h.conn.Receive(); err != nil {
			return err
		}
		if c.reply.Callback == nil {
			break
		}
		h.waitsForUs.Store(true)
		answer, payload := c.answer(ctx, h, c.reply.Callback)
		h.waitsForUs.Store(false)
		if err := h.conn.Send(answer, payload); err != nil {
			return err
		}
	}
	if c.reply.Problem != nil || c.reply.Shrunk {
		return nil
	}
	if c.receive == nil {
		c.receive = make([]byte, c.reply.Payload)
	} else if len(c.receive) != c.reply.Payload {
		return fmt.Errorf("the helper sent %d bytes for %d", c.reply.Payload, len(c.receive))
	}
	return h.conn.Payload(c.receive)
}

func (c *call) answer(ctx context.Context, h *helper, asked *wire.Callback) (answer *wire.Request, payload []byte) {
	i := slices.Index(c.ids[:len(c.files)], asked.File)
	switch {
	case i < 0 || asked.Size < 0 || asked.Size > maxCallbackBytes:
		return &wire.Request{Problem: &fault.Error{Text: "the request for a file is out of bounds"}}, nil
	case c.readError != nil: // the call has failed already, and each further request could time out
	case asked.Size > 0:
		payload = make([]byte, max(asked.Size, min(sentAhead, restOfBlock(c.files[i], asked.Offset))))
		answer = &wire.Request{Payload: len(payload)}
		c.readError = c.files[i].ReadMetadata(ctx, payload, asked.Offset)
	default:
		answer, c.readError = opened(h, c.files[i])
	}
	if c.readError != nil {
		return &wire.Request{Problem: fault.Of(c.readError)}, nil
	}
	return answer, payload
}

// restOfBlock is how much metadata comes with that at an offset anyway.
func restOfBlock(file source.File, offset int64) int64 {
	if blocked, ok := file.(interface{ RestOfBlock(offset int64) int64 }); ok {
		return blocked.RestOfBlock(offset)
	}
	return 0
}

// opened gives a helper the descriptor of a local file. Any other it reads through us.
func opened(h *helper, file source.File) (*wire.Request, error) {
	answer := &wire.Request{Size: file.Info().End()}
	if writer := file.Info().Writer; writer != nil {
		answer.Grows, answer.SWMR = true, writer.Latest().Mark == source.SWMR
	}
	switch file := file.(type) {
	case interface {
		Share(func(*os.File) error) error
	}:
		answer.HasDescriptor = true
		return answer, file.Share(h.passDescriptor)
	case *source.Assembled:
		answer.Regions = file.Regions
	}
	return answer, nil
}
