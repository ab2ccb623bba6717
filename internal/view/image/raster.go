package image

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
)

const (
	rgb  = 3
	rgba = 4
)

// raster says where the pixels of one picture lie in an array.
type raster struct {
	numeric
	height, width, channels int64
	// isPlanar is true if the channels are the first axis, and not the last.
	isPlanar bool
}

func isChannelCount(length int64) bool { return length == 1 || length == rgb || length == rgba }

// rasterOf prefers the last axis for the channels. A map has no colours: its third axis is time or height.
func rasterOf(p picture) (raster, error) {
	n, err := newNumeric(p.shape(), p.dataset.ElementType(), 0, anyRank, "f2")
	if err != nil {
		return raster{}, err
	}
	shape := n.shape
	switch {
	case len(shape) == 2:
		return raster{n, shape[0], shape[1], 1, false}, nil
	case len(shape) == 3 && isChannelCount(shape[2]) && !p.isMap:
		return raster{n, shape[0], shape[1], shape[2], false}, nil
	case len(shape) == 3 && isChannelCount(shape[0]) && (shape[0] == 1 || !p.isMap):
		return raster{n, shape[1], shape[2], shape[0], true}, nil
	}
	return raster{}, fault.Absent("a picture has two axes, and perhaps a first or last one of 3 or 4 colours, but the shape is %s%s",
		dtype.Tuple(shape), pickFrame(shape, 2, "png"))
}

// pickFrame is advice for a shape that has more axes than a format takes.
func pickFrame(shape []int64, axes int, suffix string) string {
	if len(shape) <= axes {
		return ""
	}
	return fmt.Sprintf("; pick a frame, as in [0%s].%s", strings.Repeat(",0", len(shape)-axes-1), suffix)
}

func (r raster) transposed() raster {
	r.height, r.width = r.width, r.height
	return r
}

// rowReader reads the rows of a raster. It is for one goroutine.
type rowReader struct {
	raster
	raw    content.Section
	stored []byte
	values []float64
}

func (r raster) rows(raw content.Section) *rowReader {
	return &rowReader{r, raw, make([]byte, r.width*r.channels*r.size), make([]float64, r.width*r.channels)}
}

// read returns the channels of each pixel side by side. The next call overwrites them.
func (r *rowReader) read(ctx context.Context, y int64) ([]float64, error) {
	if !r.isPlanar {
		err := content.ReadFull(ctx, r.raw, r.stored, y*int64(len(r.stored)))
		r.decode(r.values, 1, r.stored)
		return r.values, err
	}
	line := r.stored[:r.width*r.size]
	for channel := range r.channels {
		if err := content.ReadFull(ctx, r.raw, line, (channel*r.height+y)*int64(len(line))); err != nil {
			return nil, err
		}
		r.decode(r.values[channel:], int(r.channels), line)
	}
	return r.values, nil
}

func (r *rowReader) decode(values []float64, step int, stored []byte) {
	i := 0
	for element := range slices.Chunk(stored, int(r.size)) {
		values[i] = r.value(element)
		i += step
	}
}
