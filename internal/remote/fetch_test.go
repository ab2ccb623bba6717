package remote

import (
	"net/http"
	"testing"
)

func FuzzAcceptedRepliesFitTheRequest(f *testing.F) {
	f.Add(206, "bytes 10-19/100", `"a"`, int64(10), uint16(10), uint8(9))
	f.Add(206, "bytes 10-99/100", `"a"`, int64(90), uint16(10), uint8(9))
	f.Add(206, "bytes 0-9/100", `"a"`, int64(10), uint16(10), uint8(9))
	f.Add(206, "bytes 10-19/*", `"a"`, int64(10), uint16(10), uint8(9))
	f.Add(206, "bytes 10-19/100", `"b"`, int64(10), uint16(10), uint8(9))
	f.Add(200, "", `"a"`, int64(100), uint16(0), uint8(200))
	f.Add(200, "", `"a"`, int64(100), uint16(1), uint8(200))
	f.Add(200, "bytes 10-19/100", `"a"`, int64(10), uint16(10), uint8(9))
	f.Add(416, "bytes */0", "", int64(0), uint16(0), uint8(9))
	f.Add(412, "", "", int64(-1), uint16(0), uint8(0))
	f.Fuzz(func(t *testing.T, status int, contentRange, etag string, contentLength int64, offset uint16, extra uint8) {
		for _, expected := range []*version{nil, {etag: `"a"`, size: 100}} {
			asked := &transfer{rest: make([]byte, int(extra)+1), offset: int64(offset), version: expected}
			length, err := asked.accept(&http.Response{StatusCode: status, ContentLength: contentLength, Header: http.Header{
				"Content-Range": {contentRange}, "Etag": {etag}, "Accept-Ranges": {"bytes"},
			}})
			switch {
			case err != nil:
			case status == http.StatusRequestedRangeNotSatisfiable && offset == 0 && expected == nil && asked.version.size == 0: // an empty file
			case length < 0 || length > int64(len(asked.rest)) || asked.offset+length > asked.version.size:
				t.Errorf("accepted %d bytes at %d of %d, for a buffer of %d", length, offset, asked.version.size, len(asked.rest))
			case status != http.StatusPartialContent && (status != http.StatusOK || offset > 0 && contentRange == ""):
				t.Errorf("accepted status %d at %d", status, offset)
			case expected != nil && etag != "" && etag != expected.etag:
				t.Errorf("accepted ETag %s", etag)
			}
		}
	})
}
