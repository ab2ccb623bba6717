package helper

// #include "binding.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"unsafe"

	"h5fuse/internal/descriptor"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/wire"
	"h5fuse/internal/source"
)

// libraryName is the made-up path under which libhdf5 knows a file.
func libraryName(id uint64) string { return "/.h5fuse-source/" + strconv.FormatUint(id, 10) }

// openSource is a file that libhdf5 has open.
type openSource struct {
	id          uint64
	info        source.Info
	regions     []source.Region // nil unless the file is split
	file        *os.File        // nil if the daemon reads for us
	grows, swmr bool
	largestRead int // since it was last reset
	// ahead is the daemon's last answer that had more than was asked for, from aheadOffset.
	ahead       []byte
	aheadOffset int64
}

// ask makes a callback to the daemon. The answer's payload is to be read next.
func ask(call wire.Callback) (*wire.Request, error) {
	if err := state.conn.Send(&wire.Reply{Callback: &call}, nil); err != nil {
		return nil, err
	}
	answer, err := state.conn.Receive()
	if err != nil {
		return nil, err
	}
	if answer.Problem != nil {
		return nil, answer.Problem
	}
	return answer, nil
}

func openThroughDaemon(id uint64) (*openSource, error) {
	answer, err := ask(wire.Callback{File: id})
	if err != nil {
		return nil, err
	}
	opened := &openSource{id: id, info: source.Info{Size: answer.Size}, regions: answer.Regions, grows: answer.Grows, swmr: answer.SWMR}
	if answer.HasDescriptor {
		passed, err := descriptor.Receive(wire.PassingFD)
		if err != nil {
			return nil, err
		}
		opened.file = os.NewFile(uintptr(passed), "source")
	}
	return opened, nil
}

// driverOpen gives libhdf5 only the file that the helper is opening, and never one that a file names.
// It also gives the least end of the addresses in use.
//
//export driverOpen
func driverOpen(name *C.char, end *C.haddr_t, grows *C.bool) C.uint64_t {
	opened := state.opening
	if opened == nil || C.GoString(name) != libraryName(opened.id) {
		return 0
	}
	if *end = C.haddr_t(opened.info.Size); opened.regions != nil {
		*end = math.MaxUint64 - 1
	}
	*grows = C.bool(opened.grows)
	return C.uint64_t(opened.id)
}

//export driverEnd
func driverEnd(id C.uint64_t) C.haddr_t { return C.haddr_t(state.sources[uint64(id)].size()) }

// size is the present one of a file that grows.
func (s *openSource) size() int64 {
	if s.grows {
		if stat, err := s.file.Stat(); err == nil { // else a read past the old end fails
			s.info.Size = stat.Size()
		}
	}
	return s.info.Size
}

//export driverRead
func driverRead(id, address C.uint64_t, size C.size_t, buffer unsafe.Pointer) C.int {
	if err := state.sources[uint64(id)].read(unsafe.Slice((*byte)(buffer), size), uint64(address)); err != nil {
		state.cause = err
		return -1
	}
	return 0
}

// offsetOf turns an address into an offset in the file, and says how many bytes follow it in its member.
func (s *openSource) offsetOf(address uint64) (offset, room int64, err error) {
	if s.regions == nil && address <= hdf5.MaxBytes {
		return int64(address), math.MaxInt64, nil
	}
	for _, region := range s.regions {
		if within := address - region.Address; within < uint64(region.Size) {
			return region.Offset + int64(within), region.Size - int64(within), nil
		}
	}
	return 0, 0, fmt.Errorf("%w: it has no address %d", source.ErrTruncated, address)
}

func (s *openSource) read(dst []byte, address uint64) error {
	s.largestRead = max(s.largestRead, len(dst))
	offset, room, err := s.offsetOf(address)
	if err != nil || len(dst) == 0 {
		return err
	}
	if room < int64(len(dst)) { // libhdf5 guesses at the size of a header, and cannot tell where a member ends
		clear(dst[room:])
		dst = dst[:room]
	}
	if offset+int64(len(dst)) > s.info.Size {
		s.size()
	}
	if err := s.info.CheckRange(offset, int64(len(dst))); err != nil {
		return err
	}
	if s.file == nil {
		return s.readThroughDaemon(dst, offset)
	}
	if _, err = s.file.ReadAt(dst, offset); errors.Is(err, io.EOF) && s.grows {
		return source.ErrTruncated
	} else if errors.Is(err, io.EOF) {
		err = source.ErrStale
	}
	if err != nil {
		state.transient = fault.Mark(fault.Transient, err)
	}
	return err
}

func (s *openSource) readThroughDaemon(dst []byte, offset int64) error {
	if within := offset - s.aheadOffset; within >= 0 && within+int64(len(dst)) <= int64(len(s.ahead)) {
		copy(dst, s.ahead[within:])
		return nil
	}
	answer, err := ask(wire.Callback{File: s.id, Offset: offset, Size: int64(len(dst))})
	if err != nil {
		return err
	} else if answer.Payload == len(dst) {
		return state.conn.Payload(dst)
	}
	s.ahead, s.aheadOffset = slices.Grow(s.ahead[:0], answer.Payload)[:answer.Payload], offset
	err = state.conn.Payload(s.ahead)
	copy(dst, s.ahead)
	return err
}
