package source

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"h5fuse/internal/hdf5/format"
)

// firstMember has a superblock of version 0, and after it the driver's information.
func firstMember(end uint64, driver string, info []byte) []byte {
	data := append([]byte(format.Signature), 0, 0, 0, 0, 0, 8, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	for _, address := range []uint64{0, 1<<64 - 1, end, 56, uint64(len(info)) << 32} {
		data = binary.LittleEndian.AppendUint64(data, address)
	}
	return append(append(data, driver...), info...)
}

func FuzzAnAssembledFileHasAMemberForEachByte(f *testing.F) {
	f.Add(firstMember(300, "NCSAfami", binary.LittleEndian.AppendUint64(nil, 100)))
	f.Add(firstMember(300, "NCSAmult", []byte("\x01\x01\x03\x03\x01\x01\x00\x00"+
		"\x00\x00\x00\x00\x00\x00\x00\x00\x40\x00\x00\x00\x00\x00\x00\x00\xff\xff\xff\xff\xff\xff\xff\x7f\x40\x00\x00\x00\x00\x00\x00\x00"+
		"%s0.h5\x00\x00%s1.h5\x00\x00")))
	extension := []byte("OHDR\x02\x00\x17\x14\x13\x00\x00\x00NCSAfami\x08\x00\x40\x00\x00\x00\x00\x00\x00\x00")
	extension = binary.LittleEndian.AppendUint32(extension, format.Checksum(extension))
	f.Add(append([]byte(format.Signature+"\x02\x01\x01\x00\x00\x10\x7f\x00"), extension...))
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := t.TempDir()
		for name, content := range map[string][]byte{"f0.h5": data, "f1.h5": make([]byte, 100)} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		scope, _ := NewScope([]string{dir})
		defer scope.Close()
		finder, _ := NewFinder(scope, nil, nil, nil, func(string) string { return "" })
		first, err := scope.Open(filepath.Join(dir, "f0.h5"))
		if err != nil {
			t.Fatal(err)
		}
		whole, _ := finder.Assemble(t.Context(), first)
		if a, ok := whole.(*Assembled); ok && a.info.Size > 0 {
			for _, offset := range []int64{0, a.info.Size / 2, a.info.Size - 1} {
				if _, start, size := a.member(offset); offset < start || offset-start >= size {
					t.Errorf("offset %d is given to the member of %d bytes at %d", offset, size, start)
				}
			}
		}
	})
}
