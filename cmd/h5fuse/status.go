package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"h5fuse/internal/mountpoint"
	"h5fuse/internal/opened"
	"h5fuse/internal/problems"
	"h5fuse/internal/text"
	"h5fuse/mapper"
)

// status is the output of status --json.
type status struct {
	Source    string `json:"source"`
	PID       int    `json:"pid"`
	Reads     int64  `json:"reads"`
	BytesRead int64  `json:"bytes_read"`
	mapper.Stats
	MemoryBytes    int64              `json:"memory_bytes"`
	Helpers        int                `json:"helpers"`
	HelperRestarts int                `json:"helper_restarts"`
	Goroutines     int                `json:"goroutines"`
	OpenFiles      int                `json:"open_files"`
	Errors         []problems.Problem `json:"errors"`
}

func encodeStatus(source *opened.Source, reads, bytesRead int64, latest *problems.Log) []byte {
	stats := source.Stats()
	encoded, _ := json.Marshal(status{ // no field can fail to encode
		Source: source.Root().Origin().Name, PID: os.Getpid(), Reads: reads, BytesRead: bytesRead, Stats: stats.Engine,
		MemoryBytes: stats.Helpers.MemoryBytes, Helpers: stats.Helpers.Helpers, HelperRestarts: stats.Helpers.Restarts,
		Goroutines: runtime.NumGoroutine(), OpenFiles: stats.OpenFiles, Errors: latest.Latest(),
	})
	return encoded
}

func statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:               "status [--json] PATH",
		Short:             "Show a mount's counters, and why reads in it have failed",
		Long:              "Show a mount's counters and its latest errors. PATH is the mount point, or any path below it.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeMounts,
		RunE:              running(func(_ context.Context, args []string) error { return showStatus(args[0], asJSON) }),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func readStatus(point mountpoint.Point) (state status, encoded []byte, err error) {
	encoded = make([]byte, 64<<10)
	size, err := unix.Getxattr(string(point), mountpoint.StatusXattr, encoded)
	if err != nil {
		return state, nil, fmt.Errorf("cannot read the status of %s: %w", point, err)
	}
	err = json.Unmarshal(encoded[:size], &state)
	return state, encoded[:size], err
}

func showStatus(dir string, asJSON bool) error {
	if mount, _ := mountpoint.Holding(dir); mount != nil {
		dir = mount.Mountpoint
	}
	point, err := mountpoint.Resolve(dir)
	if err != nil {
		return err
	}
	if err := point.CheckOurs(); err != nil {
		return err
	}
	if err := point.CheckAlive(); err != nil {
		return err
	}
	state, encoded, err := readStatus(point)
	if err != nil {
		return err
	}
	if asJSON {
		_, err = fmt.Fprintf(stdout(), "%s\n", encoded)
	} else {
		_, err = fmt.Print(state)
	}
	return err
}

func bytesText(n int64) string { return humanize.IBytes(uint64(n)) }

func (s status) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "source          %s\n", text.Escape(s.Source))
	fmt.Fprintf(&out, "daemon          pid %d, %d helpers, %d replaced\n", s.PID, s.Helpers, s.HelperRestarts)
	fmt.Fprintf(&out, "reads           %d (%s)\n", s.Reads, bytesText(s.BytesRead))
	fmt.Fprintf(&out, "cache hits      %d (%d misses)\n", s.CacheHits, s.CacheMisses)
	fmt.Fprintf(&out, "chunks decoded  %d\n", s.ChunksDecoded)
	fmt.Fprintf(&out, "memory          %s (cache %s of %s)\n", bytesText(s.MemoryBytes), bytesText(s.CacheBytes), bytesText(s.CacheLimit))
	if len(s.Errors) == 0 {
		return out.String() + "latest errors   none\n"
	}
	out.WriteString("latest errors\n")
	for _, problem := range s.Errors {
		fmt.Fprintf(&out, "  %s  %s", problem.Time.Local().Format(time.DateTime), text.Escape(problem.Path+": "+problem.Cause))
		if problem.Count > 1 {
			fmt.Fprintf(&out, " (%d times)", problem.Count)
		}
		out.WriteString("\n")
	}
	return out.String()
}
