package catalog

import (
	"context"
	"iter"
	"slices"

	"h5fuse/internal/hdf5"
	"h5fuse/mapper"
)

// Storage is shared, and must not be changed.
func (d *Dataset) Storage(ctx context.Context) (*hdf5.Storage, error) {
	if held := d.heldStorage.Load(); held != nil {
		return held, nil
	}
	return d.group.catalog.files.Storage(ctx, d.ref)
}

// ExpectStorage gets that of many datasets of one local file in few calls. A server is asked side by side instead.
func ExpectStorage(ctx context.Context, datasets []*Dataset) {
	if len(datasets) < 2 || datasets[0].ref.File.Info().Remote || datasets[0].ref.File.Info().Writer != nil {
		return
	}
	first := datasets[0]
	var addrs []uint64
	for _, d := range datasets {
		if d.ref.File == first.ref.File {
			addrs = append(addrs, d.ref.Addr)
		}
	}
	for batch := range slices.Chunk(addrs, PageNames) {
		first.group.catalog.files.ExpectStorage(ctx, first.ref.File, batch)
	}
}

// SizedStorage also counts the bytes that the dataset takes in its file.
func (d *Dataset) SizedStorage(ctx context.Context) (hdf5.SizedStorage, error) {
	storage, err := d.Storage(ctx)
	if err != nil {
		return hdf5.SizedStorage{}, err
	}
	size, err := d.group.catalog.files.StoredSize(ctx, d.ref)
	return hdf5.SizedStorage{Storage: storage, Bytes: size}, err
}

// SizedStorages has those of the datasets that one call to a helper can cover. The others, and any
// error, are left for SizedStorage.
func SizedStorages(ctx context.Context, datasets []*Dataset) map[*Dataset]hdf5.SizedStorage {
	var together []*Dataset
	var addrs []uint64
	for _, d := range datasets {
		if d.ref.File == datasets[0].ref.File {
			together = append(together, d)
			addrs = append(addrs, d.ref.Addr)
		}
	}
	if len(together) < 2 {
		return nil
	}
	first := together[0]
	batch, _ := first.group.catalog.files.BatchStorage(ctx, first.ref.File, addrs, true)
	found := map[*Dataset]hdf5.SizedStorage{}
	for _, d := range together {
		if storage, ok := batch[d.ref.Addr]; ok {
			found[d] = storage
		}
	}
	return found
}

// Route explains how the dataset would be read.
func (d *Dataset) Route(storage *hdf5.Storage) mapper.Route {
	return d.group.catalog.engine.Route(&d.object, storage)
}

// Placements yields the written chunks of a chunked dataset in row-major order.
func (d *Dataset) Placements(ctx context.Context, storage *hdf5.Storage) iter.Seq2[mapper.Placement, error] {
	return d.group.catalog.engine.Placements(ctx, d.ref, &d.object, storage)
}

// HoldChunks has a small dataset remember where its chunks lie, so that reading it will need no helper however
// long that is put off. An error is left for a reader to meet.
func (d *Dataset) HoldChunks(ctx context.Context) {
	if info := d.ref.File.Info(); d.object.Offset > 0 || info.Remote || info.Writer != nil {
		return
	}
	if storage, err := d.Storage(ctx); err == nil && storage.Located != nil {
		d.heldStorage.Store(storage)
	}
}

// VirtualSources says where each source of a virtual dataset was found.
func (d *Dataset) VirtualSources(ctx context.Context) ([]hdf5.SourceStatus, error) {
	return d.group.catalog.files.Sources(d.ref).All(ctx)
}

// Check decodes all that is stored of the dataset. See mapper.Engine.Check.
func (d *Dataset) Check(ctx context.Context, progress func(share float64), found func(mapper.Finding)) {
	d.group.catalog.engine.Check(ctx, d.ref, &d.object, progress, found)
}
