package chunkmap

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/zstd"

	"h5fuse/decode"
	"h5fuse/internal/zarr"
)

// Every worker parses the whole map, so the chunks that it carries must stay a small part of its memory.
const maxBlankBytesPerArray, maxBlankBytesPerMap = 4 << 20, 64 << 20

// keyBytes is about what a reference takes besides its value.
const keyBytes = 32

func inline(chunk []byte) []byte {
	return zarr.Quoted("base64:" + base64.StdEncoding.EncodeToString(chunk))
}

// blankChunk returns a reference that holds an unwritten chunk's values, or nil if there is no room
// for all of them, or no encoder.
func (w *kerchunkWriter) blankChunk(z *zarrArray) []byte {
	room, size := min(maxBlankBytesPerArray, maxBlankBytesPerMap-w.blankBytes)/z.unwritten, z.bytesOf(z.chunk)
	codecs := z.metadata.Filters
	if z.metadata.Compressor != nil {
		codecs = append(slices.Clip(codecs), *z.metadata.Compressor)
	}
	if room < keyBytes || size > maxBlockBytes || len(codecs) == 0 && size > room {
		return nil
	}
	element := make([]byte, z.Type.Size)
	copy(element, z.Fill)
	chunk := bytes.Repeat(element, int(size)/len(element))
	for _, stage := range codecs {
		if chunk = encode(stage, chunk); chunk == nil {
			return nil
		}
	}
	reference := inline(chunk)
	each := int64(len(reference)) + keyBytes
	if each > room {
		return nil
	}
	w.blankBytes += z.unwritten * each
	return reference
}

// encode returns nil for a codec that h5fuse only decodes.
func encode(c zarr.Codec, data []byte) []byte {
	switch c.ID {
	case "zlib":
		var packed bytes.Buffer
		writer := zlib.NewWriter(&packed)
		_, _ = writer.Write(data) // a buffer takes everything
		_ = writer.Close()
		return packed.Bytes()
	case "zstd":
		// Only a single segment states its size however small it is, which numcodecs wants.
		encoder, _ := zstd.NewWriter(nil, zstd.WithSingleSegment(true), zstd.WithEncoderConcurrency(1)) // the options are valid
		return encoder.EncodeAll(data, nil)
	case "shuffle":
		width := int(c.ElementSize)
		shuffled, count := make([]byte, len(data)), len(data)/width
		for i := range count {
			for j := range width {
				shuffled[j*count+i] = data[i*width+j]
			}
		}
		return shuffled
	case "fletcher32":
		return binary.LittleEndian.AppendUint32(data, decode.Fletcher32(data))
	}
	return nil
}
