package decode

import (
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

var zstdCodec = codec{name: "zstd", undo: undoZstd, overhead: compressorOverhead, compresses: true}

// zstdSizeLimit lifts the library's limits, which would refuse large chunks.
// The output buffer is the window, so no claim of a frame is ever allocated.
const zstdSizeLimit = 1 << 41

func undoZstd(w *Worker, _ []uint32, dst, src []byte) (int, error) {
	if w.zstd == nil {
		decoder, err := zstd.NewReader(nil,
			zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderLowmem(false),
			zstd.WithDecodeAllCapLimit(true),
			zstd.WithDecoderMaxWindow(zstdSizeLimit),
			zstd.WithDecoderMaxMemory(zstdSizeLimit))
		if err != nil {
			return 0, err
		}
		w.zstd = decoder
	}
	out, err := w.zstd.DecodeAll(src, dst[:0:len(dst)])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded), len(out) > len(dst):
		return 0, tooLong(len(dst))
	case err != nil:
		return 0, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	// DecodeAll appends, so it is free to move the result.
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), nil
}
