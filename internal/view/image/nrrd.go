package image

import (
	"context"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// unnameable matches what a NRRD header would take for the end of a line or for a name pattern.
var unnameable = regexp.MustCompile(`[\x00-\x1f]|%\d*d`)

// NRRD is a detached header for the raw file beside it.
var NRRD = view.Format{Suffix: "nhdr", NeedsRawFile: true, Text: true, New: newNRRD}

func newNRRD(_ context.Context, s view.Subject) (view.File, error) {
	const maxRank = 16
	n, err := newNumeric(s.Shape(), s.ElementType(), 1, maxRank)
	if err != nil {
		return view.File{}, err
	}
	rawName, err := s.RawName()
	if err != nil {
		return view.File{}, err
	}
	if unnameable.MatchString(rawName) {
		return view.File{}, fault.Absent("a NRRD header cannot name a file with control characters or %%d in its name")
	}
	header := nrrdHeader(n, rawName)
	open := func(context.Context) (content.Content, error) { return content.Literal(header), nil }
	return view.File{Size: int64(len(header)), Open: open}, nil
}

func nrrdHeader(n numeric, rawName string) []byte {
	header := fmt.Appendf(nil, "NRRD0004\ntype: %s\ndimension: %d\nsizes:", nrrdType(n), len(n.shape))
	for _, length := range slices.Backward(n.shape) { // the fastest axis first
		header = fmt.Appendf(header, " %d", length)
	}
	endian := "little"
	if n.order == binary.BigEndian {
		endian = "big"
	}
	return fmt.Appendf(header, "\nendian: %s\nencoding: raw\ndata file: ./%s\n", endian, rawName)
}

func nrrdType(n numeric) string {
	switch {
	case n.kind == 'i':
		return fmt.Sprintf("int%d", 8*n.size)
	case n.kind == 'u':
		return fmt.Sprintf("uint%d", 8*n.size)
	case n.size == 4:
		return "float"
	}
	return "double"
}
