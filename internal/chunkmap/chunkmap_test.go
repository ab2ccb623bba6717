package chunkmap

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/tree/treetest"
)

// mapped is what a writer has made of a path.
type mapped struct {
	text           []byte
	warned, failed []string
}

func mapOf(t *testing.T, write func(context.Context, io.Writer, Options) error, file *hdf5test.File, path, url string) (m mapped) {
	t.Helper()
	root := treetest.Open(t, file, treetest.Roomy)
	var out bytes.Buffer
	err := write(t.Context(), &out, Options{
		Root: root,
		Path: path,
		Node: treetest.Find(t, root, path),
		URL:  url,
		Warn: func(path string, _ error) { m.warned = append(m.warned, path) },
		Fail: func(path string, _ error) { m.failed = append(m.failed, path) },
	})
	if err != nil {
		t.Fatal(err)
	}
	m.text = out.Bytes()
	return m
}

// sparseFile has /g/x in three chunks, of which the middle one was never written.
func sparseFile() *hdf5test.File {
	file := hdf5test.NewFile()
	x := file.AddChunked(file.AddGroup(hdf5test.RootAddr, "g"), "x", []int64{6}, []int64{2})
	file.WriteChunk(x, 0, []byte("ab"))
	file.WriteChunk(x, 2, []byte("ef"))
	return file
}

func inflateAt(t *testing.T, file *hdf5test.File, offset, size int64) string {
	t.Helper()
	stored := make([]byte, size)
	if err := file.Read(t.Context(), stored, offset); err != nil {
		t.Fatal(err)
	}
	reader, err := zlib.NewReader(bytes.NewReader(stored))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLinesLeadToTheBytesOfEachWrittenChunk(t *testing.T) {
	file := sparseFile()
	found := map[int64]string{}
	for line := range bytes.Lines(mapOf(t, WriteLines, file, "/", "").text) {
		var chunk chunkLine
		if err := json.Unmarshal(line, &chunk); err != nil {
			t.Fatal(err)
		}
		if chunk.Kind == "chunk" {
			found[chunk.Coords[0]] = inflateAt(t, file, chunk.Offset, chunk.Size)
		}
	}
	if len(found) != 2 || found[0] != "ab" || found[4] != "ef" {
		t.Errorf("got %v", found)
	}
}

func TestReferencesMakeAStoreFromTheRootDown(t *testing.T) {
	file := sparseFile()
	var references struct{ Refs map[string]json.RawMessage }
	if err := json.Unmarshal(mapOf(t, WriteKerchunk, file, "/g/x", "s3://bucket/moved.h5").text, &references); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{".zgroup", "g/.zgroup", "g/x/.zarray", "g/x/.zattrs"} {
		if references.Refs[key] == nil {
			t.Errorf("there is no %s", key)
		}
	}
	var url string
	var offset, size int64
	if err := json.Unmarshal(references.Refs["g/x/2"], &[]any{&url, &offset, &size}); err != nil {
		t.Fatal(err)
	}
	if got := inflateAt(t, file, offset, size); got != "ef" || url != "s3://bucket/moved.h5" {
		t.Errorf("the last chunk is %q, in %s", got, url)
	}
}

func TestWhatHasNoChunksIsLeftOutByName(t *testing.T) {
	file := sparseFile()
	file.AddVirtual(hdf5test.RootAddr, "virtual", []int64{3}, nil)
	file.AddLink(hdf5test.RootAddr, hdf5.Link{Name: "dangling", Kind: hdf5.SoftLink, Path: "nowhere"})
	file.AddLink(hdf5test.RootAddr, hdf5.Link{Name: "linked", Kind: hdf5.SoftLink, Path: "g/x"})
	m := mapOf(t, WriteLines, file, "/", "")
	if !slices.Equal(m.warned, []string{"/dangling", "/virtual"}) || m.failed != nil || !strings.Contains(string(m.text), `"/linked"`) {
		t.Errorf("warned of %q, failed on %q, and wrote %s", m.warned, m.failed, m.text)
	}
	for _, path := range []string{"/g/x[1:]", "/g/x*", "/g/x.npy"} {
		if m := mapOf(t, WriteLines, file, path, ""); len(m.failed) != 1 || len(m.text) > 0 {
			t.Errorf("%s failed on %q, and wrote %s", path, m.failed, m.text)
		}
	}
}

func TestLargeContiguousDataIsCutIntoWholeBlocks(t *testing.T) {
	const rows, rowBytes = 300, 1 << 20
	file := hdf5test.NewFile()
	treetest.AddText(file, hdf5test.RootAddr, "x", "a")
	root := treetest.Open(t, file, treetest.Roomy)
	a, err := (&Options{Root: root}).mappableOf(t.Context(), treetest.Array(t, root, "x"))
	if err != nil {
		t.Fatal(err)
	}
	a.shape = []int64{rows, rowBytes}
	a.chunk = slices.Clone(a.shape)
	a.cutIntoBlocks()
	next := int64(0)
	for block := range a.written {
		if block.Corner[0] != next || block.Offset != a.Offset+next*rowBytes || block.Size != 60*rowBytes {
			t.Fatalf("after %d rows comes %+v", next, block)
		}
		next += 60
	}
	if next != rows {
		t.Errorf("the blocks hold %d rows", next)
	}
}
