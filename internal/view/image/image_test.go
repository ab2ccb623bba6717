package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	stdimage "image"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/internal/view/viewtest"
)

func decodePNG(t *testing.T, d table.Dataset) stdimage.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(viewtest.Read(t, viewtest.File(t, PNG, viewtest.Subject(t, d)))))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestAPreviewSpreadsItsValuesFromBlackToWhite(t *testing.T) {
	values := []float64{10, 11, 12, 13, 15, math.NaN(), -1e30, 14.5}
	dataset := viewtest.Numbers(t, viewtest.Float64, values, 2, 4)
	dataset.FillValues = []float64{14.5}
	got := decodePNG(t, dataset).(*stdimage.Paletted)
	if want := []byte{1, 51, 102, 153, 255, 0, 0, 0}; !bytes.Equal(got.Pix, want) || got.Rect.Dx() != 4 {
		t.Errorf("got %v in %v, want %v", got.Pix, got.Rect, want)
	}
}

func TestAColourPreviewHasTheStoredBytes(t *testing.T) {
	pixels := make([]byte, 300*200*4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
	got := decodePNG(t, viewtest.Numbers(t, viewtest.Uint8, pixels, 300, 200, 4)).(*stdimage.NRGBA)
	if !bytes.Equal(got.Pix, pixels) {
		t.Error("the pixels differ")
	}
}

func TestALongArrayIsThinnedAlongBothAxes(t *testing.T) {
	got := decodePNG(t, viewtest.New(t, viewtest.Uint8, []int64{4, 20_000}, content.Zeros(80_000))).Bounds().Size()
	if got != stdimage.Pt(6667, 2) {
		t.Errorf("got %v", got)
	}
}

// tiffPages follows the directories of a file, as the TIFF and BigTIFF specifications describe.
func tiffPages(t *testing.T, file io.ReaderAt) []map[int64]int64 {
	var order binary.ByteOrder = binary.LittleEndian
	number := func(offset, size int64) int64 {
		data := make([]byte, 8)
		if _, err := file.ReadAt(data[:size], offset); err != nil {
			t.Fatal(err)
		}
		if order == binary.BigEndian {
			slices.Reverse(data[:size])
		}
		return int64(binary.LittleEndian.Uint64(data))
	}
	if number(0, 1) == 'M' {
		order = binary.BigEndian
	}
	word, countBytes := int64(4), int64(2)
	if number(2, 2) == 43 {
		word, countBytes = 8, 8
	}
	valueBytes := map[int64]int64{2: word, 3: 2, 4: 4, 16: 8}
	var pages []map[int64]int64
	for at := number(word, word); at != 0; at = number(at, word) {
		fields := map[int64]int64{}
		count := number(at, countBytes)
		at += countBytes
		for range count {
			fields[number(at, 2)] = number(at+4+word, valueBytes[number(at+2, 2)])
			at += 4 + 2*word
		}
		pages = append(pages, fields)
	}
	return pages
}

const widthTag, heightTag, bitsTag, stripTag, stripBytesTag, formatTag, noDataTag = 256, 257, 258, 273, 279, 339, 42113

func TestEachPageOfATIFFPointsAtItsFrame(t *testing.T) {
	for _, bigEndian := range []bool{false, true} {
		element := &dtype.Type{Class: dtype.Integer, Size: 2, Signed: true, BigEndian: bigEndian}
		dataset := viewtest.New(t, element, []int64{2, 1, 3}, content.Bytes("first.second"))
		dataset.FillValues = []float64{-999}
		file := viewtest.Read(t, viewtest.File(t, TIFF, viewtest.Subject(t, dataset)))
		var got []string
		for _, page := range tiffPages(t, bytes.NewReader(file)) {
			noData, _, _ := bytes.Cut(file[page[noDataTag]:], []byte{0})
			frame := file[page[stripTag]:][:page[stripBytesTag]]
			got = append(got, fmt.Sprintf("%dx%d %d %d %s %s", page[heightTag], page[widthTag], page[bitsTag], page[formatTag], bytes.TrimSpace(noData), frame))
		}
		viewtest.WantEqual(t, got, []string{"1x3 16 2 -999 first.", "1x3 16 2 -999 second"})
	}
}

func TestFramesPastFourGiBHaveTheirOffsets(t *testing.T) {
	const frameBytes = 1 << 31
	dataset := viewtest.New(t, viewtest.Uint8, []int64{3, 1 << 15, 1 << 16}, content.Zeros(3*frameBytes))
	opened, err := viewtest.File(t, TIFF, viewtest.Subject(t, dataset)).Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	pages := tiffPages(t, content.Reader(t.Context(), opened))
	if len(pages) != 3 || pages[2][stripTag] != opened.Size()-frameBytes {
		t.Errorf("got %v in %d bytes", pages, opened.Size())
	}
}

func TestANRRDHeaderNamesTheFastestAxisFirst(t *testing.T) {
	dataset := viewtest.Numbers(t, viewtest.Int16, make([]int16, 6), 2, 3)
	got := viewtest.Read(t, viewtest.File(t, NRRD, viewtest.Subject(t, dataset)))
	if want := "NRRD0004\ntype: int16\ndimension: 2\nsizes: 3 2\nendian: little\nencoding: raw\ndata file: ./x\n"; string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNoPictureIsAbsent(t *testing.T) {
	for _, format := range []view.Format{PNG, TIFF, NRRD} {
		viewtest.WantAbsent(t, format, viewtest.Subject(t, viewtest.Strings(t, []string{"a"}, 1, 1)))
		viewtest.WantAbsent(t, format, viewtest.Subject(t, viewtest.Numbers(t, viewtest.Uint8, []uint8{}, 0, 3)))
		viewtest.WantAbsent(t, format, viewtest.Subject(t, viewtest.New(t, viewtest.Uint8, []int64{}, content.Zeros(1))))
	}
}

func TestAnUnreadablePictureIsAFailure(t *testing.T) {
	for _, format := range []view.Format{PNG, TIFF} {
		dataset := viewtest.Numbers(t, viewtest.Uint8, []uint8{1}, 1, 1)
		dataset.Unreadable.Store(true)
		if err := viewtest.Failure(t, viewtest.File(t, format, viewtest.Subject(t, dataset))); !errors.Is(err, viewtest.ErrUnreadable) {
			t.Errorf(".%s gives %v", format.Suffix, err)
		}
	}
}
