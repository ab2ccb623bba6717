package describe

import (
	"h5fuse/internal/dtype"
)

// ShapeText is a shape as people read it.
func ShapeText(shape []int64) string {
	if shape == nil {
		return "null"
	}
	if len(shape) == 0 {
		return "scalar"
	}
	return dtype.Tuple(shape)
}

// TypeText is a word or two for a type, given what the raw file holds.
func TypeText(served *dtype.Type, encoding string) string {
	code := served.NumPy()
	if code[0] == '{' {
		code = "compound"
	}
	switch encoding {
	case "lines":
		return "string"
	case "json_lines":
		return "JSON"
	case "sequences":
		return "vlen " + code
	}
	return code
}

// ElementText is TypeText for an array's elements.
func ElementText(t *dtype.Type) string { return TypeText(t.Served(), encodingOf(t)) }
