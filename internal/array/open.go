package array

import (
	"context"

	"h5fuse/internal/content"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/mapper"
)

// Env is what the arrays of one source share.
type Env struct {
	engine *mapper.Engine
	opened *keep.Map[key.Key, *mapper.Dataset]

	// OpenFlat, unless nil, opens each array that has elements of one size. Set it before any array is used.
	OpenFlat func(context.Context, *Array) (content.Content, error)
}

// NewEnv takes the budget for what is kept of arrays that have been read.
func NewEnv(engine *mapper.Engine, budget *keep.Budget) *Env {
	return &Env{engine: engine, opened: keep.NewMap[key.Key](budget, (*mapper.Dataset).Footprint)}
}

// Current makes a key differ once a missing source has arrived for which fill was served.
func (e *Env) Current(k key.Key) key.Key {
	if arrivals := e.engine.Arrivals(); arrivals > 0 {
		return k.And(key.Key{arrivals})
	}
	return k
}

// Size is the number of bytes. All of an array that is not flat must be measured for it.
func (a *Array) Size(ctx context.Context) (int64, error) {
	if a.IsFlat() {
		return a.Count() * int64(a.types.Served.Size), nil
	}
	data, err := a.data(ctx)
	if err != nil {
		return 0, err
	}
	return data.Measure(ctx)
}

// Open returns the elements in row-major order. The content outlives the context.
func (a *Array) Open(ctx context.Context) (content.Content, error) {
	if a.env.OpenFlat != nil && a.IsFlat() && a.Count() > 0 {
		return a.env.OpenFlat(ctx, a)
	}
	if kind, ok := a.kind.(stored); ok {
		kind.source.NoteOpening()
	}
	data, err := a.data(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.FirstSource().File().Check(); err != nil {
		return nil, err
	}
	if err := a.checkLastMember(); err != nil {
		return nil, err
	}
	return a.Stream(ctx, data)
}

// checkLastMember fails if the last of the members that the array reads has changed, as it does when a writer
// appends to a join. The kernel looks a name up again if opening it gives ESTALE, but not if a read does.
func (a *Array) checkLastMember() error {
	if a.Members() == nil {
		return nil
	}
	members := a.MembersRead()
	return members[len(members)-1].FirstSource().File().Check()
}

// OpenOffsets gives where each element of an array that is not flat starts, and the size of the longest.
func (a *Array) OpenOffsets(ctx context.Context) (offsets content.Content, longest int64, err error) {
	data, err := a.data(ctx)
	if err != nil {
		return nil, 0, err
	}
	positions, longest, err := data.Offsets(ctx)
	if err != nil {
		return nil, 0, err
	}
	offsets, err = a.Stream(ctx, positions)
	return offsets, longest, err
}

// Prefetch starts to load a small, flat array. An error is left for a reader to meet.
func (a *Array) Prefetch(ctx context.Context) {
	if data, err := a.data(ctx); err == nil {
		data.Prefetch()
	}
}

// NoteScan says that some indexes of the first axis are being read through slices, as part of a scan, and loads ahead of that.
// An error is left for a reader to meet.
func (a *Array) NoteScan(ctx context.Context, start, count int64) {
	if !a.IsFlat() || a.Count() == 0 {
		return
	}
	if data, err := a.sharedData(ctx); err == nil {
		rowBytes := a.Count() / a.Length() * int64(a.types.Served.Size)
		data.NoteScan(ctx, start*rowBytes, count*rowBytes)
	}
}

// NewData prepares the array's bytes for a caller that keeps them itself. It shares them with nobody.
func (a *Array) NewData(ctx context.Context) (*mapper.Dataset, error) {
	return a.kind.open(ctx, mapper.Part{Ranges: wholeRanges(a.shape)})
}

// Stream opens data that NewData has returned.
func (a *Array) Stream(ctx context.Context, data *mapper.Dataset) (content.Content, error) {
	stream, err := data.Stream(ctx)
	if err != nil {
		return nil, err
	}
	return heldStream{stream, a.FirstSource().File().Hold()}, nil
}

// heldStream keeps its version of the file.
type heldStream struct {
	*mapper.Stream
	release func()
}

func (h heldStream) Close() error {
	defer h.release()
	return h.Stream.Close()
}

// data stays with the array if it was measured, or if it reads other files. The kernel keeps the pages
// that it has read, and must not get the rest from later versions of those files.
func (a *Array) data(ctx context.Context) (*mapper.Dataset, error) {
	if data, pinned := a.pinned.Loaded(); pinned {
		return data, nil
	}
	if !a.IsFlat() {
		return a.pinned.Get(ctx, a.sharedData)
	}
	if a.Members() == nil && a.FirstSource().IsCheapToOpen() {
		return a.NewData(ctx)
	}
	data, err := a.sharedData(ctx)
	if err != nil || !data.Composite() {
		return data, err
	}
	return a.pinned.Get(ctx, func(context.Context) (*mapper.Dataset, error) { return data, nil })
}

// sharedData is kept for all arrays with this key, while the budget allows.
func (a *Array) sharedData(ctx context.Context) (*mapper.Dataset, error) {
	return a.env.opened.Get(ctx, a.key, a.NewData)
}
