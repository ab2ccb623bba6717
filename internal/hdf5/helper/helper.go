// Package helper is the only code that calls libhdf5. A program that links it becomes a helper
// process, before its main function runs, when a pool starts it again with wire.HelperVariable set.
package helper

// #include "binding.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"h5fuse/decode"
	"h5fuse/internal/collector"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/wire"

	"golang.org/x/sys/unix"
)

// ballastBytes are for collector.Tune.
const ballastBytes = 4 << 20

// state is global because libhdf5 is, and calls back.
var state struct {
	conn       *wire.Conn[wire.Reply, wire.Request]
	progress   *wire.Progress
	access     C.hid_t
	handles    handles
	sources    map[uint64]*openSource
	opening    *openSource
	verifying  *openFile // whose heap the stored lengths being read are checked against
	unverified error     // the first of them that was wrong
	cause      error     // why the last callback failed, which libhdf5 has no way to pass on
	// transient fails the request being served, whatever libhdf5 or we have made of it.
	transient error
	buffer    []byte

	decoder    decode.Worker
	chunkLimit int64 // the most that a filter may produce in the read under way
	lengthType C.hid_t
}

func init() {
	if os.Getenv(wire.HelperVariable) == "" {
		return
	}
	if err := serveAll(); err != nil {
		fmt.Fprintln(os.Stderr, "h5fuse helper:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serveAll answers the pool's requests until that goes away.
func serveAll() error {
	runtime.LockOSThread() // libhdf5 keeps its error stack per thread
	collector.Tune(ballastBytes)
	var err error
	if state.progress, _, err = wire.MapProgress(os.NewFile(wire.ProgressFD, "progress")); err != nil {
		return fmt.Errorf("%s is for h5fuse itself to set: %w", wire.HelperVariable, err)
	}
	go exitWithDaemon()
	state.conn = wire.NewConn[wire.Reply, wire.Request](os.NewFile(wire.MessageFD, "daemon"))
	state.sources = map[uint64]*openSource{}
	state.handles = newHandles()
	if err := attempt(startLibrary); err != nil {
		return err
	}
	state.progress.Started.Store(true)
	for {
		req, err := state.conn.Receive()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := state.conn.Payload(scratch(req.Payload)); err != nil {
			return err
		}
		state.cause, state.transient = nil, nil
		var answer wire.Reply
		var payload []byte
		if err := attempt(func() { payload = serve(req, &answer) }); err != nil || state.transient != nil {
			answer, payload = wire.Reply{Problem: fault.Of(cmp.Or(state.transient, err))}, nil
		}
		answer.Payload = len(payload)
		if err := state.conn.Send(&answer, payload); err != nil {
			return err
		}
	}
}

func startLibrary() {
	must(C.H5open())
	must(C.H5Eset_auto2(C.H5E_DEFAULT, nil, nil))
	registerFilters()
	setPluginPath()
	state.access, state.lengthType = must(C.h5f_access_list()), must(C.h5f_length_type())
}

// exitWithDaemon ends the helper when the daemon's end of the socket closes, even if libhdf5 is
// spinning. A parent-death signal would not do: it comes when the thread that forked ends.
func exitWithDaemon() {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: wire.PassingFD}}, -1); err == nil {
			_ = unix.Kill(os.Getpid(), unix.SIGKILL)
		}
	}
}

// scratch returns the buffer that holds a request's payload, and then its reply's.
func scratch(size int) []byte {
	if size > len(state.buffer) {
		state.buffer = append(state.buffer, make([]byte, size-len(state.buffer))...)
	}
	return state.buffer[:size]
}

func serve(req *wire.Request, answer *wire.Reply) (payload []byte) {
	file := state.handles.file(req.File)
	file.askedAbout(max(1, len(req.Addrs)))
	switch req.Op {
	case wire.Root:
		answer.Addr, answer.Size = file.root, file.declaredSize()
		return nil
	case wire.Objects:
		file.describeAll(req.Addrs, answer)
		return nil
	case wire.BatchAttributes:
		answer.ByObject = file.batchAttributes(req.Addrs, req.Query)
		return nil
	case wire.Naming:
		answer.Naming = file.naming(req.Addrs)
		return nil
	case wire.BatchStorage:
		answer.Storages = file.batchStorage(req.Addrs, req.WithSizes)
		return nil
	}
	object := state.handles.object(req.File, req.Addr)
	if req.Shape != nil {
		if answer.Shrunk = !object.dataset().assume(req.Shape); answer.Shrunk {
			return nil
		}
	}
	switch req.Op {
	case wire.Links:
		payload, answer.TooMany = listLinks(object.id, req.Count)
	case wire.Link:
		answer.Link = file.findLink(object.id, req.Name)
	case wire.Attributes:
		answer.Attributes = object.attributes(req.Query)
	case wire.Storage:
		answer.Storage = object.dataset().storage()
	case wire.StoredSize:
		answer.Size = int64(C.H5Dget_storage_size(object.id))
	case wire.Locate:
		answer.Chunks = object.dataset().locate(req.First, req.Count)
	case wire.Written:
		answer.Written = object.dataset().written(req.Addr, req.First)
	case wire.ReadChunk:
		payload = object.dataset().readChunk(req.First)
	case wire.Convert:
		to := object.dataset().converted
		if req.ToFile != 0 {
			to = state.handles.object(req.ToFile, req.ToAddr).dataset().stored
		}
		payload = object.dataset().convert(to, req.Count)
	case wire.Elements:
		payload, answer.Sizes = object.dataset().elements(req.First, req.Count, req.Format)
	default:
		fail(fmt.Errorf("unknown request %d", req.Op))
	}
	return payload
}
