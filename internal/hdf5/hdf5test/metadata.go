package hdf5test

import (
	"context"
	"errors"
	"slices"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
)

// Concurrency implements hdf5.Metadata.
func (f *File) Concurrency() (working, most int) { return 2, 4 }

// Root implements hdf5.Metadata.
func (f *File) Root(ctx context.Context, _ source.File) (root hdf5.Ref, declaredSize int64, err error) {
	return hdf5.Ref{File: f, Addr: RootAddr}, f.info.Size, f.call(ctx, "Root")
}

// Links implements hdf5.Metadata.
func (f *File) Links(ctx context.Context, group hdf5.Ref, limit int64) (*hdf5.Links, error) {
	links := f.objects[group.Addr].links
	if err := f.call(ctx, "Links"); err != nil || int64(len(links)) > limit {
		return nil, err
	}
	var packed []byte
	for _, link := range links {
		packed = hdf5.AppendLink(packed, link)
	}
	return hdf5.UnpackLinks(packed)
}

// Link implements hdf5.Metadata.
func (f *File) Link(ctx context.Context, group hdf5.Ref, name string) (*hdf5.Link, error) {
	links := f.objects[group.Addr].links
	i := slices.IndexFunc(links, func(link hdf5.Link) bool { return link.Name == name })
	if err := f.call(ctx, "Link"); err != nil || i < 0 {
		return nil, err
	}
	return &links[i], nil
}

// Objects implements hdf5.Metadata.
func (f *File) Objects(ctx context.Context, _ source.File, addrs []uint64) (objects []hdf5.Object, _ error) {
	if err := f.call(ctx, "Objects"); err != nil {
		return nil, err
	}
	for _, addr := range addrs {
		objects = append(objects, f.objects[addr].Object)
	}
	return objects, nil
}

// Attributes implements hdf5.Metadata.
func (f *File) Attributes(ctx context.Context, object hdf5.Ref, query hdf5.AttributeQuery) ([]hdf5.Attribute, error) {
	if err := f.call(ctx, "Attributes"); err != nil {
		return nil, err
	}
	return f.attributes(object.Addr, query), nil
}

// BatchAttributes implements hdf5.Metadata.
func (f *File) BatchAttributes(ctx context.Context, _ source.File, addrs []uint64, query hdf5.AttributeQuery) (map[uint64][]hdf5.Attribute, error) {
	if err := f.call(ctx, "BatchAttributes"); err != nil {
		return nil, err
	}
	batch := map[uint64][]hdf5.Attribute{}
	for _, addr := range addrs {
		batch[addr] = f.attributes(addr, query)
	}
	return batch, nil
}

// attributes counts each value that it gives as a call of "Value".
func (f *File) attributes(addr uint64, query hdf5.AttributeQuery) (all []hdf5.Attribute) {
	for _, attribute := range f.objects[addr].attributes {
		if query.NamesOnly {
			attribute = hdf5.Attribute{Name: attribute.Name}
		} else {
			f.count("Value")
		}
		all = append(all, attribute)
	}
	return all
}

// Storage implements hdf5.Metadata.
func (f *File) Storage(ctx context.Context, dataset hdf5.Ref) (*hdf5.Storage, error) {
	if err := f.call(ctx, "Storage"); err != nil {
		return nil, err
	}
	return &f.objects[dataset.Addr].storage, nil
}

// BatchStorage implements hdf5.Metadata.
func (f *File) BatchStorage(ctx context.Context, _ source.File, addrs []uint64, _ bool) (map[uint64]hdf5.SizedStorage, error) {
	batch := map[uint64]hdf5.SizedStorage{}
	for _, addr := range addrs {
		batch[addr] = hdf5.SizedStorage{Storage: &f.objects[addr].storage, Bytes: f.objects[addr].storedSize()}
	}
	return batch, f.call(ctx, "BatchStorage")
}

// Naming implements hdf5.Metadata.
func (f *File) Naming(ctx context.Context, _ source.File, addrs []uint64) (naming hdf5.Naming, _ error) {
	for _, addr := range addrs {
		naming.Names = append(naming.Names, f.objects[addr].storage.FileNames()...)
		if f.objects[addr].Kind == hdf5.Group {
			naming.Groups = append(naming.Groups, addr)
		}
	}
	return naming, f.call(ctx, "Naming")
}

// StoredSize implements hdf5.Metadata, for chunks.
func (f *File) StoredSize(ctx context.Context, dataset hdf5.Ref) (int64, error) {
	return f.objects[dataset.Addr].storedSize(), f.call(ctx, "StoredSize")
}

func (o *object) storedSize() (size int64) {
	for _, chunk := range o.chunks {
		size += chunk.Size
	}
	return size
}

// Locate implements hdf5.Metadata.
func (f *File) Locate(ctx context.Context, dataset hdf5.Ref, first, count int64) ([]hdf5.Chunk, error) {
	if err := f.call(ctx, "Locate"); err != nil {
		return nil, err
	}
	chunks := make([]hdf5.Chunk, count)
	for i := range chunks {
		chunks[i] = f.objects[dataset.Addr].chunks[first+int64(i)]
	}
	return chunks, nil
}

// Written implements hdf5.Metadata.
func (f *File) Written(ctx context.Context, dataset hdf5.Ref, first int64) (*hdf5.Written, error) {
	if err := f.call(ctx, "Written"); err != nil {
		return nil, err
	}
	written := hdf5.NewWritten(first, 1<<10)
	for number := range f.objects[dataset.Addr].chunks {
		written.Add(number)
	}
	written.Finish()
	return written, nil
}

// ReadChunk implements hdf5.Metadata. No chunk here needs it.
func (f *File) ReadChunk(context.Context, hdf5.Ref, int64, []byte) error {
	return errors.ErrUnsupported
}

// Convert implements hdf5.Metadata. No type here needs it.
func (f *File) Convert(context.Context, hdf5.Ref, *hdf5.Ref, int64, []byte, []byte) error {
	return errors.ErrUnsupported
}

// Elements implements hdf5.Metadata. No type here needs it.
func (f *File) Elements(context.Context, hdf5.Ref, int64, int64, hdf5.Format, int64) (rendered []byte, sizes []int64, err error) {
	return nil, nil, errors.ErrUnsupported
}
