package array

import (
	"context"

	"h5fuse/internal/content"
	"h5fuse/mapper"
)

// loaded is a flat array of one axis whose bytes are in memory.
type loaded struct {
	wrapper
	data []byte
}

// Load reads all of a small, flat array of one axis. The result is the same array, but needs its file no more.
func (a *Array) Load(ctx context.Context) (*Array, error) {
	data, err := a.ReadAll(ctx)
	if err != nil {
		return nil, err
	}
	return &Array{env: a.env, key: a.key, shape: a.shape, types: a.types, kind: loaded{wrapper{a}, data}}, nil
}

// OpenAlone is Open for a part that nobody else will ask for, and so keeps nothing for later.
func (a *Array) OpenAlone(ctx context.Context) (content.Content, error) {
	prepared, err := a.NewData(ctx)
	if err != nil {
		return nil, err
	}
	return prepared.Stream(ctx)
}

// ReadAll is for a small array.
func (a *Array) ReadAll(ctx context.Context) ([]byte, error) {
	stream, err := a.OpenAlone(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	data := make([]byte, stream.Size())
	return data, content.ReadFull(ctx, stream, data, 0)
}

func (l loaded) open(_ context.Context, part mapper.Part) (*mapper.Dataset, error) {
	whole := l.of.types.Served
	t, offset := whole.At(part.Member)
	r := part.Ranges[0]
	picked := make([]byte, 0, r.Count*int64(t.Size))
	for i := range r.Count {
		element := l.data[(r.Start+i*r.Step)*int64(whole.Size):]
		picked = append(picked, element[offset:][:t.Size]...)
	}
	return l.of.env.engine.Repeat(picked, int64(len(picked))), nil
}

// over forgets the bytes, which were those of the old input.
func (l loaded) over(inputs []*Array) *Array { return inputs[0] }
