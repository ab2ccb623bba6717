package chunkmap

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"h5fuse/internal/fault"
	"h5fuse/internal/zarr"
)

// chooseFill sets Zarr's fill value, which has two meanings: Zarr gives it for a chunk that is absent,
// and xarray masks it, in place of any _FillValue attribute. So it is _FillValue, or none. Where
// unwritten chunks hold something else, the map carries them if it can.
func (w *kerchunkWriter) chooseFill(at string, z *zarrArray) error {
	masked := zarr.AsFill(z.Type, z.attrs["_FillValue"])
	stored, err := zarrFill(z.Type, z.Storage)
	exact := z.unwritten == 0 || err == nil && z.sameFill(stored, masked)
	if !exact {
		z.blank = w.blankChunk(z)
	}
	if exact || z.blank != nil {
		if z.metadata.FillValue = masked; masked != nil {
			delete(z.attrs, "_FillValue")
		}
		return nil
	} else if err != nil {
		return err
	}
	if string(stored) != `"NaN"` {
		if !w.MaskUnwritten {
			masking := fmt.Errorf("its unwritten chunks would make %s its fill value, which xarray masks wherever it occurs", stored)
			return unmappable{fault.Advise(masking, fault.MaskUnwritten, "")}
		}
		w.Warn(at, fmt.Errorf("unwritten chunks make %s its fill value, which xarray masks unless mask_and_scale=False", stored))
	}
	z.metadata.FillValue = stored
	z.addMissingValue(z.attrs["_FillValue"])
	return nil
}

func (z *zarrArray) sameFill(a, b json.RawMessage) bool {
	if equal := bytes.Equal(a, b); equal || z.Type.Code()[1] != 'f' {
		return equal
	}
	x, errX := zarr.ParseFloat(a, z.Type.Size)
	y, errY := zarr.ParseFloat(b, z.Type.Size)
	return errX == nil && errY == nil && x == y
}

// addMissingValue has xarray mask a number, in the one way that Zarr's fill value leaves open.
func (z *zarrArray) addMissingValue(number json.RawMessage) {
	if value, err := strconv.ParseFloat(string(number), 64); err != nil || math.IsNaN(value) {
		return
	}
	// xarray applies _Unsigned to _FillValue, but not to missing_value.
	if n, err := strconv.ParseInt(string(number), 10, 64); err == nil && n < 0 && string(z.attrs["_Unsigned"]) == `"true"` && z.Type.Size <= 8 {
		number = strconv.AppendUint(nil, uint64(n)&(math.MaxUint64>>(64-8*z.Type.Size)), 10)
	}
	if others := zarr.ListItem.FindAll(z.attrs["missing_value"], -1); len(others) == 0 {
		z.attrs["missing_value"] = number
	} else if len(others) > 1 || !bytes.Equal(others[0], number) {
		z.attrs["missing_value"] = fmt.Appendf(nil, "[%s,%s]", bytes.Join(others, []byte(",")), number)
	}
}
