package layout

import (
	"bytes"
	"cmp"
	"context"
	"hash/maphash"

	"h5fuse/cache"
)

var contentSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// keepsContent is true in a followed file. Each of its versions has cache entries of its own, since
// nothing but a chunk's stored bytes tells whether the writer has been at it. Those bytes find what an
// earlier version has decoded.
func (c *Chunked) keepsContent() bool {
	return c.ref.File.Info().IsFollowed() && len(c.storage.Filters) > 0 && c.size <= c.env.CacheBytes/4
}

func (c *Chunked) contentKey(j *job, stored []byte) cache.Key {
	var how maphash.Hash
	how.SetSeed(contentSeeds[0])
	maphash.WriteComparable(&how, [3]int64{c.size, c.neededBytes(j.number), int64(c.mask(j.number, j.Chunk))})
	for _, filter := range c.storage.Filters {
		maphash.WriteComparable(&how, [2]int{filter.ID, len(filter.Params)})
		for _, param := range filter.Params {
			maphash.WriteComparable(&how, param)
		}
	}
	return cache.Key{File: maphash.Bytes(contentSeeds[0], stored), Object: maphash.Bytes(contentSeeds[1], stored), Variant: decodedContent, Index: int64(how.Sum64())}
}

// unlessDecodedBefore takes the work of filling the job's dst from its stored bytes.
func (c *Chunked) unlessDecodedBefore(j *job, stored []byte, decode func() error) error {
	if !c.keepsContent() {
		c.env.Decoded.Add(1)
		return decode()
	}
	unfinished := c.endsPastRows(j.number)
	entry, err := c.env.Cache.Obtain(c.contentKey(j, stored), int(c.size), cache.Traits{Fleeting: unfinished && c.ref.File.Info().IsBusy()})
	if err != nil {
		return err
	}
	defer entry.Release(int(c.size))
	if entry.Has(1) {
		copy(j.dst, entry.Bytes())
		return nil
	}
	c.env.Decoded.Add(1)
	if err = decode(); err == nil && entry.Claim(1) != 0 {
		copy(entry.Bytes(), j.dst)
		entry.Finish(1, nil)
	}
	return err
}

// decodeContentInHelper makes sure that the helper, which reads the chunk for itself, had the same bytes.
func (c *Chunked) decodeContentInHelper(ctx context.Context, j *job) error {
	stored := make([]byte, j.Size)
	if err := c.ref.File.Read(ctx, stored, j.Offset); err != nil {
		return err
	}
	return c.unlessDecodedBefore(j, stored, func() error {
		if err := c.env.Metadata.ReadChunk(ctx, c.ref, j.number, j.dst); err != nil || c.ref.File.Info().Writer.Latest().Revision == c.ref.File.Info().Revision {
			return err
		}
		after := make([]byte, j.Size)
		moved, err := c.relocate(ctx, []job{*j})
		if err = cmp.Or(err, c.ref.File.Read(ctx, after, j.Offset)); err == nil && (moved || !bytes.Equal(after, stored)) {
			return errMoved
		}
		return err
	})
}
