package image

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/geo"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// bandBytes of a picture are transposed at a time.
const bandBytes = 4 << 20

// picture is an array the way up that it is shown.
type picture struct {
	dataset table.Dataset
	isMap   bool
	// isTransposed says that the dataset's last two axes are still to be swapped.
	isTransposed bool
	grid         *geo.Grid
	engine       *mapper.Engine
}

// pictureOf a map has north at the top. Any other is as it is stored.
func pictureOf(ctx context.Context, s view.Subject) (picture, error) {
	m, err := s.Map(ctx)
	if m == nil || err != nil {
		return picture{dataset: s.Dataset, engine: s.Engine}, err
	}
	return picture{tabulate.Dataset(m.Array), true, m.IsTransposed, m.Grid, s.Engine}, nil
}

func (p picture) shape() []int64 {
	shape := slices.Clone(p.dataset.Shape())
	if p.isTransposed {
		slices.Reverse(shape[len(shape)-2:])
	}
	return shape
}

// open gives the pixels row by row.
func (p picture) open(ctx context.Context) (content.Content, error) {
	if !p.isTransposed {
		return p.dataset.Open(ctx)
	}
	shape := p.shape()
	height, width := shape[len(shape)-2], shape[len(shape)-1]
	rowBytes := width * int64(p.dataset.ElementType().Size)
	bandRows := min(height, max(1, bandBytes/rowBytes))
	bandsPerFrame := (height + bandRows - 1) / bandRows
	return p.engine.Compute(ctx, mapper.Blocks{
		Count:        p.dataset.Count() / (height * width) * bandsPerFrame,
		Start:        func(band int64) int64 { return (band/bandsPerFrame*height + band%bandsPerFrame*bandRows) * rowBytes },
		WorkingBytes: bandRows * rowBytes,
		Render: func(ctx context.Context, band int64, dst []byte) error {
			return p.transpose(ctx, dst, band/bandsPerFrame, band%bandsPerFrame*bandRows, int64(len(dst))/rowBytes)
		},
	})
}

// transpose fills in some rows of one frame, which are columns of the dataset.
func (p picture) transpose(ctx context.Context, dst []byte, frame, firstRow, rows int64) error {
	index := []string{":", fmt.Sprintf("%d:%d", firstRow, firstRow+rows)}
	if len(p.dataset.Shape()) == 3 {
		index = slices.Insert(index, 0, fmt.Sprint(frame))
	}
	columns, err := p.dataset.Sliced(strings.Join(index, ","))
	if err != nil {
		return err
	}
	opened, err := columns.Open(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	stored := make([]byte, len(dst))
	if err := content.ReadFull(ctx, opened, stored, 0); err != nil {
		return err
	}
	size := int64(p.dataset.ElementType().Size)
	width := int64(len(dst)) / size / rows
	for x := range width {
		for y := range rows {
			copy(dst[(y*width+x)*size:][:size], stored[(x*rows+y)*size:])
		}
	}
	return nil
}
