package format

import (
	"encoding/binary"
	"math"
)

const (
	// sharedFlag marks a message that only points to its content.
	sharedFlag = 0x02

	hasMaxShape = 0x01
	maxRank     = 32
	// Kinds of dataspace, from version 2.
	scalarSpace = 0
	simpleSpace = 1

	// Unlimited is the greatest length of an axis that has none.
	Unlimited = -1
)

// PlainDataset is a dataset's object header, split into what differs among the datasets of one writer and what
// does not.
type PlainDataset struct {
	// Common is the same for two datasets only if they differ in nothing but the fields below, their
	// attributes, their times, and where their chunks or compact elements are.
	Common          string
	Links           uint32
	Shape, MaxShape []int64 // nil for a scalar
	// Address is Undefined unless there is contiguous storage, of StoredBytes.
	Address, StoredBytes uint64
}

// PlainDataset returns false for any other object, for a dataset that is virtual or has no shape, and for a
// header that is unusual or damaged.
func (r *Reader) PlainDataset(address uint64) (_ PlainDataset, isPlain bool, _ error) {
	header, err := r.objectHeader(address)
	if err != nil {
		return PlainDataset{}, false, unlessDamage(err)
	}
	dataset := PlainDataset{Links: uint32(header.links), Address: Undefined}
	common := make([]byte, 0, 128)
	var spaces, layouts int
	for message, err := range r.messages(header) {
		if err != nil {
			return PlainDataset{}, false, unlessDamage(err)
		}
		body := message.body
		isUsual := true
		switch message.kind {
		case nilMessage, attributeMessage, attributeInfoMessage, commentMessage, oldTimeMessage, timeMessage:
			continue
		case linkCountMessage:
			isUsual = body.Uint(1) == 0
			dataset.Links = uint32(body.Uint(4))
		case dataspaceMessage:
			spaces++
			isUsual = message.flags&sharedFlag == 0 && dataset.parseDataspace(&body)
		case layoutMessage:
			layouts++
			isUsual = dataset.parseLayout(&body)
			common = appendMessage(common, message, min(2, len(message.body.data))) // the version and the class
		default:
			common = appendMessage(common, message, len(body.data))
		}
		if !isUsual || body.overrun {
			return PlainDataset{}, false, nil
		}
	}
	dataset.Common = string(common)
	return dataset, spaces == 1 && layouts == 1, nil
}

func unlessDamage(err error) error {
	if IsDamage(err) {
		return nil
	}
	return err
}

// appendMessage takes the first bytes of the body.
func appendMessage(to []byte, message headerMessage, bytes int) []byte {
	to = binary.AppendUvarint(to, message.kind)
	to = binary.AppendUvarint(to, message.flags)
	to = binary.AppendUvarint(to, uint64(bytes))
	return append(to, message.body.data[:bytes]...)
}

func (d *PlainDataset) parseDataspace(body *Fields) bool {
	version, rank, flags := body.Uint(1), body.Uint(1), body.Uint(1)
	if rank > maxRank || flags&^hasMaxShape != 0 || body.reader.LengthBytes != 8 {
		return false
	}
	switch version {
	case 1:
		body.Skip(5)
	case 2:
		if kind := body.Uint(1); kind > simpleSpace || (kind == scalarSpace) != (rank == 0) {
			return false
		}
	default:
		return false
	}
	if rank == 0 {
		return true
	}
	d.Shape = lengths(body, rank)
	d.MaxShape = d.Shape
	if flags&hasMaxShape != 0 {
		d.MaxShape = lengths(body, rank)
	}
	for axis, length := range d.Shape {
		if most := d.MaxShape[axis]; length < 0 || length > most && most != Unlimited {
			return false
		}
	}
	return true
}

func lengths(body *Fields, count uint64) []int64 {
	all := make([]int64, count)
	for i := range all {
		all[i] = int64(body.Length())
	}
	return all
}

func (d *PlainDataset) parseLayout(body *Fields) bool {
	version, class := body.Uint(1), body.Uint(1)
	if version < 3 {
		return false
	}
	if class == contiguousClass {
		d.Address, d.StoredBytes = body.Address(), body.Length()
		return d.Address == Undefined || d.Address > 0 && d.Address <= math.MaxInt64
	}
	return class == compactClass || class == chunkedClass
}
