package chunkmap

import (
	"encoding/json"
	"errors"
	"fmt"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/zarr"
)

var compressors = map[int]string{1: "zlib", 307: "bz2", bloscID: "blosc", 32015: "zstd"}

const (
	shuffleID    = 2
	fletcher32ID = 3
	bloscID      = 32001

	bitGroomID, granularBitRoundID = 32022, 32023

	bloscCompressorParam, bloscSnappy = 6, 3
)

// zarray leaves FillValue to the caller.
func (a *mappable) zarray(found survey) (*zarr.Array, error) {
	if found.mixedMasks {
		return nil, unmappable{errors.New("some of its chunks skip filters that others pass")}
	}
	z, err := zarr.NewArray(a.shape, a.chunk, a.Type)
	if err != nil {
		return nil, unmappable{err}
	}
	size, compressed := a.bytesOf(a.chunk), false
	for i, filter := range a.Filters {
		switch name, compresses := compressors[filter.ID]; {
		case found.mask&(1<<i) != 0:
		case filter.ID == bitGroomID || filter.ID == granularBitRoundID: // nothing to undo
		case filter.ID == bloscID && len(filter.Params) > bloscCompressorParam && filter.Params[bloscCompressorParam] == bloscSnappy:
			return nil, unmappable{errors.New("it uses Snappy, which Zarr's Blosc is built without")}
		case compresses:
			z.Filters, compressed = append(z.Filters, zarr.Codec{ID: name}), true
		case filter.ID == fletcher32ID:
			z.Filters, size = append(z.Filters, zarr.Codec{ID: "fletcher32"}), size+4
		case filter.ID != shuffleID:
			return nil, unmappable{fmt.Errorf("Zarr has no codec for filter %d (%s)", filter.ID, filter.Title())} //nolint:staticcheck // a proper name
		case len(filter.Params) != 1 || filter.Params[0] == 0 || compressed && filter.Params[0] > 1 || size%int64(filter.Params[0]) != 0:
			return nil, unmappable{errors.New("its shuffle leaves a tail, which Zarr's cannot")}
		default:
			z.Filters = append(z.Filters, zarr.Codec{ID: "shuffle", ElementSize: filter.Params[0]})
		}
	}
	if last := len(z.Filters) - 1; last >= 0 && z.Filters[last].ID != "shuffle" && z.Filters[last].ID != "fletcher32" {
		z.Filters, z.Compressor = append([]zarr.Codec(nil), z.Filters[:last]...), &z.Filters[last]
	}
	return z, nil
}

// zarrFill is what unwritten storage reads as, in Zarr's spelling.
func zarrFill(t *dtype.Type, storage *hdf5.Storage) (json.RawMessage, error) {
	element, _ := t.Element()
	zeros := storage.ZeroFill()
	fill := make([]byte, element.Size)
	copy(fill, storage.Fill)
	switch kind := element.Code()[1]; {
	case element != t && !zeros:
		return nil, unmappable{errors.New("a Zarr fill value cannot be an array")}
	case kind == 'S' || kind == 'V':
		return json.Marshal(fill)
	case zeros:
		return json.RawMessage(map[byte]string{'b': "false", 'c': "[0.0,0.0]", 'f': "0.0", 'i': "0", 'u': "0"}[kind]), nil
	case kind == 'c':
		var parts struct{ R, I json.RawMessage }
		if err := json.Unmarshal(storage.FillJSON, &parts); err != nil {
			return nil, err
		}
		return json.Marshal([]json.RawMessage{parts.R, parts.I})
	}
	return storage.FillJSON, nil
}
