package remote

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"

	"h5fuse/internal/source"
)

const (
	// Metadata comes in small pieces that lie together, so it is fetched a block at a time.
	blockBytes     = 128 << 10
	keptBlockBytes = 32 << 20
	// A paged file has its metadata in pages of its own, which are the blocks unless they are larger than this.
	maxPageBytes = 16 << 20
	// A walk through the metadata has up to this much fetched before it.
	maxBytesAhead = 4 << 20
)

type blockKey struct {
	file        *file
	size, index int64
}

// file is one version of a remote file.
type file struct {
	client    *Client
	name      string // relative to the prefix
	stale     atomic.Bool
	lastBlock atomic.Int64
	listing   atomic.Uint64 // the digest of what a listing said of it, or 0
	info      source.Info
	version   version
	blockSize int64
}

// identify learns a file's size and version from a request for its first block.
func (c *Client) identify(ctx context.Context, name string) (*file, error) {
	f, first := &file{client: c, name: name}, make([]byte, blockBytes)
	found, err := c.fetch(ctx, f.serviceName(), first, 0, nil)
	if err != nil {
		return nil, err
	}
	f.version, f.info, f.blockSize = found, c.describe(f.serviceName(), 0o644, found.size, found.modified).Opened(name), blockBytes
	if first = first[:min(blockBytes, found.size)]; found.size < blockBytes/2 {
		first = bytes.Clone(first)
	}
	if page := source.PageBytes(first); page > blockBytes && page <= maxPageBytes {
		f.blockSize = page
	}
	_, err = c.blocks.Get(ctx, blockKey{f, blockBytes, 0}, func(context.Context) ([]byte, error) { return first, nil })
	return f, err
}

// serviceName is empty for the file that the user named, whose URL may be signed letter by letter.
func (f *file) serviceName() string {
	if f.name == f.client.rootName {
		return ""
	}
	return f.name
}

func (f *file) Info() *source.Info { return &f.info }

func (f *file) Hold() (release func()) { return func() {} }

func (f *file) Check() error {
	if f.stale.Load() {
		return source.ErrStale
	}
	return nil
}

// Read fetches just the range, unless it came with the metadata, as a small dataset often does.
func (f *file) Read(ctx context.Context, dst []byte, offset int64) error {
	if err := f.info.CheckRange(offset, int64(len(dst))); err != nil || len(dst) == 0 {
		return err
	}
	size := f.blockSizeFor(offset + int64(len(dst)))
	for index := offset / size; index*size < offset+int64(len(dst)); index++ {
		if !f.client.blocks.Expects(blockKey{f, size, index}) {
			return f.fetch(ctx, dst, offset)
		}
	}
	return f.readBlocks(ctx, dst, offset)
}

// blockSizeFor spares a whole page to those who need no more than the first request has brought.
func (f *file) blockSizeFor(end int64) int64 {
	if end <= blockBytes {
		return blockBytes
	}
	return f.blockSize
}

func (f *file) ReadAtOnce([]byte, int64) bool { return false }

func (f *file) ReadMetadata(ctx context.Context, dst []byte, offset int64) error {
	if int64(len(dst)) > f.blockSize {
		return f.Read(ctx, dst, offset)
	} else if err := f.info.CheckRange(offset, int64(len(dst))); err != nil {
		return err
	}
	f.readAhead(offset / f.blockSize)
	return f.readBlocks(ctx, dst, offset)
}

// RestOfBlock is how many bytes ReadMetadata gives from an offset for the requests that one byte takes.
func (f *file) RestOfBlock(offset int64) int64 {
	size := f.blockSizeFor(offset + 1)
	return min(size-offset%size, f.info.Size-offset)
}

func (f *file) readBlocks(ctx context.Context, dst []byte, offset int64) error {
	for size := f.blockSizeFor(offset + int64(len(dst))); len(dst) > 0; {
		data, err := f.block(ctx, size, offset/size)
		if err != nil {
			return err
		}
		n := copy(dst, data[offset%size:])
		dst, offset = dst[n:], offset+int64(n)
	}
	return nil
}

// readAhead fetches nearly as many blocks after one as have been read in a row before it. The index
// of many small chunks, and the headers of many small datasets, run through the whole file.
func (f *file) readAhead(index int64) {
	if f.lastBlock.Swap(index) == index {
		return
	}
	behind := int64(0)
	for behind <= maxBytesAhead/f.blockSize && f.client.blocks.Expects(blockKey{f, f.blockSize, index - behind - 1}) {
		behind++
	}
	for next := index + 1; next < index+behind && next*f.blockSize < f.info.Size; next++ {
		if !f.client.blocks.Expects(blockKey{f, f.blockSize, next}) {
			f.client.tasks.Go(func(ctx context.Context) { _, _ = f.block(ctx, f.blockSize, next) }) // an error is met again by whoever needs the block
		}
	}
}

func (f *file) block(ctx context.Context, size, index int64) ([]byte, error) {
	return f.client.blocks.Get(ctx, blockKey{f, size, index}, func(ctx context.Context) ([]byte, error) {
		data := make([]byte, min(size, f.info.Size-index*size))
		return data, f.fetch(ctx, data, index*size)
	})
}

func (f *file) fetch(ctx context.Context, dst []byte, offset int64) error {
	if err := f.Check(); err != nil {
		return err
	}
	_, err := f.client.fetch(ctx, f.serviceName(), dst, offset, &f.version)
	if errors.Is(err, source.ErrStale) {
		f.stale.Store(true)
	}
	return err
}
