package pandas

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
)

var (
	// In the fixed format, a block has its columns' names beside it, and the codes of a MultiIndex their level.
	blockName = regexp.MustCompile(`^(block\d+)_values$`)
	codesName = regexp.MustCompile(`^(\w+)_label(\d+)$`)
	// otherName is the rest of what the two formats store.
	otherName = regexp.MustCompile(`^(table|values|index|axis\d+)$`)
	// meaningful attributes say which columns a dataset has, and in which units and zones its times are.
	meaningful = regexp.MustCompile(`^(kind|tz|value_type|transposed)$|_(kind|dtype|meta)$`)
)

func legendOf(ctx context.Context, d *catalog.Dataset, attributes attribute.Set) (*convention.Legend, error) {
	name := d.Name()
	if !blockName.MatchString(name) && !codesName.MatchString(name) && !otherName.MatchString(name) {
		return nil, nil
	}
	holder, err := attribute.Load(ctx, d.Group(), attribute.Small)
	if err != nil || !holder.Has("pandas_type") {
		return nil, err
	}
	legend := &convention.Legend{Of: "columns of a pandas object"}
	var paths []string
	if match := blockName.FindStringSubmatch(name); match != nil {
		paths = append(paths, match[1]+"_items")
	}
	if match := codesName.FindStringSubmatch(name); match != nil {
		paths = append(paths, match[1]+"_level"+match[2])
	}
	for _, key := range slices.Sorted(maps.Keys(attributes.Values)) {
		if !meaningful.MatchString(key) || strings.HasPrefix(attributes.Text(key), "bytes") { // a width, which may differ
			continue
		}
		legend.Text += fmt.Sprintf("%s=%s ", key, attributes.Values[key])
		if column, isMeta := strings.CutSuffix(key, "_meta"); isMeta {
			paths = append(paths, "meta/"+column+"/meta/table") // its categories, if it has any
		}
	}
	if name == "table" {
		legend.Text += string(holder.Values["info"]) // with the time zones
	}
	for _, path := range paths {
		a, err := d.Group().FindArray(ctx, path)
		if err != nil {
			return nil, err
		}
		if a != nil {
			legend.Arrays = append(legend.Arrays, a)
		}
	}
	return legend, nil
}
