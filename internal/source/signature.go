package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"h5fuse/internal/hdf5/format"
)

// ErrNotHDF5 means that a file lacks the HDF5 signature.
var ErrNotHDF5 = errors.New("not an HDF5 file")

// OtherFormatError is ErrNotHDF5 for a file in a format that is often taken for HDF5.
type OtherFormatError struct{ Format string }

func (e OtherFormatError) Error() string { return fmt.Sprintf("%v, but %s", ErrNotHDF5, e.Format) }
func (OtherFormatError) Unwrap() error   { return ErrNotHDF5 }

// otherFormats are known by their first four bytes.
var otherFormats = map[string]string{
	"CDF\x01":          "classic netCDF (CDF-1)",
	"CDF\x02":          "classic netCDF (CDF-2)",
	"CDF\x05":          "classic netCDF (CDF-5)",
	"\x0e\x03\x13\x01": "HDF4",
}

// CheckSignature looks for the HDF5 signature, which a user block moves to a power of two from 512 on.
func CheckSignature(ctx context.Context, file File) error {
	_, err := signatureOf(ctx, file)
	return err
}

// signed is where a file's signature lies, or why it has none.
type signed struct {
	offset int64
	err    error
}

func signatureOf(ctx context.Context, file File) (int64, error) {
	found, err := file.Info().derived.signed.Get(ctx, func(ctx context.Context) (signed, error) {
		offset, err := findSignature(metadataReader(ctx, file), file.Info().End())
		if errors.Is(err, ErrNotHDF5) {
			return signed{err: err}, nil
		}
		return signed{offset: offset}, err
	})
	return found.offset, cmp.Or(err, found.err)
}

func findSignature(readAt format.ReadAtFunc, size int64) (int64, error) {
	base, found, err := format.FindSignature(readAt, size)
	if found || err != nil {
		return base, err
	}
	if size < int64(len(format.Signature)) {
		return 0, ErrNotHDF5
	}
	var start [4]byte
	if err := readAt(start[:], 0); err != nil {
		return 0, err
	}
	if other, known := otherFormats[string(start[:])]; known {
		return 0, OtherFormatError{other}
	}
	return 0, ErrNotHDF5
}

func metadataReader(ctx context.Context, file File) format.ReadAtFunc {
	return func(dst []byte, offset int64) error { return file.ReadMetadata(ctx, dst, offset) }
}

// hdf5Suffixes are those of HDF5, of formats built on it, and of otherFormats. One that often means
// something else, as .mat does, is not among them.
var hdf5Suffixes = strings.Fields(`.h5 .hdf5 .hdf .hd5 .he5 .nc .nc4 .nxs .nx5 .nxspe .h5ad .h5mu .h5seurat .loom
	.fast5 .nwb .cxi .cool .mcool .h5m .h5md .h5part .h5oina .h5ebsd .hspy .jld .jld2 .snirf .vtkhdf`)

// NamedAsHDF5 reports whether a file's name promises a signature that CheckSignature knows.
func NamedAsHDF5(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	// On a foreign disk, macOS keeps the metadata of NAME in ._NAME.
	return slices.Contains(hdf5Suffixes, filepath.Ext(name)) && !strings.HasPrefix(name, "._")
}
