package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/live"
	"h5fuse/internal/tree"
)

// filePolicy lets nothing in a file run or load, whatever a browser takes it for.
const filePolicy = "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; sandbox"

// viewTypes are for views alone. A dataset can have any name, and any bytes.
var viewTypes = map[string]string{
	".png":  "image/png",
	".jpg":  "image/jpeg",
	".tif":  "image/tiff",
	".tiff": "image/tiff",
	".json": "application/json",
	".csv":  "text/csv; charset=utf-8",
}

func contentType(node tree.Node) string {
	if known, ok := viewTypes[strings.ToLower(path.Ext(node.Path()))]; ok && node.IsView() {
		return known
	}
	if file, isFile := node.(tree.File); isFile && file.IsText() {
		return "text/plain; charset=utf-8"
	}
	return "application/octet-stream"
}

func etagOf(ctx context.Context, node tree.Node) string {
	version := node.ID()
	if file, isFile := node.(tree.File); isFile {
		version = version.And(live.Version(ctx, file))
	}
	return fmt.Sprintf(`"%016x%016x"`, version[0], version[1])
}

func (q *request) sendFile(ctx context.Context, file tree.File) error {
	etag := etagOf(ctx, file) // before the bytes, which can only be newer
	opened, err := file.Open(ctx)
	if err != nil {
		return fault.Required(err)
	}
	defer opened.Close()
	if q.Method == http.MethodGet && q.Header.Get("Range") == "" && q.Header.Get("If-None-Match") == "" {
		opened.ExpectScan()
	}
	header := q.reply.Header()
	header.Set("Content-Type", contentType(file))
	header.Set("Etag", etag)
	header.Set("Last-Modified", file.Origin().Modified.UTC().Format(http.TimeFormat))

	// A join has the date of its first file, so only the ETag may answer a condition.
	var noDate time.Time
	reader := &watchedReader{ctx: ctx, section: opened}
	reply := fileReply{q.reply, ctx, q.server.copyTurns, opened, io.NewSectionReader(reader, 0, opened.Size())}
	http.ServeContent(reply, q.Request, "", noDate, reply.reader)
	if failure := reader.failure.Load(); failure != nil {
		return fault.Required(*failure)
	}
	return nil
}

// watchedReader keeps the error that http.ServeContent would drop.
type watchedReader struct {
	ctx     context.Context
	section content.Section
	failure atomic.Pointer[error]
}

func (r *watchedReader) ReadAt(dst []byte, offset int64) (int, error) {
	if err := content.ReadFull(r.ctx, r.section, dst, offset); err != nil {
		r.failure.Store(&err)
		return 0, err
	}
	return len(dst), nil
}
