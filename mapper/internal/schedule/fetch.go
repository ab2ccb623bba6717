package schedule

import (
	"context"

	"h5fuse/cache"
	"h5fuse/internal/fault"
	"h5fuse/internal/task"
)

// Loader produces cache entries.
type Loader interface {
	// Prepare does what may wait for a helper, before a load takes up a place at its gate.
	Prepare(ctx context.Context, entry int64, parts cache.Parts) (Load, error)
}

// Load is the prepared work of filling parts of one entry.
type Load struct {
	Gate  *Gate
	Bytes int64 // of working memory
	cache.Traits
	// Fill writes the parts into dst, and returns the errors of those that it could not.
	Fill func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error
	// Afterwards, unless nil, may give more work on the filled entry, which no reader waits for.
	Afterwards func(ctx context.Context, entry *cache.Entry) func()
}

// Run is Fill, where a panic fails the parts, and so frees those who wait for them.
func (l Load) Run(ctx context.Context, parts cache.Parts, dst []byte) (failures map[int]error) {
	if err := task.Guard(func() error {
		failures = l.Fill(ctx, parts, dst)
		return nil
	}); err != nil {
		return FailAll(parts, err)
	}
	return failures
}

// FailAll gives each part the same error, if there is one.
func FailAll(parts cache.Parts, err error) map[int]error {
	if err == nil {
		return nil
	}
	failures := map[int]error{}
	for part := range parts.All() {
		failures[part] = err
	}
	return failures
}

// Request names parts of a cache entry, and how to load them.
type Request struct {
	Key    cache.Key
	Size   int
	Parts  cache.Parts
	Loader Loader
}

// Fetch is the work of one read. It starts every load before it waits for any.
type Fetch struct {
	scheduler *Scheduler
	pending   task.Fan
}

// NewFetch returns a fetch whose Wait must be called.
func (s *Scheduler) NewFetch() *Fetch { return &Fetch{scheduler: s} }

// Get passes an entry's bytes to use, now or from another goroutine; use returns how many it read.
// An entry is held only that long, so a read may touch far more data than the cache can hold.
func (f *Fetch) Get(ctx context.Context, request Request, use func([]byte) int) {
	f.hold(ctx, request, func(entry *cache.Entry) { entry.Release(use(entry.Bytes())) })
}

// hold is Get, but leaves it to use to release the entry.
func (f *Fetch) hold(ctx context.Context, request Request, use func(*cache.Entry)) {
	s := f.scheduler
	entry := s.Cache.Find(request.Key)
	if entry != nil && entry.Has(request.Parts) {
		s.Hits.Add(1)
		use(entry)
		return
	}
	s.Misses.Add(1)
	started, err := s.start(ctx, entry, request)
	if err != nil {
		f.pending.Fail(err)
		return
	}
	f.pending.Go(func() error {
		for {
			started.finish()
			err := started.entry.Wait(ctx, request.Parts)
			if err == nil {
				use(started.entry)
				return nil
			}
			if ctx.Err() != nil || !fault.IsCancellation(err) {
				started.entry.Release(0)
				return err
			}
			// Whoever was loading the parts has given up, so it is our turn.
			if started, err = s.start(ctx, started.entry, request); err != nil {
				return err
			}
		}
	})
}

// Wait returns once no use is left to come, so that none writes into a reply that was given up.
func (f *Fetch) Wait() error { return f.pending.Wait() }

// loaderPerWorker marks the context of a goroutine that reads ahead beside enough others to keep all workers busy.
type loaderPerWorker struct{}

func decodingItself(ctx context.Context) context.Context {
	return context.WithValue(ctx, loaderPerWorker{}, struct{}{})
}

// Prefetch returns once the load has started. A failure is left for a reader to meet.
func (s *Scheduler) Prefetch(ctx context.Context, request Request) {
	entry := s.Cache.Find(request.Key)
	if entry != nil && entry.Expects(request.Parts) {
		entry.Release(0)
		return
	}
	started, err := s.start(context.WithValue(ctx, prefetching{}, struct{}{}), entry, request)
	if err != nil {
		return
	}
	load := func(context.Context) {
		started.finish()
		started.entry.Release(0)
	}
	// Decoding one chunk after another on the same goroutine wakes no thread.
	staysHere := ctx.Value(loaderPerWorker{}) != nil && started.gate == s.Local && !isRecent(&s.waitedAt)
	if staysHere || !s.Tasks.Go(load) { // the parts are claimed, and others may be waiting
		load(ctx)
	}
}

// startedLoad is an entry, with the caller's share of loading it.
type startedLoad struct {
	entry  *cache.Entry
	gate   *Gate // nil if others do all of it
	finish func()
}

// start makes sure that somebody loads the requested parts. It takes over found, which may be nil.
func (s *Scheduler) start(ctx context.Context, found *cache.Entry, request Request) (startedLoad, error) {
	if found != nil {
		if found.Expects(request.Parts) {
			return startedLoad{entry: found, finish: func() {}}, nil
		}
		found.Release(0)
	}
	load, err := request.Loader.Prepare(ctx, request.Key.Index, request.Parts)
	if err != nil {
		return startedLoad{}, err
	}
	weight := load.Bytes + int64(request.Size)
	if err := load.Gate.Enter(ctx, RankOf(ctx), weight); err != nil {
		return startedLoad{}, err
	}
	load.Fleeting = s.Fleeting
	entry, err := s.Cache.Obtain(request.Key, request.Size, load.Traits)
	if err != nil {
		load.Gate.Leave(weight)
		return startedLoad{}, err
	}
	claimed := entry.Claim(request.Parts)
	return startedLoad{entry, load.Gate, func() {
		if claimed != 0 {
			entry.Finish(claimed, load.Run(ctx, claimed, entry.Bytes()))
		}
		if claimed == 0 || !s.startAfterwards(ctx, load, request.Key, weight) {
			load.Gate.Leave(weight)
		}
	}}, nil
}

// startAfterwards reports whether there is such work. It keeps the load's place at the gate, which
// bounds the entries that it holds.
func (s *Scheduler) startAfterwards(ctx context.Context, load Load, key cache.Key, weight int64) bool {
	if load.Afterwards == nil {
		return false
	}
	entry := s.Cache.Find(key) // which the caller holds too
	work := load.Afterwards(ctx, entry)
	started := work != nil && s.Tasks.Go(func(context.Context) {
		defer load.Gate.Leave(weight)
		defer entry.Release(0)
		work()
	})
	if !started {
		entry.Release(0)
	}
	return started
}
