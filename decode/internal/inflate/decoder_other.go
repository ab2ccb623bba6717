//go:build !amd64

package inflate

import "errors"

// Available says whether this processor can run a Decoder.
var Available = false

// Decoder needs x86-64.
type Decoder struct{}

// Inflate fails.
func (*Decoder) Inflate(_, _ []byte) (consumed, produced int, err error) {
	return 0, 0, errors.ErrUnsupported
}
