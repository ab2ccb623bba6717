package frames

import (
	"context"
	"errors"
	"io"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/dtype"
)

// signatures are the first bytes of the files that datasets hold, by their suffixes.
var signatures = map[string]string{".jpg": "\xff\xd8\xff", ".png": "\x89PNG\r\n\x1a\n"}

const longestSignature = 8

// storedSuffix is that of the file which a frame is, if any. Each frame is asked, since a dataset can mix both kinds.
func storedSuffix(ctx context.Context, frame *array.Array) (string, error) {
	if len(frame.Shape()) > 0 || !canHoldFile(frame.ElementType()) {
		return "", nil
	}
	opened, err := frame.Open(ctx)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	start := make([]byte, longestSignature)
	n, err := opened.ReadAt(ctx, start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	for suffix, signature := range signatures {
		if strings.HasPrefix(string(start[:n]), signature) {
			return suffix, nil
		}
	}
	return "", nil
}

// canHoldFile leaves out strings of variable length, which end at the first zero byte.
func canHoldFile(t *dtype.Type) bool {
	if t.Class == dtype.Sequence {
		return t.Base.Size == 1
	}
	return (t.Class == dtype.Opaque || t.Class == dtype.String) && t.Size > longestSignature
}
