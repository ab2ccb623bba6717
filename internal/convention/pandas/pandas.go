// Package pandas recognises the frames that pandas stores.
package pandas

import (
	"context"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
)

// Convention keeps a frame's datasets from being taken for its columns.
var Convention = convention.Convention{Table: refuseFrame, Legend: legendOf}

func refuseFrame(_ context.Context, _ *catalog.HDF5Group, attributes attribute.Set, _ pathexpr.Index) (*table.Table, error) {
	if !strings.HasPrefix(attributes.Text("pandas_type"), "frame") {
		return nil, nil
	}
	return nil, fault.Absent("it is a pandas frame, whose columns lie in blocks with their names apart; read the datasets in it")
}
