package image

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"h5fuse/internal/geo"
)

// sharedField is the same for all the pages of a TIFF.
type sharedField struct {
	tag, kind uint16
	count     int64
	value     []byte
}

func newSharedField[T uint16 | uint32 | float64](order binary.ByteOrder, tag, kind uint16, values ...T) sharedField {
	encoded, _ := binary.Append(nil, order, values) // numbers always encode
	return sharedField{tag, kind, int64(len(values)), encoded}
}

// geoFields are those of GeoTIFF 1.0, in the order of their tags.
func geoFields(order binary.ByteOrder, grid *geo.Grid) []sharedField {
	const (
		pixelScaleTag, tiepointTag, keyDirectoryTag              = 33550, 33922, 34735
		modelTypeKey, rasterTypeKey, geographicKey, projectedKey = 1024, 1025, 2048, 3072
		linearUnitsKey                                           = 3076
		projected, geographic, pixelIsArea                       = 1, 2, 1
	)
	model, systemKey := uint16(projected), uint16(projectedKey)
	if grid.System.IsGeographic {
		model, systemKey = geographic, geographicKey
	}
	keys := []uint16{
		1, 1, 0, 0, // the version, and the number of keys
		modelTypeKey, 0, 1, model,
		rasterTypeKey, 0, 1, pixelIsArea,
		systemKey, 0, 1, grid.System.EPSG,
	}
	if grid.System.Unit != 0 {
		keys = append(keys, linearUnitsKey, 0, 1, grid.System.Unit)
	}
	keys[3] = uint16(len(keys)/4 - 1)
	return []sharedField{
		newSharedField(order, pixelScaleTag, tiffDouble, grid.CellWidth, grid.CellHeight, 0),
		newSharedField(order, tiepointTag, tiffDouble, 0, 0, 0, grid.West, grid.North, 0),
		newSharedField(order, keyDirectoryTag, tiffShort, keys...),
	}
}

// noDataField is GDAL's. Spaces give it one length, so that the frames' offsets do not depend on the value.
func noDataField(fill float64) sharedField {
	const tag, length = 42113, 32
	text := fmt.Sprintf("%-*s\x00", length-1, strings.ToLower(strconv.FormatFloat(fill, 'g', 17, 64)))
	return sharedField{tag, tiffText, length, []byte(text)}
}
