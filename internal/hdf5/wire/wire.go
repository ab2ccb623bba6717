// Package wire is what a pool and its helper processes say to each other.
package wire

import (
	"bufio"
	"encoding/gob"
	"io"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
)

// HelperVariable, in the environment, makes a program that links the helper package a helper.
const HelperVariable = "_H5FUSE_HELPER"

// MemoryLimit is what a helper may use, beyond a few copies of the data that it was asked for.
const MemoryLimit = 1 << 30

// The descriptors that a helper inherits.
const (
	MessageFD  = 3 + iota // requests and replies
	PassingFD             // descriptors of source files
	ProgressFD            // shared memory
)

// Operation is a method of hdf5.Metadata.
type Operation uint8

// The operations.
const (
	Root Operation = iota
	Links
	Link
	Objects
	Storage
	StoredSize
	BatchStorage
	Attributes
	BatchAttributes
	Locate
	Written
	ReadChunk
	Convert
	Elements
	Naming
)

// Request goes to a helper, and is followed by Payload raw bytes.
type Request struct {
	Op           Operation
	File, Addr   uint64
	Name         string
	Addrs        []uint64
	First, Count int64
	Format       hdf5.Format
	Query        hdf5.AttributeQuery
	WithSizes    bool // of a BatchStorage
	// Shape, unless nil, stands in for that of a dataset which may have grown since.
	Shape []int64
	// The dataset whose type Convert converts to.
	ToFile, ToAddr uint64

	// The answer to a callback.
	Problem       *fault.Error
	Size          int64
	Regions       []source.Region
	HasDescriptor bool
	Grows, SWMR   bool

	Payload int
}

// Reply comes from a helper, and is followed by Payload raw bytes. One with a Callback asks the
// pool for something, and the real reply is still to come.
type Reply struct {
	Callback *Callback
	Problem  *fault.Error
	Addr     uint64
	Size     int64
	Link     *hdf5.Link
	TooMany  bool
	// Shrunk says that the dataset no longer has the Shape of the request.
	Shrunk bool
	// Objects may be only the first of those that were asked for. They share Types by their
	// TypeIndex, and a Converted type is left out if it is the Stored one.
	Objects    []hdf5.Object
	TypeIndex  []int
	Types      []*hdf5.Types
	Storage    *hdf5.Storage
	Storages   map[uint64]hdf5.SizedStorage
	Naming     hdf5.Naming
	Attributes []hdf5.Attribute
	ByObject   map[uint64][]hdf5.Attribute
	Chunks     []hdf5.Chunk
	Written    *hdf5.Written
	Sizes      []int64
	Payload    int
}

// Callback asks for Size bytes of File, or with no Size to open it. The answer may have more bytes.
type Callback struct {
	File         uint64
	Offset, Size int64
}

// Conn carries gob messages. Bulk data follows each one raw, to land in its buffer without a copy.
type Conn[Out, In Request | Reply] struct {
	in      *bufio.Reader
	out     *bufio.Writer
	decoder *gob.Decoder
	encoder *gob.Encoder
}

// NewConn takes one end of a stream.
func NewConn[Out, In Request | Reply](stream io.ReadWriter) *Conn[Out, In] {
	c := &Conn[Out, In]{in: bufio.NewReaderSize(stream, 64<<10), out: bufio.NewWriter(stream)}
	c.decoder, c.encoder = gob.NewDecoder(c.in), gob.NewEncoder(c.out)
	return c
}

// Send writes a message and its payload.
func (c *Conn[Out, In]) Send(message *Out, payload []byte) error {
	if err := c.encoder.Encode(message); err != nil {
		return err
	}
	if _, err := c.out.Write(payload); err != nil {
		return err
	}
	return c.out.Flush()
}

// Receive reads a message, whose payload must be read next.
func (c *Conn[Out, In]) Receive() (*In, error) {
	message := new(In)
	return message, c.decoder.Decode(message)
}

// Payload fills dst.
func (c *Conn[Out, In]) Payload(dst []byte) error {
	_, err := io.ReadFull(c.in, dst)
	return err
}

// Progress lives in memory that a helper shares with its pool.
type Progress struct {
	// Steps tells a long job from a stuck one.
	Steps atomic.Uint64
	// Object tells, after a crash, which of a batch was the cause.
	Object atomic.Uint64
	// Started tells a crash from a failure to start.
	Started atomic.Bool
}

// ProgressSize is the size of the shared memory.
const ProgressSize = int(unsafe.Sizeof(Progress{}))

// MapProgress also returns the memory, to be unmapped.
func MapProgress(file *os.File) (*Progress, []byte, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, ProgressSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, err
	}
	return (*Progress)(unsafe.Pointer(&memory[0])), memory, nil
}
