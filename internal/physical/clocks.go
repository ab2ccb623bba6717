package physical

import (
	"encoding/json"
	"fmt"

	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

// conversion turns a number into number*factor + addend.
type conversion struct{ factor, addend int64 }

// commonClock is what gives all parts one unit. It is zero if they have one already.
type commonClock struct {
	clock       cf.Clock
	conversions []conversion
	// attributes state the unit, if it is not the first part's.
	attributes []hdf5.Attribute
}

func (p *parts) commonClock() (commonClock, error) {
	first := p.meanings[0]
	var common commonClock
	allAgree := true
	common.clock, _ = first.Clock()
	for i, meaning := range p.meanings {
		if meaning.units == first.units {
			continue
		}
		if !meaning.IsConvertible(first) {
			return common, fmt.Errorf("%s is in %q, and %s in %q", p.arrays[i].Path(), meaning.units, p.arrays[0].Path(), first.units)
		}
		allAgree = false
		common.clock = common.clock.Refined(*meaning.clock)
	}
	if allAgree {
		return commonClock{}, nil
	}
	for i, meaning := range p.meanings {
		factor, addend, ok := meaning.clock.Into(common.clock)
		if !ok {
			return common, fmt.Errorf("%s is in %q, which 64 bits of %s cannot count", p.arrays[i].Path(), meaning.units, common.clock.Units())
		}
		common.conversions = append(common.conversions, conversion{factor, addend})
	}
	if !common.clock.HasUnitOf(*first.clock) {
		common.attributes = []hdf5.Attribute{textAttribute("units", common.clock.Units())}
	}
	return common, nil
}

func textAttribute(name, text string) hdf5.Attribute {
	encoded, _ := json.Marshal(text) // a string always encodes
	return hdf5.Attribute{Name: name, Type: &dtype.Type{Class: dtype.String, Size: len(text)}, JSON: encoded, IsText: true, Text: []byte(text)}
}
