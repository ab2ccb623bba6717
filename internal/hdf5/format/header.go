package format

import "math"

// Types of message in an object header.
const (
	layoutMessage       = 0x08
	continuationMessage = 0x10
	symbolTableMessage  = 0x11
	driverInfoMessage   = 0x14
	fileSpaceMessage    = 0x17
	cacheImageMessage   = 0x18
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

// findMessage returns the first message of a type in the object header at address.
func (r *Reader) findMessage(address, wanted uint64) (message Fields, found bool, _ error) {
	frame, block, err := r.firstBlock(address)
	if err != nil {
		return Fields{}, false, err
	}
	var pending []extent
	seen := map[uint64]bool{}
	bytesLeft := r.headerLimits.bytes - block.Len()
	for {
		for block.Len() >= frame.typeBytes+2+frame.flagsBytes {
			messageType, size := block.Uint(frame.typeBytes), block.Uint(2)
			block.Skip(frame.flagsBytes)
			message = block.Part(size)
			if block.overrun {
				return Fields{}, false, Damaged("a message overruns the object header at address %d", address)
			}
			if messageType == wanted {
				return message, true, nil
			}
			if messageType != continuationMessage {
				continue
			}
			next := extent{message.Address(), message.Length()}
			if message.overrun || seen[next.address] {
				return Fields{}, false, Damaged("the object header at address %d has a wrong continuation", address)
			}
			seen[next.address] = true
			pending = append(pending, next)
		}
		if len(pending) == 0 {
			return Fields{}, false, nil
		}
		blocksRead := 1 + len(seen) - len(pending)
		next := pending[0]
		pending = pending[1:]
		if next.size > bytesLeft || blocksRead >= r.headerLimits.blocks {
			return Fields{}, false, headerTooLarge(address)
		}
		bytesLeft -= next.size
		block, err = r.continuationBlock(frame, next)
		if err != nil {
			return Fields{}, false, err
		}
	}
}

func headerTooLarge(address uint64) error {
	return Damaged("the object header at address %d is too large", address)
}

func (r *Reader) firstBlock(address uint64) (frame framing, messages Fields, _ error) {
	start, err := r.Read(address, PrefixBytes)
	if err != nil {
		return framing{}, Fields{}, err
	}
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
		return framing{}, Fields{}, Damaged("no object header at address %d", address)
	}

	sizeField, err := r.Read(address+sizeAt, sizeBytes)
	if err != nil {
		return framing{}, Fields{}, err
	}
	size := sizeField.Uint(sizeBytes)
	if size > r.headerLimits.bytes {
		return framing{}, Fields{}, headerTooLarge(address)
	}
	if frame.checked {
		messages, err = r.ReadChecked(address, messagesAt+size)
	} else {
		messages, err = r.Read(address, messagesAt+size)
	}
	messages.Skip(messagesAt)
	return frame, messages, err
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
