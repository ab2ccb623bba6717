package format

import (
	"iter"
	"math"
)

// Types of message in an object header.
const (
	nilMessage           = 0x00
	dataspaceMessage     = 0x01
	layoutMessage        = 0x08
	attributeMessage     = 0x0c
	commentMessage       = 0x0d
	oldTimeMessage       = 0x0e
	continuationMessage  = 0x10
	symbolTableMessage   = 0x11
	timeMessage          = 0x12
	driverInfoMessage    = 0x14
	attributeInfoMessage = 0x15
	linkCountMessage     = 0x16
	fileSpaceMessage     = 0x17
	cacheImageMessage    = 0x18
)

// Flags of a version 2 object header.
const (
	sizeWidthMask      = 0x03
	hasCreationOrder   = 0x04
	hasAttributeLimits = 0x10
	hasTimes           = 0x20
)

// headerLimits bound the search through one object header.
type headerLimits struct {
	bytes  uint64
	blocks int
}

var (
	// anyHeader only ends a search through damaged continuation blocks that overlap.
	anyHeader = headerLimits{bytes: 4 * maxStructureBytes, blocks: math.MaxInt}
	// smallHeader holds any extension of a superblock, and the header of a usual group.
	smallHeader = headerLimits{bytes: 256 << 10, blocks: 16}
)

// framing is how an object header frames its messages.
type framing struct {
	checked    bool   // blocks have signatures and checksums
	typeBytes  uint64 // before a message's size
	flagsBytes uint64 // after it
}

type extent struct{ address, size uint64 }

// headerMessage is one message of an object header.
type headerMessage struct {
	kind, flags uint64
	body        Fields
}

// objectHeader is the first block of one, which leads to any others.
type objectHeader struct {
	address uint64
	frame   framing
	block   Fields
	links   uint64 // unless a message has their number
}

// findMessage returns the first message of a type in the object header at address.
func (r *Reader) findMessage(address, wanted uint64) (message Fields, found bool, _ error) {
	header, err := r.objectHeader(address)
	if err != nil {
		return Fields{}, false, err
	}
	for message, err := range r.messages(header) {
		if err != nil || message.kind == wanted {
			return message.body, err == nil, err
		}
	}
	return Fields{}, false, nil
}

// messages yields all but the continuations, which it follows. An error comes last.
func (r *Reader) messages(header objectHeader) iter.Seq2[headerMessage, error] {
	return func(yield func(headerMessage, error) bool) {
		err := r.eachMessage(header, func(message headerMessage) bool { return yield(message, nil) })
		if err != nil {
			yield(headerMessage{}, err)
		}
	}
}

func (r *Reader) eachMessage(header objectHeader, yield func(headerMessage) bool) (err error) {
	frame, block := header.frame, header.block
	var pending []extent
	seen := map[uint64]bool{}
	bytesLeft := r.headerLimits.bytes - block.Len()
	for {
		for block.Len() >= frame.typeBytes+2+frame.flagsBytes {
			kind, size, flags := block.Uint(frame.typeBytes), block.Uint(2), block.Uint(1)
			block.Skip(frame.flagsBytes - 1)
			body := block.Part(size)
			if block.overrun {
				return Damaged("a message overruns the object header at address %d", header.address)
			}
			if kind != continuationMessage {
				if !yield(headerMessage{kind, flags, body}) {
					return nil
				}
				continue
			}
			next := extent{body.Address(), body.Length()}
			if body.overrun || seen[next.address] {
				return Damaged("the object header at address %d has a wrong continuation", header.address)
			}
			seen[next.address] = true
			pending = append(pending, next)
		}
		if len(pending) == 0 {
			return nil
		}
		blocksRead := 1 + len(seen) - len(pending)
		next := pending[0]
		pending = pending[1:]
		if next.size > bytesLeft || blocksRead >= r.headerLimits.blocks {
			return headerTooLarge(header.address)
		}
		bytesLeft -= next.size
		block, err = r.continuationBlock(frame, next)
		if err != nil {
			return err
		}
	}
}

func headerTooLarge(address uint64) error {
	return Damaged("the object header at address %d is too large", address)
}

func (r *Reader) objectHeader(address uint64) (objectHeader, error) {
	start, err := r.Read(address, PrefixBytes)
	if err != nil {
		return objectHeader{}, err
	}
	var frame framing
	var sizeAt, sizeBytes, messagesAt uint64
	switch {
	case start.data[0] == 1:
		frame = framing{typeBytes: 2, flagsBytes: 4}
		sizeAt, sizeBytes, messagesAt = 8, 4, 16
	case string(start.data[:5]) == "OHDR\x02":
		flags := start.data[5]
		frame = framing{checked: true, typeBytes: 1, flagsBytes: 1}
		sizeAt, sizeBytes = PrefixBytes, 1<<(flags&sizeWidthMask)
		if flags&hasCreationOrder != 0 {
			frame.flagsBytes += 2
		}
		if flags&hasAttributeLimits != 0 {
			sizeAt += 4
		}
		if flags&hasTimes != 0 {
			sizeAt += 16
		}
		messagesAt = sizeAt + sizeBytes
	default:
		return objectHeader{}, Damaged("no object header at address %d", address)
	}

	sizeField, err := r.Read(address+sizeAt, sizeBytes)
	if err != nil {
		return objectHeader{}, err
	}
	size := sizeField.Uint(sizeBytes)
	if size > r.headerLimits.bytes {
		return objectHeader{}, headerTooLarge(address)
	}
	header := objectHeader{address: address, frame: frame, links: 1}
	if frame.checked {
		header.block, err = r.ReadChecked(address, messagesAt+size)
		header.block.Skip(messagesAt)
		return header, err
	}
	header.block, err = r.Read(address, messagesAt+size)
	header.block.Skip(4) // the version, and the number of messages
	header.links = header.block.Uint(4)
	header.block.Skip(messagesAt - 8)
	return header, err
}

func (r *Reader) continuationBlock(frame framing, at extent) (Fields, error) {
	if !frame.checked {
		return r.Read(at.address, at.size)
	}
	block, err := r.ReadChecked(at.address, at.size-min(at.size, ChecksumBytes))
	if err != nil {
		return Fields{}, err
	}
	if string(block.Bytes(4)) != "OCHK" {
		return Fields{}, Damaged("no OCHK at address %d", at.address)
	}
	return block, nil
}
