package format

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"
)

// extensionAddress is just past a superblock of version 2.
const extensionAddress = 48

func words(start string, all ...uint64) []byte {
	data, _ := binary.Append([]byte(start), binary.LittleEndian, all)
	return data
}

func sealed(structure []byte) []byte {
	return binary.LittleEndian.AppendUint32(structure, Checksum(structure))
}

// message is framed for an object header of version 2.
func message(messageType byte, body []byte) []byte {
	return append([]byte{messageType, byte(len(body)), 0, 0}, body...)
}

func withExtension(header []byte) []byte {
	return append(sealed(words(Signature+"\x02\x08\x08\x00", 0, extensionAddress, 9000, 0)), header...)
}

// pagedFamily has pages of 4,096 bytes, and members of 512.
func pagedFamily() []byte {
	messages := slices.Concat(
		message(driverInfoMessage, words("\x00"+FamilyDriver+"\x08\x00", 512)),
		message(fileSpaceMessage, words("\x01\x01\x00", 1, 4096)),
	)
	return withExtension(sealed(append([]byte{'O', 'H', 'D', 'R', 2, 0, byte(len(messages))}, messages...)))
}

// oldSplitFile has a superblock of version 0, and two members.
func oldSplitFile() []byte {
	info := slices.Concat(words("\x01\x01\x03\x03\x01\x01\x00\x00", 0, 300, 1<<62, 700), []byte("%s-m.h5\x00%s-r.h5\x00"))
	start := words(Signature+"\x00\x00\x00\x00\x00\x08\x08\x00\x04\x00\x10\x00\x00\x00\x00\x00", 0, Undefined, 300, 56, uint64(len(info))<<32)
	return slices.Concat(start, []byte(MultiDriver), info)
}

// open fails the test at any read outside the file, and counts the others.
func open(t *testing.T, file []byte) (_ *Superblock, reads *int) {
	reads = new(int)
	readAt := func(dst []byte, offset int64) error {
		*reads++
		if offset < 0 || offset+int64(len(dst)) > int64(len(file)) {
			t.Fatalf("%d bytes at %d lie outside the file", len(dst), offset)
		}
		copy(dst, file[offset:])
		return nil
	}
	base, _, _ := FindSignature(readAt, int64(len(file)))
	superblock, err := ReadSuperblock(readAt, int64(len(file)), base)
	if err != nil {
		t.Fatal(err)
	}
	return superblock, reads
}

func TestAnExtensionIsFoundBehindAUserBlock(t *testing.T) {
	for _, userBlock := range []int{0, 512, 2048} {
		superblock, _ := open(t, append(make([]byte, userBlock), pagedFamily()...))
		if superblock.End != 9000 {
			t.Errorf("after %d bytes: the end is %d", userBlock, superblock.End)
		}
		if size, err := superblock.PageBytes(); size != 4096 || err != nil {
			t.Errorf("after %d bytes: pages of %d, %v", userBlock, size, err)
		}
		if driver, err := superblock.Driver(); driver.Name != FamilyDriver || driver.FamilyMemberBytes() != 512 || err != nil {
			t.Errorf("after %d bytes: the driver is %+v, %v", userBlock, driver, err)
		}
	}
}

func TestTheMembersOfASplitFileAreFound(t *testing.T) {
	superblock, _ := open(t, oldSplitFile())
	driver, err := superblock.Driver()
	if driver.Name != MultiDriver || err != nil {
		t.Fatalf("the driver is %+v, %v", driver, err)
	}
	want := []MultiMember{{0, 300, "%s-m.h5"}, {1 << 62, 700, "%s-r.h5"}}
	if got, err := driver.MultiMembers(); !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFailedReadIsNotTakenForDamage(t *testing.T) {
	file, failure := pagedFamily(), errors.New("the disk is gone")
	superblock, _ := ReadSuperblock(func(dst []byte, offset int64) error {
		if offset >= extensionAddress {
			return failure
		}
		copy(dst, file[offset:])
		return nil
	}, int64(len(file)), 0)
	if _, err := superblock.Driver(); !errors.Is(err, failure) || IsDamage(err) {
		t.Errorf("got %v", err)
	}
}

func TestAnUncheckedFileCannotMakeAHeaderExpensive(t *testing.T) {
	vast := append(words("", 1, 1<<20), make([]byte, 1<<20)...)
	endless := words("", 1, 24)
	for range 1000 {
		next := uint64(extensionAddress + len(endless) + 24)
		endless = append(endless, words("", continuationMessage|16<<16, next, 24)...)
	}
	for name, header := range map[string][]byte{"vast": vast, "endless": endless} {
		superblock, reads := open(t, withExtension(header))
		if _, err := superblock.Driver(); !IsDamage(err) || *reads > 2*smallHeader.blocks {
			t.Errorf("%s: got %v after %d reads", name, err, *reads)
		}
	}
}

func FuzzParsersStayInsideTheFile(f *testing.F) {
	f.Add(pagedFamily())
	f.Add(oldSplitFile())
	f.Add(withExtension(words("", 1, 24, continuationMessage|16<<16, extensionAddress+40, 24, symbolTableMessage|16<<16, 0, 0)))
	f.Add(withExtension(words("", 1, 32, layoutMessage|24<<16, 0x0301040102000204, 0, 0)))
	f.Fuzz(func(t *testing.T, file []byte) {
		superblock, _ := open(t, file)
		_, _ = superblock.PageBytes()
		_, _ = superblock.HasCacheImage()
		driver, _ := superblock.Driver()
		if members, err := driver.MultiMembers(); err == nil && len(members) == 0 {
			t.Error("a split file has no members")
		}
		r := superblock.Reader()
		if kind, _, err := r.ChunkIndex(extensionAddress, []int64{4}); err == nil && kind > Btree2Index {
			t.Errorf("there is no index of type %d", kind)
		}
		parts, _ := r.SymbolTable(extensionAddress)
		for _, address := range parts {
			_, _ = r.SymbolChildren(address)
		}
	})
}
