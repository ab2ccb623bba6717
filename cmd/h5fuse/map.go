package main

import (
	"context"

	"github.com/spf13/cobra"

	"h5fuse/internal/chunkmap"
)

func mapCommand() *cobra.Command {
	format, url := choice{"jsonl", []string{"jsonl", "kerchunk"}}, ""
	var maskUnwritten bool
	command := inspecting(&cobra.Command{
		Use:     "map [flags] SOURCE [PATH]",
		Short:   "Write where each chunk lies, for programs that read without libhdf5",
		Example: "  h5fuse map --format kerchunk --url s3://bucket/file.nc file.nc > file.json",
	}, func(ctx context.Context, t target) error {
		failed := false
		options := chunkmap.Options{Root: t.root, Path: t.path, Node: t.node, URL: url, MaskUnwritten: maskUnwritten, Warn: t.warn, Fail: func(path string, err error) {
			failed = true
			complain(path + ": " + explain(err))
		}}
		write := chunkmap.WriteLines
		if format.value == "kerchunk" {
			write = chunkmap.WriteKerchunk
		}
		if err := write(ctx, t.out, options); err != nil || !failed {
			return err
		}
		return exitStatus(exitFailure)
	})
	command.Flags().Var(&format, "format", "JSON Lines, or kerchunk references for Zarr, xarray and Dask")
	command.Flags().StringVar(&url, "url", "", "record this `LOCATION` for the source, in place of its own")
	command.Flags().BoolVar(&maskUnwritten, "mask-unwritten", false, "map sparse datasets even if xarray would mask the value of their unwritten chunks")
	return command
}
