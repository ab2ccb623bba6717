package frames

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

const leastDigits = 6

// folder has the frames in one format.
type folder struct {
	stack
	format *view.Format
}

// digits is the same for all frames, so that their names sort in order.
func (f folder) digits() int {
	return max(leastDigits, len(strconv.FormatInt(f.array.Length()-1, 10)))
}

// Lookup also takes the shorter number that a frame had before its dataset grew.
func (f folder) Lookup(ctx context.Context, name string) (view.Entry, error) {
	number, _, _ := strings.Cut(name, ".")
	index, err := strconv.ParseUint(number, 10, 63)
	if err != nil {
		return view.Entry{}, fault.ErrAbsent
	}
	if int64(index) >= f.array.Length() {
		return view.Entry{}, fault.Absent("there are %d frames, numbered from 0", f.array.Length())
	}
	if len(number) < leastDigits || len(number) > f.digits() {
		return view.Entry{}, fault.Absent("a frame's number has %d digits, as in %0*d", f.digits(), f.digits(), index)
	}
	entry, err := f.entry(ctx, int64(index), len(number))
	if err == nil && entry.Name != name {
		return view.Entry{}, fault.Absent("that frame is named %s", entry.Name)
	}
	return entry, err
}

func (f folder) List(context.Context) (view.Listing, error) {
	entry := func(ctx context.Context, i int) (view.Entry, error) { return f.entry(ctx, int64(i), f.digits()) }
	return view.Listing{Count: int(f.array.Length()), Entry: entry, IsSorted: true}, nil
}

func (f folder) entry(ctx context.Context, index int64, digits int) (view.Entry, error) {
	frame, err := frameOf(f.array, index)
	if err != nil {
		return view.Entry{}, err
	}
	suffix, err := f.suffixOf(ctx, frame)
	if err != nil {
		return view.Entry{}, err
	}
	file, err := f.format.Of(ctx, f.env.Subject(frame))
	if err != nil {
		return view.Entry{}, fault.Required(err)
	}
	open := file.Open
	file.Serve = func(ctx context.Context) (content.Content, error) {
		f.noteOpening(ctx, index)
		return open(ctx)
	}
	return view.Entry{
		Name:    fmt.Sprintf("%0*d%s", digits, index, suffix),
		Shows:   frame,
		File:    file,
		IsText:  f.format == &raw && !frame.ElementType().Served().Flat(),
		Version: f.env.Arrays.Current(frame.Key()),
	}, nil
}

func (f folder) suffixOf(ctx context.Context, frame *array.Array) (string, error) {
	if f.format != &raw {
		return "." + f.format.Suffix, nil
	}
	suffix, err := storedSuffix(ctx, frame)
	if err == nil || fault.IsTransient(err) {
		return suffix, err
	}
	// A damaged frame is named like the first, so that a pattern still finds it, and opening it tells why.
	first, err := frameOf(f.array, 0)
	if err != nil {
		return "", err
	}
	return storedSuffix(ctx, first)
}
