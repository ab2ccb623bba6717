package format

import (
	"bytes"
	"slices"
)

// The drivers that write a file as several. libhdf5's split driver is a case of multi.
const (
	FamilyDriver = "NCSAfami"
	MultiDriver  = "NCSAmult"
)

const (
	driverNameBytes    = 8
	maxDriverInfoBytes = 16 << 10
)

// Driver is what a superblock says of the files that it was written across. libhdf5 tells that only
// to the driver that wrote them.
type Driver struct {
	// Name is empty for a file that stands alone.
	Name string
	info []byte
}

// Driver reads the driver's information.
func (s *Superblock) Driver() (Driver, error) {
	if s.driver != Undefined {
		block, err := s.reader.readAtMost(s.driver, maxDriverInfoBytes)
		if err != nil {
			return Driver{}, err
		}
		block.Skip(4) // a version
		size := block.Uint(4)
		name := block.Bytes(driverNameBytes)
		return Driver{Name: string(name), info: block.Bytes(size)}, nil
	}
	message, found, err := s.findInExtension(driverInfoMessage)
	if err != nil || !found {
		return Driver{}, err
	}
	message.Skip(1) // a version
	name := message.Bytes(driverNameBytes)
	size := message.Uint(2)
	return Driver{Name: string(name), info: message.Bytes(size)}, nil
}

// FamilyMemberBytes is the size of each member of a family.
func (d Driver) FamilyMemberBytes() uint64 {
	info := Fields{data: d.info}
	return info.Uint(8)
}

// MultiMember is one of the files of the multi driver.
type MultiMember struct {
	Address, Size uint64
	// Name has %s in the place of the part that all members share.
	Name string
}

// MultiMembers returns at least one member, starting with the one that holds the superblock.
func (d Driver) MultiMembers() ([]MultiMember, error) {
	const kindsOfData = 6
	info := Fields{data: d.info}
	// Each kind of data names the kind whose member holds it, or 0 for a member of its own.
	var owners []uint64
	for kind := uint64(1); kind <= kindsOfData; kind++ {
		owner := info.Uint(1)
		if owner == 0 {
			owner = kind
		}
		if !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	info.Skip(2)

	members := make([]MultiMember, len(owners))
	for i := range members {
		members[i].Address = info.Uint(8)
		members[i].Size = info.Uint(8)
	}
	for i := range members {
		length := bytes.IndexByte(info.data, 0)
		if length < 1 {
			return nil, Damaged("member %d has no name", i)
		}
		members[i].Name = string(info.data[:length])
		info.Skip(uint64(length/8+1) * 8)
	}
	return members, nil
}
