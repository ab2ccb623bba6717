package chunkindex

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"

	"h5fuse/internal/hdf5/format"
)

// dataset is what testdata/write.py says that it wrote.
type dataset struct {
	Kind, Path                string
	AddressBytes, LengthBytes int
	Header                    uint64
	Shape, MaxShape, Chunk    []int64
	Written                   [][]int64
}

type readFunc = func(dst []byte, address uint64) error

func write(t testing.TB, set string) (datasets []dataset) {
	t.Helper()
	python := exec.Command(cmp.Or(os.Getenv("H5FUSE_PYTHON"), "/usr/bin/python3"), "testdata/write.py", t.TempDir(), set)
	python.Stderr = os.Stderr
	output, err := python.Output()
	if err == nil {
		err = json.Unmarshal(output, &datasets)
	}
	if err != nil || len(datasets) == 0 {
		t.Fatalf("writing the %s datasets: %v", set, err)
	}
	return datasets
}

func (d dataset) open(t testing.TB) readFunc {
	file, err := os.Open(d.Path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return from(file)
}

func (d dataset) image(t testing.TB) []byte {
	image, err := os.ReadFile(d.Path)
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func from(source io.ReaderAt) readFunc {
	return func(dst []byte, address uint64) error {
		_, err := source.ReadAt(dst, int64(address))
		return err
	}
}

func inMemory(image []byte) readFunc { return from(bytes.NewReader(image)) }

func (d dataset) list(read readFunc) (positions [][]int64, err error) {
	err = Written(File{read, d.AddressBytes, d.LengthBytes}, d.Header, d.Shape, d.MaxShape, d.Chunk, func(position []int64) {
		positions = append(positions, slices.Clone(position))
	})
	slices.SortFunc(positions, slices.Compare)
	return positions, err
}

func (d dataset) isWritten(positions [][]int64) bool {
	return slices.EqualFunc(positions, d.Written, slices.Equal)
}

func (d dataset) check(t *testing.T, read readFunc) {
	t.Helper()
	if got, err := d.list(read); err != nil || !d.isWritten(got) {
		t.Errorf("%s in %s, shape %v of %v in chunks %v: got %d chunks, %v; want the %d written",
			d.Kind, d.Path, d.Shape, d.MaxShape, d.Chunk, len(got), err, len(d.Written))
	}
}

func sealed(structure []byte) []byte {
	return binary.LittleEndian.AppendUint32(structure, format.Checksum(structure))
}

// resealing mends the checksums of signed structures, so that damage reaches the checks behind them.
func resealing(read readFunc) readFunc {
	signatures := []string{"OHDR", "OCHK", "FAHD", "FADB", "EAHD", "EAIB", "EASB", "EADB", "BTHD", "BTIN", "BTLF"}
	return func(dst []byte, address uint64) error {
		err := read(dst, address)
		if len(dst) >= format.PrefixBytes+format.ChecksumBytes && slices.Contains(signatures, string(dst[:4])) {
			sealed(dst[:len(dst)-format.ChecksumBytes])
		}
		return err
	}
}
