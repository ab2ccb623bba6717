package helper

// #include "binding.h"
import "C"

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"h5fuse/internal/hdf5/format"
)

// Each open file has a metadata cache and each open dataset a chunk cache. Reopening either takes
// well under a millisecond, so few are kept.
const (
	maxHelperFiles   = 4
	maxHelperObjects = 4
)

type objectKey struct{ file, addr uint64 }

// handles keeps a helper's most recently used files and objects open.
type handles struct {
	files   *simplelru.LRU[uint64, *openFile]
	objects *simplelru.LRU[objectKey, *openObject]
}

type openFile struct {
	id     C.hid_t
	root   uint64
	source *openSource
	paths  *pathFinder

	base                      uint64 // of its addresses
	addressBytes, lengthBytes int
	// nameRoom is what the metadata cache has been widened by, until lookupsOver more objects are asked about.
	nameRoom, lookupsOver int
	collections           *simplelru.LRU[uint64, format.Collection]
}

type openObject struct {
	id     C.hid_t
	file   *openFile
	opened *openDataset
}

func newHandles() handles {
	var h handles
	h.objects, _ = simplelru.NewLRU(maxHelperObjects, func(_ objectKey, object *openObject) {
		if object.opened != nil {
			object.opened.close()
		}
		release(object.id)
	})
	h.files, _ = simplelru.NewLRU(maxHelperFiles, func(id uint64, file *openFile) {
		for _, key := range h.objects.Keys() {
			if key.file == id {
				h.objects.Remove(key)
			}
		}
		file.close()
	})
	return h
}

func (h handles) file(id uint64) *openFile {
	file, found := h.files.Get(id)
	if found {
		return file
	}
	opened, err := openThroughDaemon(id)
	if err != nil {
		fail(err)
	}
	file, state.sources[id], state.opening = &openFile{source: opened}, opened, opened
	defer func() { state.opening = nil }()
	if err := attempt(func() {
		file.id = must(C.h5f_open_file(cString(libraryName(id)), C.bool(opened.swmr), state.access))
		file.examine()
	}); err != nil {
		file.close()
		fail(err)
	}
	h.files.Add(id, file)
	return file
}

func (h handles) object(fileID, addr uint64) *openObject {
	key, file := objectKey{fileID, addr}, h.file(fileID)
	object, found := h.objects.Get(key)
	if !found {
		object = &openObject{id: file.open(addr), file: file}
		h.objects.Add(key, object)
	}
	return object
}

func (f *openFile) examine() {
	f.root, _ = identify(f.id)
	creation := must(C.H5Fget_create_plist(f.id))
	defer release(creation)
	var base C.hsize_t
	var addressBytes, lengthBytes C.size_t
	must(C.H5Pget_userblock(creation, &base))
	must(C.H5Pget_sizes(creation, &addressBytes, &lengthBytes))
	f.base, f.addressBytes, f.lengthBytes = uint64(base), int(addressBytes), int(lengthBytes)
	f.collections, _ = simplelru.NewLRU[uint64, format.Collection](keptCollections, nil)
}

// read takes an address as the file stores it.
func (f *openFile) read(dst []byte, address uint64) error { return f.source.read(dst, f.base+address) }

func (f *openFile) close() {
	if f.id > 0 {
		release(f.id)
	}
	_ = f.source.file.Close()
	delete(state.sources, f.source.id)
}

func (f *openFile) open(addr uint64) C.hid_t {
	return must(C.h5f_open_object(f.id, C.uint64_t(addr)))
}

// declaredSize is the size that the file had when it was last closed.
func (f *openFile) declaredSize() int64 {
	var end C.haddr_t
	if C.H5Fget_eoa(f.id, &end) < 0 || f.source.regions != nil {
		return 0
	}
	return int64(end)
}

// identify returns an object's address and its number of hard links.
func identify(object C.hid_t) (uint64, uint32) {
	var addr C.uint64_t
	var links C.uint
	must(C.h5f_object_info(object, &addr, &links))
	return uint64(addr), uint32(links)
}
