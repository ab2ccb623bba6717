package format

// Signature starts a superblock.
const Signature = "\x89HDF\r\n\x1a\n"

const (
	// maxSuperblockBytes hold all the fields of a Superblock, at any width of addresses.
	maxSuperblockBytes = 128

	// A superblock's consistency flags.
	writingFlag = 1
	swmrFlag    = 4

	pagedStrategy = 1
)

// ReadAtFunc fills dst from an offset in the file, or fails.
type ReadAtFunc = func(dst []byte, offset int64) error

// FindSignature returns the offset of the superblock, which a user block moves to a power of two from
// 512 on.
func FindSignature(readAt ReadAtFunc, size int64) (base int64, found bool, _ error) {
	var start [len(Signature)]byte
	for offset := int64(0); offset <= size-int64(len(start)); offset = max(512, 2*offset) {
		if err := readAt(start[:], offset); err != nil {
			return 0, false, err
		}
		if string(start[:]) == Signature {
			return offset, true, nil
		}
	}
	return 0, false, nil
}

// Superblock is the start of a file. The fields that a truncated one lacks are zero.
type Superblock struct {
	// End is the first address past those in use.
	End uint64

	reader    *Reader
	version   uint64
	flags     uint64
	extension uint64 // an object header, from version 2
	driver    uint64 // a block of information, before version 2
}

// ReadSuperblock takes the offset that FindSignature gave. It is for a file that libhdf5 has not checked,
// so its Reader stays inside the file, and takes a large object header for damage.
func ReadSuperblock(readAt ReadAtFunc, size, base int64) (*Superblock, error) {
	r := &Reader{
		read:         func(dst []byte, address uint64) error { return readAt(dst, base+int64(address)) },
		end:          uint64(max(0, size-base)),
		headerLimits: smallHeader,
	}
	stored, err := r.readAtMost(0, maxSuperblockBytes)
	if err != nil {
		return nil, err
	}
	stored.Skip(uint64(len(Signature)))
	return parseSuperblock(stored), nil
}

// Superblock reads the superblock of a file whose widths are known already.
func (r *Reader) Superblock() (*Superblock, error) {
	own := *r // since parsing sets the widths
	stored, err := own.Read(0, 28+4*r.AddressBytes)
	if err != nil {
		return nil, err
	}
	if string(stored.Bytes(uint64(len(Signature)))) != Signature {
		return nil, Damaged("no superblock at the file's base")
	}
	return parseSuperblock(stored), nil
}

// parseSuperblock takes what follows the signature, and gives its reader the file's widths.
func parseSuperblock(stored Fields) *Superblock {
	r := stored.reader
	s := &Superblock{reader: r, version: stored.Uint(1), extension: Undefined, driver: Undefined}
	if s.version >= 2 {
		r.AddressBytes, r.LengthBytes = stored.Uint(1), stored.Uint(1)
		s.flags = stored.Uint(1)
		base := stored.Uint(r.AddressBytes)
		s.extension = stored.Address()
		s.End = stored.Uint(r.AddressBytes) - base
		return s
	}
	stored.Skip(4) // the versions of other structures
	r.AddressBytes, r.LengthBytes = stored.Uint(1), stored.Uint(1)
	stored.Skip(5) // the widths of groups' B-trees
	s.flags = stored.Uint(1)
	stored.Skip(3 + 4*s.version) // unused flags, and in version 1 the width of chunks' B-trees
	base := stored.Uint(r.AddressBytes)
	stored.Skip(r.AddressBytes) // of the free space
	s.End = stored.Uint(r.AddressBytes) - base
	s.driver = stored.Address()
	return s
}

// Reader reads the file's other structures.
func (s *Superblock) Reader() *Reader { return s.reader }

// HasSWMRWriter reports whether a SWMR writer has marked the file as open.
func (s *Superblock) HasSWMRWriter() bool { return s.version >= 3 && s.flags&swmrFlag != 0 }

// HasPlainWriter reports whether a writer without SWMR has marked the file as open. The flag must
// stand alone: libhdf5 1.6 left it, with a second one, in every file.
func (s *Superblock) HasPlainWriter() bool { return s.flags == writingFlag }

func (s *Superblock) findInExtension(wanted uint64) (message Fields, found bool, _ error) {
	if s.extension == Undefined {
		return Fields{}, false, nil
	}
	return s.reader.findMessage(s.extension, wanted)
}

// PageBytes is the size of the file's pages, or 0 unless it is paged.
func (s *Superblock) PageBytes() (uint64, error) {
	message, found, err := s.findInExtension(fileSpaceMessage)
	if err != nil || !found {
		return 0, err
	}
	version, strategy := message.Uint(1), message.Uint(1)
	if version != 1 || strategy != pagedStrategy {
		return 0, nil
	}
	message.Skip(1 + s.reader.LengthBytes) // whether free space persists, and from what size on
	return message.Length(), nil
}

// HasCacheImage reports whether the file was closed with an image of libhdf5's metadata cache. The newest
// structures are then in the image alone, and those in place can be sound but outdated.
func (s *Superblock) HasCacheImage() (bool, error) {
	_, found, err := s.findInExtension(cacheImageMessage)
	return found, err
}
