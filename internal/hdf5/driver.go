package hdf5

// #include "binding.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"h5fuse/internal/source"
)

// namePrefix begins the made-up paths under which libhdf5 knows files: file 7 is namePrefix + "7/.".
// The library puts that directory before each relative name that file 7 holds, which tells the
// driver who is asking.
const namePrefix = "/.h5fuse-source/"

func libraryName(id uint64) string { return fmt.Sprintf("%s%d/.", namePrefix, id) }

// openSource is a file that libhdf5 has open.
type openSource struct {
	info  source.Info
	file  *os.File // nil if the daemon reads for us
	users int
}

// ask makes a callback to the daemon, whose answer carries len(dst) bytes.
func ask(call callback, dst []byte) (*request, error) {
	if err := helper.wire.send(&reply{Callback: &call}, nil); err != nil {
		return nil, err
	}
	answer, err := helper.wire.receive()
	if err != nil {
		return nil, err
	}
	if answer.Problem != "" {
		return nil, errors.New(answer.Problem)
	}
	return answer, helper.wire.payload(dst)
}

func openThroughDaemon(name string) (uint64, error) {
	call := callback{File: helper.current, Name: name}
	if rest, ours := strings.CutPrefix(name, namePrefix); ours {
		var id string
		id, call.Name, _ = strings.Cut(rest, "/")
		call.File, _ = strconv.ParseUint(id, 10, 64) // the daemon refuses file 0
	}
	answer, err := ask(call, nil)
	if err != nil {
		return 0, err
	}
	opened := &openSource{info: source.Info{Size: answer.Size}, users: 1}
	if answer.HasDescriptor {
		if opened.file, err = receiveDescriptor(); err != nil {
			return 0, err
		}
	}
	if known := helper.sources[answer.File]; known != nil {
		opened.users += known.users
		_ = known.file.Close()
	}
	helper.sources[answer.File] = opened
	return answer.File, nil
}

func receiveDescriptor() (*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(passingFD, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return nil, errors.New("the helper has too many open files")
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptors[0]), "source"), nil
}

//export driverOpen
func driverOpen(name *C.char) C.uint64_t {
	id, err := openThroughDaemon(C.GoString(name))
	helper.cause = err
	return C.uint64_t(id)
}

//export driverClose
func driverClose(id C.uint64_t) {
	opened := helper.sources[uint64(id)]
	if opened.users--; opened.users == 0 {
		_ = opened.file.Close()
		delete(helper.sources, uint64(id))
	}
}

//export driverRead
func driverRead(id, offset C.uint64_t, size C.size_t, buffer unsafe.Pointer) C.int {
	if err := readSource(uint64(id), int64(offset), int64(size), buffer); err != nil {
		helper.cause = err
		return -1
	}
	return 0
}

func readSource(id uint64, offset, size int64, buffer unsafe.Pointer) error {
	opened := helper.sources[id]
	if err := opened.info.CheckRange(offset, size); err != nil || size == 0 {
		return err
	}
	dst := unsafe.Slice((*byte)(buffer), size)
	if opened.file == nil {
		_, err := ask(callback{File: id, Offset: offset, Size: size}, dst)
		return err
	}
	_, err := opened.file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return source.ErrStale
	}
	return err
}
