package spill

import "h5fuse/cache"

// maxRenderedBytes of one file are far fewer blocks than the spill can keep track of.
const maxRenderedBytes = 4 << 30

// KeepRendered stores a block of a view, unless its file has already had its share: fileBytes, with this one.
func (l *Loader) KeepRendered(key cache.Key, data []byte, fileBytes int64) {
	if fileBytes <= min(maxRenderedBytes, l.disk.Limit()/2) {
		l.disk.Put(key, data)
	}
}

// ReadRendered reports whether it could fill dst with such a block.
func (l *Loader) ReadRendered(key cache.Key, dst []byte) bool { return l.read(key, dst, 0) }
