package pool

import (
	"context"
	"errors"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/wire"
	"h5fuse/internal/source"
)

var errBadReply = fault.New(fault.Transient, "the helper's reply is damaged")

func callOn(ref hdf5.Ref, request wire.Request) *call {
	request.Addr = ref.Addr
	return &call{files: []source.File{ref.File}, request: request}
}

// ask returns an empty reply with an error.
func (p *Pool) ask(ctx context.Context, ref hdf5.Ref, request wire.Request) (*wire.Reply, error) {
	c := callOn(ref, request)
	if err := p.do(ctx, c); err != nil {
		return &wire.Reply{}, err
	}
	return c.reply, nil
}

// Root implements hdf5.Metadata.
func (p *Pool) Root(ctx context.Context, file source.File) (root hdf5.Ref, declaredSize int64, err error) {
	reply, err := p.ask(ctx, hdf5.Ref{File: file}, wire.Request{Op: wire.Root})
	return hdf5.Ref{File: file, Addr: reply.Addr}, reply.Size, err
}

// Links implements hdf5.Metadata.
func (p *Pool) Links(ctx context.Context, group hdf5.Ref, limit int64) (*hdf5.Links, error) {
	c := callOn(group, wire.Request{Op: wire.Links, Count: limit})
	if err := p.do(ctx, c); err != nil || c.reply.TooMany {
		return nil, err
	}
	return hdf5.UnpackLinks(c.receive)
}

// Link implements hdf5.Metadata.
func (p *Pool) Link(ctx context.Context, group hdf5.Ref, name string) (*hdf5.Link, error) {
	reply, err := p.ask(ctx, group, wire.Request{Op: wire.Link, Name: name})
	return reply.Link, err
}

// Objects implements hdf5.Metadata. One that kills its helper is Unreadable.
func (p *Pool) Objects(ctx context.Context, file source.File, addrs []uint64) ([]hdf5.Object, error) {
	objects, shared := make([]hdf5.Object, len(addrs)), dtype.Interner{}
	for done := 0; ; {
		asked, places := p.setAsideFatal(file, addrs[done:], objects[done:])
		if len(asked) == 0 {
			return objects, nil
		}
		reply, err := p.ask(ctx, hdf5.Ref{File: file, Addr: asked[0]}, wire.Request{Op: wire.Objects, Addrs: asked})
		if fatal, ok := errors.AsType[fatalError](err); ok && slices.Contains(asked, fatal.object) {
			continue
		} else if err != nil {
			return nil, err
		} else if n := len(reply.Objects); n == 0 || n > len(asked) || n != len(reply.TypeIndex) {
			return nil, errBadReply
		}
		for _, types := range reply.Types {
			if types.Stored = shared.Intern(types.Stored); types.Converted == nil {
				types.Converted = types.Stored
			}
		}
		for i, object := range reply.Objects {
			if object.Kind == hdf5.Dataset || object.Kind == hdf5.NamedType {
				object.Types = reply.Types[reply.TypeIndex[i]]
			}
			objects[done+places[i]] = pinned(hdf5.Ref{File: file, Addr: asked[i]}, object)
		}
		done += places[len(reply.Objects)-1] + 1
	}
}

// setAsideFatal marks the objects known to kill helpers, and returns the others with their places.
func (p *Pool) setAsideFatal(file source.File, addrs []uint64, objects []hdf5.Object) (rest []uint64, places []int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, addr := range addrs {
		if err, fatal := p.verdicts.Get(verdictKey{job: job{wire.Objects, file.Info().ID, addr}, whole: true}); fatal {
			objects[i].Problem = fault.Of(err)
		} else {
			rest, places = append(rest, addr), append(places, i)
		}
	}
	return rest, places
}

// Attributes implements hdf5.Metadata.
func (p *Pool) Attributes(ctx context.Context, object hdf5.Ref, query hdf5.AttributeQuery) ([]hdf5.Attribute, error) {
	reply, err := p.ask(ctx, object, wire.Request{Op: wire.Attributes, Query: query})
	return reply.Attributes, err
}

// askAboutBatch takes damage that kills the helper for an empty reply, and so condemns only the batch.
func (p *Pool) askAboutBatch(ctx context.Context, file source.File, request wire.Request) (*wire.Reply, error) {
	if len(request.Addrs) == 0 {
		return &wire.Reply{}, nil
	}
	reply, err := p.ask(ctx, hdf5.Ref{File: file, Addr: request.Addrs[0]}, request)
	if !fault.IsTransient(err) {
		err = nil
	}
	return reply, err
}

// BatchAttributes implements hdf5.Metadata.
func (p *Pool) BatchAttributes(ctx context.Context, file source.File, addrs []uint64, query hdf5.AttributeQuery) (map[uint64][]hdf5.Attribute, error) {
	reply, err := p.askAboutBatch(ctx, file, wire.Request{Op: wire.BatchAttributes, Addrs: addrs, Query: query})
	return reply.ByObject, err
}

// Storage implements hdf5.Metadata.
func (p *Pool) Storage(ctx context.Context, dataset hdf5.Ref) (*hdf5.Storage, error) {
	reply, err := p.ask(ctx, dataset, wire.Request{Op: wire.Storage})
	return reply.Storage, err
}

// StoredSize implements hdf5.Metadata.
func (p *Pool) StoredSize(ctx context.Context, dataset hdf5.Ref) (int64, error) {
	reply, err := p.ask(ctx, dataset, wire.Request{Op: wire.StoredSize})
	return reply.Size, err
}

// BatchStorage implements hdf5.Metadata.
func (p *Pool) BatchStorage(ctx context.Context, file source.File, addrs []uint64, withSizes bool) (map[uint64]hdf5.SizedStorage, error) {
	reply, err := p.askAboutBatch(ctx, file, wire.Request{Op: wire.BatchStorage, Addrs: addrs, WithSizes: withSizes})
	return reply.Storages, err
}

// Naming implements hdf5.Metadata.
func (p *Pool) Naming(ctx context.Context, file source.File, addrs []uint64) (hdf5.Naming, error) {
	reply, err := p.ask(ctx, hdf5.Ref{File: file, Addr: addrs[0]}, wire.Request{Op: wire.Naming, Addrs: addrs})
	return reply.Naming, err
}

// Locate implements hdf5.Metadata.
func (p *Pool) Locate(ctx context.Context, dataset hdf5.Ref, first, count int64) ([]hdf5.Chunk, error) {
	chunks, err := p.locateOnce(ctx, dataset, first, count)
	if err != nil || !mayHideChunks(dataset.File, chunks) {
		return chunks, err
	}
	return p.locateAgain(ctx, dataset, first, chunks)
}

func (p *Pool) locateOnce(ctx context.Context, dataset hdf5.Ref, first, count int64) ([]hdf5.Chunk, error) {
	reply, err := p.ask(ctx, dataset, wire.Request{Op: wire.Locate, First: first, Count: count})
	if err == nil && int64(len(reply.Chunks)) != count {
		return nil, errBadReply
	}
	return reply.Chunks, err
}

// Written implements hdf5.Metadata.
func (p *Pool) Written(ctx context.Context, dataset hdf5.Ref, first int64) (*hdf5.Written, error) {
	reply, err := p.ask(ctx, dataset, wire.Request{Op: wire.Written, First: first})
	return reply.Written, err
}

// ReadChunk implements hdf5.Metadata.
func (p *Pool) ReadChunk(ctx context.Context, dataset hdf5.Ref, number int64, dst []byte) error {
	c := callOn(dataset, wire.Request{Op: wire.ReadChunk, First: number})
	c.receive, c.bytes = dst, int64(len(dst))
	return p.do(ctx, c)
}

// Convert implements hdf5.Metadata.
func (p *Pool) Convert(ctx context.Context, dataset hdf5.Ref, to *hdf5.Ref, count int64, dst, src []byte) error {
	c := callOn(dataset, wire.Request{Op: wire.Convert, Count: count})
	if to != nil {
		c.files, c.request.ToAddr = append(c.files, to.File), to.Addr
	}
	// A second attempt needs src whole, even if the first had begun to write dst.
	c.send, c.receive, c.bytes = slices.Clone(src), dst, int64(len(dst))
	return p.do(ctx, c)
}

// Elements implements hdf5.Metadata.
func (p *Pool) Elements(ctx context.Context, dataset hdf5.Ref, first, count int64, format hdf5.Format, expected int64) (rendered []byte, sizes []int64, err error) {
	c := callOn(dataset, wire.Request{Op: wire.Elements, First: first, Count: count, Format: format})
	c.bytes = expected
	if err := p.do(ctx, c); err != nil {
		return nil, nil, err
	}
	total := int64(0)
	for _, size := range c.reply.Sizes {
		total += size
	}
	if int64(len(c.reply.Sizes)) != count || !format.SizesOnly && total != int64(len(c.receive)) {
		return nil, nil, errBadReply
	}
	return c.receive, c.reply.Sizes, nil
}
