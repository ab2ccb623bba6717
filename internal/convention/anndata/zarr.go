package anndata

import (
	"context"
	"encoding/binary"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

const (
	runeBytes = 4
	// A record of more than maxRecordBytes is no list of genes, and is left as it is.
	maxRecordBytes = 1 << 20
)

// inZarr follows AnnData's own writer for the two kinds of element that Zarr has no type for: None becomes
// a boolean, and the strings of a record array, such as those of rank_genes_groups, get a fixed width.
func inZarr(ctx context.Context, a *array.Array) (*array.Array, error) {
	if a.Shape() != nil && (a.IsFlat() || a.ElementType().Class != dtype.Compound) {
		return nil, nil
	}
	attributes, err := attribute.Load(ctx, a, attribute.Small)
	if err != nil {
		return nil, err
	}
	result := array.Computation{Name: a.Name(), Shape: a.Shape(), Inputs: []*array.Array{a}, KeepsAttributes: true}
	switch encoding := attributes.Text("encoding-type"); {
	case encoding == "null" && a.Shape() == nil:
		result.Shape, result.Type, result.Recipe = []int64{}, &dtype.Type{Class: dtype.Bool, Size: 1}, none{}
	case encoding == "rec-array" && len(a.Shape()) == 1:
		result.Type, err = fixedRecord(ctx, a)
		result.Recipe = records{result.Type}
	}
	if result.Type == nil {
		return nil, err
	}
	return array.Compute(result), nil
}

// none is the recipe for one byte, which nobody reads.
type none struct{}

func (none) String() string { return "none" }

func (none) Open(_ context.Context, engine *mapper.Engine, _ []*array.Array, _ []mapper.Range) (*mapper.Dataset, error) {
	return engine.Repeat(nil, 1), nil
}

// fixedRecord is nil unless each member is a string or a single value.
func fixedRecord(ctx context.Context, a *array.Array) (*dtype.Type, error) {
	record := &dtype.Type{Class: dtype.Compound}
	for _, member := range a.ElementType().Members {
		column := a.Member([]string{member.Name})
		t := column.ElementType()
		if t.Class == dtype.VarString {
			offsets, longest, err := column.OpenOffsets(ctx)
			if err != nil {
				return nil, err
			}
			_ = offsets.Close() // nothing was written
			t = &dtype.Type{Class: dtype.String, UTF32: true, Size: runeBytes * int(max(1, longest))}
		}
		if !t.Flat() || t.Structured() || t.Class == dtype.Array || record.Size+t.Size > maxRecordBytes {
			return nil, nil
		}
		record.Members = append(record.Members, dtype.Member{Name: member.Name, Offset: record.Size, Type: t})
		record.Size += t.Size
	}
	return record, nil
}

// records is the recipe for a record array in the type that fixedRecord has given.
type records struct{ fixed *dtype.Type }

func (records) String() string { return "fixed strings" }

func (r records) Open(_ context.Context, engine *mapper.Engine, inputs []*array.Array, ranges []mapper.Range) (*mapper.Dataset, error) {
	stored, size := inputs[0], int64(r.fixed.Size)
	perBlock := maxRecordBytes / size
	blocks := mapper.Blocks{
		Count:        (stored.Count() + perBlock - 1) / perBlock,
		Start:        func(block int64) int64 { return min(block*perBlock, stored.Count()) * size },
		WorkingBytes: maxRecordBytes,
		Render: func(ctx context.Context, block int64, dst []byte) error {
			return r.render(ctx, dst, stored.Box(mapper.Range{Start: block * perBlock, Step: 1, Count: int64(len(dst)) / size}))
		},
	}
	return engine.Derive(blocks, 0).Select(stored.Shape(), ranges, size), nil
}

func (r records) render(ctx context.Context, dst []byte, rows *array.Array) error {
	clear(dst)
	for _, member := range r.fixed.Members {
		values, err := valuesOf(ctx, rows.Member([]string{member.Name}))
		if err != nil {
			return err
		}
		for row, value := range values {
			copy(dst[row*r.fixed.Size+member.Offset:][:member.Type.Size], value)
		}
	}
	return nil
}

// valuesOf gives each element of a column, with strings in UTF-32.
func valuesOf(ctx context.Context, column *array.Array) ([][]byte, error) {
	data, err := column.ReadAll(ctx)
	if err != nil {
		return nil, err
	}
	values := make([][]byte, column.Count())
	if size := column.ElementType().Size; column.IsFlat() {
		for i := range values {
			values[i] = data[i*size:][:size]
		}
		return values, nil
	}
	offsets, _, err := column.OpenOffsets(ctx)
	if err != nil {
		return nil, err
	}
	defer offsets.Close()
	starts := make([]int64, len(values)+1)
	if err := binary.Read(content.Reader(ctx, offsets), binary.LittleEndian, starts); err != nil {
		return nil, err
	}
	for i := range values {
		for _, character := range string(data[starts[i] : starts[i+1]-1]) { // without its newline
			values[i] = binary.LittleEndian.AppendUint32(values[i], uint32(character))
		}
	}
	return values, nil
}
