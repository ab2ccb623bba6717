package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/task"
	"h5fuse/internal/text"
	"h5fuse/internal/tree"
	"h5fuse/mapper"
)

// checkedAtOnce datasets keep the workers busy when each has only a chunk or two.
const checkedAtOnce = 8

func checkCommand() *cobra.Command {
	var asJSON, strict bool
	command := inspecting(&cobra.Command{
		Use:   "check [flags] SOURCE [PATH]",
		Short: "Decode every chunk and list the bad ones, without mounting",
		Long:  "Decode every chunk in parallel and list the bad ones. The exit status is 1 if there are any.",
	}, func(ctx context.Context, t target) error { return check(ctx, t, asJSON, strict) })
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return command
}

// checked is the output of check --json.
type checked struct {
	Datasets int       `json:"datasets"`
	Bytes    int64     `json:"bytes"`
	Errors   []finding `json:"errors"`
	Warnings []finding `json:"warnings"`
	Skipped  int       `json:"skipped"`
}

type finding struct {
	Path  string  `json:"path"`
	Chunk []int64 `json:"chunk,omitempty"`
	Cause string  `json:"cause"`
}

func check(ctx context.Context, t target, asJSON, strict bool) error {
	root := tree.Object(t.node)
	if a, isArray := root.(*array.Array); root == nil || isArray && !a.IsWhole() {
		return fmt.Errorf("%s is a view; name its dataset", t.path) // a check covers a whole dataset
	}
	t.leaveOut(isBadFile)
	result := checked{Errors: []finding{}}
	var arrays []sized
	for node, err := range catalog.Distinct(ctx, root) {
		if err != nil {
			result.addError(node.Path(), err)
			continue
		}
		switch node := node.(type) {
		case *catalog.Unreadable:
			result.Datasets++
			result.addError(node.Path(), node.Problem)
			continue
		case *array.Array:
			size := sizeOf(ctx, node)
			arrays = append(arrays, sized{node, size})
			result.Datasets++
			result.Bytes += size
		case *catalog.Folder:
			result.addSkipped(node)
		}
		warnOfAttributes(ctx, t, node)
	}
	result.Errors = append(result.Errors, checkAll(ctx, arrays, newProgress(result.Bytes, "checking"))...)
	result.Warnings = t.findings()
	slices.SortFunc(result.Errors, compareFindings)
	slices.SortFunc(result.Warnings, compareFindings)
	// The verdict stands even if nobody reads it, so a failure to write is left to the final flush.
	if asJSON {
		_ = json.NewEncoder(t.out).Encode(result)
	} else {
		result.writeText(t.out)
	}
	if len(result.Errors) > 0 || strict && len(result.Warnings) > 0 {
		return exitStatus(exitFailure)
	}
	return nil
}

func compareFindings(a, b finding) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), slices.Compare(a.Chunk, b.Chunk), cmp.Compare(a.Cause, b.Cause))
}

func isBadFile(err error) bool { return errors.As(err, &catalog.BadFileError{}) }

func (c *checked) addError(path string, err error) {
	c.Errors = append(c.Errors, finding{Path: path, Cause: explain(err)})
}

func (c *checked) addSkipped(folder *catalog.Folder) {
	reasons, others := folder.Skipped()
	c.Skipped += others
	for name, err := range reasons {
		if isBadFile(err) {
			c.addError(pathexpr.Join(folder.Path(), name), err)
		} else {
			c.Skipped++
		}
	}
}

func (c *checked) writeText(out io.Writer) {
	for _, bad := range c.Errors {
		_, _ = fmt.Fprintln(out, text.Escape(bad.Path+": "+bad.Cause))
	}
	if c.Skipped > 0 || len(c.Warnings) > 0 {
		_, _ = fmt.Fprintf(out, "files skipped: %d; warnings: %d\n", c.Skipped, len(c.Warnings))
	}
	_, _ = fmt.Fprintf(out, "datasets checked: %d (%s); errors: %d\n", c.Datasets, bytesText(c.Bytes), len(c.Errors))
}

func warnOfAttributes(ctx context.Context, t target, node catalog.Node) {
	attributes, err := node.Attributes(ctx, attribute.All)
	if err != nil {
		t.warn(node.Path(), fmt.Errorf("attributes: %w", err))
	}
	for _, a := range attributes {
		if a.Problem != nil {
			t.warn(node.Path(), fmt.Errorf("attribute %s: %w", a.Name, a.Problem))
		}
	}
}

type sized struct {
	*array.Array
	size int64
}

// sizeOf is 0 for an array that cannot be measured. Its check tells why.
func sizeOf(ctx context.Context, a *array.Array) int64 {
	size, err := a.Size(ctx)
	if err != nil {
		return 0
	}
	return size
}

func checkAll(ctx context.Context, arrays []sized, bar *progress) (findings []finding) {
	defer bar.clear()
	var mu sync.Mutex
	work := task.Fan{Spare: make(task.Spare, checkedAtOnce)}
	for _, a := range arrays {
		progress := func(share float64) {
			mu.Lock()
			defer mu.Unlock()
			bar.add(int64(share * float64(a.size)))
		}
		found := func(found mapper.Finding) {
			mu.Lock()
			defer mu.Unlock()
			findings = append(findings, finding{a.Path(), found.Chunk, explain(found.Err)})
		}
		work.Go(func() error {
			checkArray(ctx, a.Array, progress, found)
			return nil
		})
	}
	if panicked := work.Wait(); panicked != nil {
		findings = append(findings, finding{Path: "/", Cause: explain(panicked)})
	}
	return findings
}

// checkArray names the member of a join that a finding is about.
func checkArray(ctx context.Context, a *array.Array, progress func(share float64), found func(mapper.Finding)) {
	members := a.Members()
	if members == nil {
		catalog.FirstDataset(a).Check(ctx, progress, found)
		return
	}
	for _, member := range members {
		checkArray(ctx, member, func(share float64) { progress(share / float64(len(members))) }, func(f mapper.Finding) {
			found(mapper.Finding{Chunk: f.Chunk, Err: fmt.Errorf("%s: %w", member.Path(), f.Err)})
		})
	}
}
