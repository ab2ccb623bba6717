package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"h5fuse/internal/builtin"
	"h5fuse/internal/opened"
	"h5fuse/internal/remote"
	"h5fuse/internal/source"
)

// readFlags are the flags of every command that reads a source.
type readFlags struct {
	cache, spill, maxChunk size
	spillFlag              *pflag.Flag
	workers, maxRequests   workerCount
	types, missing         choice
	remote                 remote.Options
	allowExternal          []string
	remaps                 remaps
	follow                 bool // which only mount, cat and serve can set
}

func (f *readFlags) register(flags *pflag.FlagSet) {
	defaults := opened.Defaults()
	f.cache, f.spill, f.maxChunk = size(defaults.Engine.CacheBytes), size(defaults.Engine.SpillBytes), size(defaults.Engine.MaxChunkBytes)
	f.workers, f.maxRequests, f.remote = workerCount(defaults.Engine.Workers), workerCount(defaults.Remote.MaxRequests), defaults.Remote
	f.types = choice{"native", []string{"native", "stored"}}
	f.missing = choice{"error", []string{"error", "fill"}}
	flags.Var(&f.missing, "missing", "what to give where a virtual source is missing or raw storage is short; fill also takes a plain 403 for a 404")
	flags.Var(&f.cache, "cache", "memory for cached and prefetched data, such as 512MiB or 2G")
	f.spillFlag = flags.VarPF(&f.spill, "spill", "", "disk space in TMPDIR for decoded chunks that the cache cannot hold; 0 for none")
	flags.Var(&f.workers, "workers", "chunks to decode at once")
	flags.Var(&f.types, "types", "serve numbers little-endian in standard types, or as stored")
	flags.Var(&f.maxChunk, "max-chunk", "refuse datasets whose decoded chunks are larger")
	flags.Var((*timeout)(&f.remote.Timeout), "timeout", "how long a server may stay silent before a request is tried again")
	flags.StringVar(&f.remote.Endpoint, "endpoint-url", "", "the `URL` of an S3 server other than AWS")
	flags.BoolVar(&f.remote.Unsigned, "no-sign-request", false, "read a public S3 bucket without credentials")
	flags.BoolVar(&f.remote.RequesterPays, "requester-pays", false, "accept the charges of an S3 bucket that passes them on")
	flags.Var(&f.maxRequests, "max-requests", "requests to a server at once")
	flags.StringArrayVar(&f.allowExternal, "allow-external", nil, "also let the source name files below `DIR` (repeatable)")
	flags.Var(&f.remaps, "remap", "look below NEW for the files that the source names below OLD (repeatable)")
}

// size is a number of bytes.
type size int64

func (s *size) String() string { return humanize.IBytes(uint64(*s)) }
func (s *size) Type() string   { return "SIZE" }

func (s *size) Set(value string) error {
	bytes, err := humanize.ParseBytes(value)
	if err != nil || bytes > math.MaxInt64/8 {
		return errors.New("want a size such as 512MiB or 2G")
	}
	*s = size(bytes)
	return nil
}

type timeout time.Duration

func (t *timeout) String() string { return time.Duration(*t).String() }
func (t *timeout) Type() string   { return "DURATION" }

func (t *timeout) Set(value string) error {
	duration, err := time.ParseDuration(value)
	if err != nil || duration <= 0 || duration > 24*time.Hour {
		return errors.New("want a duration such as 30s or 2m")
	}
	*t = timeout(duration)
	return nil
}

type workerCount int

const maxWorkers = 1024

func (w *workerCount) String() string { return strconv.Itoa(int(*w)) }
func (w *workerCount) Type() string   { return "N" }

func (w *workerCount) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > maxWorkers {
		return fmt.Errorf("want a number from 1 to %d", maxWorkers)
	}
	*w = workerCount(n)
	return nil
}

type remaps []source.Remap

func (*remaps) String() string { return "" }
func (*remaps) Type() string   { return "OLD=NEW" }

func (r *remaps) Set(value string) error {
	before, after, _ := strings.Cut(value, "=")
	if before == "" || after == "" {
		return errors.New("want OLD=NEW, such as /beamline/raw=/archive/raw")
	}
	*r = append(*r, source.Remap{Old: before, New: after})
	return nil
}

// views is a set of view suffixes.
type views []string

func (v *views) String() string { return strings.Join(*v, ",") }
func (v *views) Type() string   { return "VIEWS" }

func (v *views) Set(value string) error {
	for word := range strings.SplitSeq(value, ",") {
		suffixes := builtin.SuffixesFor(strings.TrimSpace(word))
		if suffixes == nil {
			return fmt.Errorf("want any of %s, or all", strings.Join(builtin.Suffixes(), ","))
		}
		*v = append(*v, suffixes...)
	}
	return nil
}

// choice is one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("want %s", strings.Join(c.allowed, " or "))
	}
	c.value = value
	return nil
}
