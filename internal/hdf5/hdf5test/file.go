// Package hdf5test has a file in memory and the Metadata that describes it, so that what lies above
// libhdf5 can be tested without it.
package hdf5test

import (
	"bytes"
	"compress/zlib"
	"context"
	"slices"
	"sync"

	"h5fuse/decode"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/format"
	"h5fuse/internal/source"
)

// RootAddr is the address of the root group.
const RootAddr = 1

// File is a source.File and its hdf5.Metadata. All its datasets hold bytes. It is built first, and
// is then safe for concurrent use.
type File struct {
	// Before, unless nil, is called first by each method that has a context, with the method's name.
	// It may wait, and its error fails the call.
	Before func(ctx context.Context, method string) error

	info    source.Info
	content []byte
	objects map[uint64]*object

	mu    sync.Mutex
	calls map[string]int
}

type object struct {
	hdf5.Object
	storage    hdf5.Storage
	chunks     map[int64]hdf5.Chunk
	links      []hdf5.Link
	attributes []hdf5.Attribute
}

// NewFile returns a file with an empty root group.
func NewFile() *File {
	f := &File{info: source.Info{Name: "/fake.h5", Mode: 0o644}.Opened("/fake.h5"), objects: map[uint64]*object{}, calls: map[string]int{}}
	f.store(append([]byte(format.Signature), make([]byte, 504)...))
	f.objects[RootAddr] = &object{Object: hdf5.Object{Kind: hdf5.Group, Links: 1}}
	return f
}

// Resolver follows the file's links. It finds no other file.
func (f *File) Resolver() *hdf5.Resolver {
	scope, _ := source.NewScope(nil) // only the directories and URLs that are left out here can fail
	finder, _ := source.NewFinder(scope, nil, nil, nil, func(string) string { return "" })
	scope.Close() // or its timer would outlive the test
	return hdf5.NewResolver(f, finder)
}

// Calls counts those of a method so far.
func (f *File) Calls(method string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[method]
}

func (f *File) count(method string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[method]++
}

func (f *File) call(ctx context.Context, method string) error {
	f.count(method)
	if f.Before != nil {
		return f.Before(ctx, method)
	}
	return nil
}

func (f *File) store(data []byte) (offset int64) {
	offset, f.content = int64(len(f.content)), append(f.content, data...)
	f.info.Size = int64(len(f.content))
	return offset
}

// AddLink puts a link of any kind in a group.
func (f *File) AddLink(group uint64, link hdf5.Link) {
	f.objects[group].links = append(f.objects[group].links, link)
}

// AddAttribute gives an object a text attribute. They are to be added in the order of their names.
func (f *File) AddAttribute(addr uint64, name, text string) {
	f.objects[addr].attributes = append(f.objects[addr].attributes, hdf5.Attribute{
		Name: name, Type: &dtype.Type{Class: dtype.String, Size: len(text)}, JSON: []byte(`"` + text + `"`), IsText: true, Text: []byte(text),
	})
}

func (f *File) add(group uint64, name string, o *object) (addr uint64) {
	addr, o.Links = uint64(len(f.objects)+1), 1
	f.objects[addr] = o
	f.AddLink(group, hdf5.Link{Name: name, Addr: addr})
	return addr
}

// AddGroup returns the address of a new group.
func (f *File) AddGroup(group uint64, name string) uint64 {
	return f.add(group, name, &object{Object: hdf5.Object{Kind: hdf5.Group}})
}

func newDataset(shape []int64, storage hdf5.Storage) *object {
	element := &dtype.Type{Class: dtype.Integer, Size: 1}
	return &object{Object: hdf5.Object{Kind: hdf5.Dataset, Shape: shape, Types: &hdf5.Types{Stored: element, Converted: element}}, storage: storage}
}

// AddContiguous returns the address of a new dataset.
func (f *File) AddContiguous(group uint64, name string, shape []int64, data []byte) uint64 {
	o := newDataset(shape, hdf5.Storage{Layout: hdf5.Contiguous, Allocated: true})
	o.Offset = f.store(data)
	return f.add(group, name, o)
}

// AddVirtual returns the address of a new dataset.
func (f *File) AddVirtual(group uint64, name string, shape []int64, mappings []hdf5.Mapping) uint64 {
	return f.add(group, name, newDataset(shape, hdf5.Storage{Layout: hdf5.Virtual, Mappings: mappings}))
}

// AddChunked returns the address of a new deflated dataset with no chunk written.
func (f *File) AddChunked(group uint64, name string, shape, chunk []int64) uint64 {
	o := newDataset(shape, hdf5.Storage{Layout: hdf5.Chunked, Chunk: chunk, Filters: []hdf5.Filter{{Filter: decode.Filter{ID: 1}, Available: true}}})
	o.chunks = map[int64]hdf5.Chunk{}
	return f.add(group, name, o)
}

// WriteChunk stores one chunk.
func (f *File) WriteChunk(dataset uint64, number int64, data []byte) {
	var stored bytes.Buffer
	deflater, _ := zlib.NewWriterLevel(&stored, zlib.BestSpeed) // nothing here can fail in memory
	_, _ = deflater.Write(data)
	_ = deflater.Close()
	f.objects[dataset].chunks[number] = hdf5.Chunk{Offset: f.store(stored.Bytes()), Size: int64(stored.Len())}
}

// WriteAll stores a whole chunked dataset, given in row-major order.
func (f *File) WriteAll(dataset uint64, data []byte) {
	shape, chunk := f.objects[dataset].Shape, f.objects[dataset].storage.Chunk
	size, _ := hdf5.Product(1, chunk)
	last, corner := len(shape)-1, slices.Clone(shape)
	for number := range hdf5.ChunkCount(shape, chunk) {
		hdf5.ChunkCorner(corner, shape, chunk, number)
		cell := make([]byte, size)
		for row := range size / chunk[last] {
			offset, stride, inside := corner[last], shape[last], true
			for axis, rest := last-1, row; axis >= 0; axis, rest = axis-1, rest/chunk[axis] {
				along := corner[axis] + rest%chunk[axis]
				offset, stride, inside = offset+along*stride, stride*shape[axis], inside && along < shape[axis]
			}
			if inside {
				copy(cell[row*chunk[last]:], data[offset:][:min(chunk[last], shape[last]-corner[last])])
			}
		}
		f.WriteChunk(dataset, number, cell)
	}
}

// Info implements source.File.
func (f *File) Info() *source.Info { return &f.info }

// Read implements source.File.
func (f *File) Read(ctx context.Context, dst []byte, offset int64) error {
	if err := f.call(ctx, "Read"); err != nil {
		return err
	}
	return f.ReadMetadata(ctx, dst, offset)
}

// ReadAtOnce implements source.File, as a cold disk would.
func (f *File) ReadAtOnce([]byte, int64) bool { return false }

// ReadMetadata implements source.File. It is not counted.
func (f *File) ReadMetadata(_ context.Context, dst []byte, offset int64) error {
	err := f.info.CheckRange(offset, int64(len(dst)))
	if err == nil {
		copy(dst, f.content[offset:])
	}
	return err
}

// Check implements source.File.
func (f *File) Check() error { return nil }

// Hold implements source.File.
func (f *File) Hold() (release func()) { return func() {} }
