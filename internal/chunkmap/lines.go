package chunkmap

import (
	"context"
	"encoding/json"
	"io"

	"h5fuse/internal/array"
	"h5fuse/internal/describe"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/tree"
)

type datasetLine struct {
	Kind    string            `json:"kind"`
	Path    string            `json:"path"`
	URL     string            `json:"url"`
	Shape   []int64           `json:"shape"`
	Dtype   *dtype.Type       `json:"dtype"`
	Layout  hdf5.Layout       `json:"layout"`
	Chunks  []int64           `json:"chunks"`
	Filters []describe.Filter `json:"filters"`
	Fill    []byte            `json:"fill,omitempty"`
	Data    []byte            `json:"data,omitempty"`
}

type chunkLine struct {
	Kind       string  `json:"kind"`
	Path       string  `json:"path"`
	Coords     []int64 `json:"coords"`
	Offset     int64   `json:"offset"`
	Size       int64   `json:"size"`
	FilterMask uint32  `json:"filter_mask"`
}

type lineWriter struct {
	*Options
	encoder *json.Encoder
}

// WriteLines writes JSON Lines: one for each dataset, and then one for each of its written chunks.
func WriteLines(ctx context.Context, out io.Writer, options Options) error {
	w := lineWriter{&options, json.NewEncoder(out)}
	w.encoder.SetEscapeHTML(false)
	return options.walk(ctx, w, options.Path, options.Node)
}

func (lineWriter) group(context.Context, string, tree.Dir, []tree.Entry) error { return nil }

func (w lineWriter) dataset(ctx context.Context, path string, d *array.Array) error {
	a, err := w.mappableOf(ctx, d)
	if err == nil {
		// A chunk that is not listed means fill, so the index must be whole before any of it is written.
		_, err = a.survey()
	}
	if err != nil {
		w.leftOut(path, err)
		return nil
	}
	if err := w.encoder.Encode(datasetLine{"dataset", path, a.url, a.shape, a.Type, a.Layout, a.chunk, describe.FiltersOf(a.Storage), a.Fill, a.Compact}); err != nil {
		return err
	}
	for chunk, err := range a.written {
		if err == nil {
			err = w.encoder.Encode(chunkLine{"chunk", path, chunk.Corner, chunk.Offset, chunk.Size, chunk.Mask})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// survey is what a pass over an array's chunks tells.
type survey struct {
	unwritten  int64  // chunks
	mask       uint32 // of the first
	mixedMasks bool
}

func (a *mappable) survey() (s survey, _ error) {
	missing := hdf5.ChunkCount(a.shape, a.chunk)
	first := true
	for chunk, err := range a.written {
		if err != nil {
			return s, err
		} else if first {
			s.mask, first = chunk.Mask, false
		}
		missing, s.mixedMasks = missing-1, s.mixedMasks || chunk.Mask != s.mask
	}
	if a.Layout != hdf5.Compact {
		s.unwritten = missing
	}
	return s, nil
}
