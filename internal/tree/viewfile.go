package tree

import (
	"bytes"
	"io"
	"strings"
	"sync/atomic"

	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// viewFile is a file whose content is made from a dataset or a group.
type viewFile struct {
	name
	size atomic.Int64 // -1 until known
	open func() (Handle, error)
}

func sizedView(size int64, open func() (Handle, error)) *viewFile {
	v := &viewFile{open: open}
	v.size.Store(size)
	return v
}

// measuredView is one that must be opened to learn its size.
func measuredView(open func() (Handle, error)) *viewFile { return sizedView(-1, open) }

func jsonView(at name, of Documented) *viewFile {
	v := measuredView(func() (Handle, error) {
		document, err := of.Document()
		if err != nil {
			return nil, err
		}
		text, err := EncodeJSON(document)
		return sectionHandle{bytes.NewReader(text), nil}, err
	})
	v.name = at
	return v
}

func (v *viewFile) IsText() bool {
	return strings.HasSuffix(v.base, ".json") || strings.HasSuffix(v.base, ".nhdr")
}

func (v *viewFile) Measured() bool { return v.size.Load() >= 0 }

func (v *viewFile) Size() (int64, bool) {
	if !v.Measured() {
		handle, err := v.Open()
		if err != nil {
			return 0, false // Open says why
		}
		_ = handle.Close()
	}
	return v.size.Load(), true
}

func (v *viewFile) Open() (Handle, error) {
	handle, err := v.open()
	if err == nil {
		v.size.Store(handle.Size())
	}
	return handle, err
}

// sectionHandle is content with what, if anything, it reads from.
type sectionHandle struct {
	view.Section
	source io.Closer
}

func (h sectionHandle) Close() error {
	if h.source == nil {
		return nil
	}
	return h.source.Close()
}

// prefixed is a header, and then a dataset's raw bytes at the raw file's speed.
type prefixed struct {
	sectionHandle
	raw *mapper.Stream
}

func newPrefixed(header view.Section, raw *mapper.Stream) prefixed {
	return prefixed{sectionHandle{view.Join(header, raw), raw}, raw}
}

func (p prefixed) Lend(offset, size int64) ([]byte, func()) {
	return p.raw.Lend(offset-(p.Size()-p.raw.Size()), size)
}
