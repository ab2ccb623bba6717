package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"h5fuse/internal/text"
	"h5fuse/internal/tree"
	"h5fuse/mapper"
)

// checkedAtOnce datasets keep the workers busy when each has only a chunk or two.
const checkedAtOnce = 8

func checkCommand() *cobra.Command {
	var asJSON bool
	command := inspecting(&cobra.Command{
		Use:   "check [flags] SOURCE [PATH]",
		Short: "Decode every chunk and list the bad ones, without mounting",
		Long:  "Decode every chunk in parallel and list the bad ones. The exit status is 1 if there are any.",
	}, func(t target) error { return check(t, asJSON) })
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// checked is the output of check --json.
type checked struct {
	Datasets int     `json:"datasets"`
	Bytes    int64   `json:"bytes"`
	Errors   []fault `json:"errors"`
}

type fault struct {
	Path  string  `json:"path"`
	Chunk []int64 `json:"chunk,omitempty"`
	Cause string  `json:"cause"`
}

func check(t target, asJSON bool) error {
	if isView(t.node) {
		return fmt.Errorf("%s is a view; name its dataset", t.path)
	}
	result := checked{Errors: []fault{}}
	var datasets []*tree.Dataset
	for node, err := range tree.Distinct(t.node) {
		if err != nil {
			result.Errors = append(result.Errors, fault{Path: node.Path(), Cause: err.Error()})
		} else if dataset, ok := node.(*tree.Dataset); ok {
			size, _ := dataset.Size()
			datasets, result.Bytes = append(datasets, dataset), result.Bytes+size
		}
	}
	result.Datasets = len(datasets)
	result.Errors = append(result.Errors, checkAll(datasets, newProgress(result.Bytes, "checking"))...)
	slices.SortFunc(result.Errors, func(a, b fault) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), slices.Compare(a.Chunk, b.Chunk), cmp.Compare(a.Cause, b.Cause))
	})
	// The verdict stands even if nobody reads it, so a failure to write is left to the final flush.
	if asJSON {
		_ = json.NewEncoder(t.out).Encode(result)
	} else {
		for _, bad := range result.Errors {
			_, _ = fmt.Fprintln(t.out, text.Escape(bad.Path+": "+bad.Cause))
		}
		_, _ = fmt.Fprintf(t.out, "datasets checked: %d (%s); errors: %d\n", result.Datasets, bytesText(result.Bytes), len(result.Errors))
	}
	if len(result.Errors) > 0 {
		return exitStatus(exitFailure)
	}
	return nil
}

// isView is true of slices too, since a check covers a whole dataset.
func isView(node tree.Node) bool {
	if dataset, ok := node.(*tree.Dataset); ok {
		summary, err := dataset.Summary()
		return err == nil && summary.Sliced // the check reports the error
	}
	_, isFile := node.(tree.File)
	return isFile
}

func checkAll(datasets []*tree.Dataset, bar *progress) (faults []fault) {
	defer bar.clear()
	var mu sync.Mutex
	var work errgroup.Group
	work.SetLimit(checkedAtOnce)
	for _, dataset := range datasets {
		work.Go(func() error {
			size, _ := dataset.Size()
			dataset.Check(func(share float64) {
				mu.Lock()
				defer mu.Unlock()
				bar.add(int64(share * float64(size)))
			}, func(finding mapper.Finding) {
				mu.Lock()
				defer mu.Unlock()
				faults = append(faults, fault{dataset.Path(), finding.Chunk, finding.Err.Error()})
			})
			return nil
		})
	}
	_ = work.Wait() // faults are not errors of the work
	return faults
}
