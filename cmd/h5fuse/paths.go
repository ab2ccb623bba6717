package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"h5fuse/internal/builtin"
)

// seePaths ends the help of each command that takes paths.
const seePaths = `Paths take slices, patterns and suffixes such as .png and .csv; see "h5fuse help paths".`

const pathsBeforeViews = `A path names a group or a dataset. It works below a mount point, in a URL of
"h5fuse serve", and after the SOURCE of cat, ls or info. Quote it in a shell.

  group/x                   the values in C order, little-endian, no header

Brackets pick a part:
  x[3]   x[0:10,:,::2]      by index from 0, as in NumPy
  events[energy]            one member of a compound; [time,energy] for two
  t2m[lat=48.1,lon=11.6]    the nearest coordinates
  t2m[time=2021-03]         one month; lat=35..60 is a range
  X[var=CD3E]               by label

A suffix gives a view. Views open by name; mount --show also lists them:
`

const pathsAfterViews = `
* and ? join all that they match into one dataset or group:
  day*.nc/t2m               over files; give their directory as the SOURCE
  entry/data/data_*         over the datasets of a group

These combine, from left to right:
  h5fuse cat era5 'day*.nc/t2m.cf[lat=48.1,lon=11.6].csv'

"h5fuse info SOURCE PATH" suggests paths for a dataset of yours.`

// pathsTopic has nothing to run, which makes it a topic of the help command.
func pathsTopic() *cobra.Command {
	var views strings.Builder
	for _, v := range builtin.Views() {
		fmt.Fprintf(&views, "  %-24s  %s\n", v.Example, v.Gives)
	}
	return &cobra.Command{
		Use:   "paths",
		Short: "Slices, views such as .png and .csv, and patterns, by example",
		Long:  pathsBeforeViews + views.String() + pathsAfterViews,
	}
}
