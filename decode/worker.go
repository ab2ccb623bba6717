package decode

import (
	"fmt"

	"h5fuse/decode/internal/inflate"
)

// Worker holds codec state for one goroutine at a time. The zero value is
// ready, and it needs no closing.
type Worker struct {
	// Share, unless nil, lets the blocks of a large chunk be decoded side by side. It runs work on
	// this worker and on up to so many idle others, tells each the size of the crew, and returns the
	// first error when all are done.
	Share func(others int, work func(w *Worker, crew int) error) error

	inflater    *inflater
	lanes       inflate.Decoder
	zstd        *zstdDecoder
	stage       []byte // between the two stages of bitshuffle or VBZ
	maskedSteps []step
}

// Decode undoes the filters of p that mask does not skip. It fills all of dst,
// which must be one chunk long, or fails and leaves dst undefined. scratch holds
// at least p.ScratchBytes(). src is not modified. The three must not overlap.
//
// Only the first needed bytes of the chunk lie inside its dataset. The writer may
// have left out any of the rest, and what it left out becomes zeros.
func (w *Worker) Decode(p *Pipeline, dst, src, scratch []byte, mask uint32, needed int) error {
	if len(dst) != p.chunkBytes {
		return fmt.Errorf("output buffer has %d bytes for a chunk of %d", len(dst), p.chunkBytes)
	}
	if needed < 0 || needed > p.chunkBytes {
		return fmt.Errorf("%d bytes are needed of a chunk of %d", needed, p.chunkBytes)
	}
	if len(scratch) < p.scratchBytes {
		return fmt.Errorf("scratch buffer has %d of %d bytes", len(scratch), p.scratchBytes)
	}
	if i := p.firstUnsupported(mask); i >= 0 {
		return filterError(p.filters[i].ID, errUnsupported)
	}
	steps := p.steps
	if mask != 0 {
		w.maskedSteps, _ = p.plan(w.maskedSteps, mask)
		steps = w.maskedSteps
	}
	n, err := w.runAll(steps, dst, src, scratch[:p.scratchBytes], len(dst)-needed)
	if err == nil {
		clear(dst[n:])
	}
	return err
}

// runAll returns how much of dst it filled: all but spare bytes at most.
func (w *Worker) runAll(steps []step, dst, data, scratch []byte, spare int) (int, error) {
	for i := len(steps) - 1; i >= 0; i-- {
		s := &steps[i]
		if s.target == toDstChecked {
			return unshuffleChecked(s.Params, dst, data, spare)
		}
		var err error
		if data, err = w.run(s, dst, data, scratch, spare); err != nil {
			return 0, filterError(s.ID, err)
		}
		if s.target == toDst {
			return len(data), nil
		}
	}
	if err := checkSize(len(data), len(dst), spare); err != nil {
		return 0, fmt.Errorf("unfiltered chunk: %w", err)
	}
	return copy(dst, data), nil
}

// run returns the output of one step.
func (w *Worker) run(s *step, dst, src, scratch []byte, spare int) (out []byte, err error) {
	if s.target == inPlace {
		out, err = stripChecksum(src)
	} else {
		out = s.buffer(dst, scratch)
		var n int
		n, err = s.codec.undo(w, s.Params, out, src)
		out = out[:n]
	}
	if err == nil && s.exact {
		err = checkSize(len(out), s.size, spare)
	}
	return out, err
}

func (s *step) buffer(dst, scratch []byte) []byte {
	if s.target == toScratchStart {
		return scratch[:s.size]
	}
	if s.target == toScratchEnd {
		return scratch[len(scratch)-s.size:]
	}
	return dst
}

// keptStageBytes bounds what an idle Worker holds. A usual block of bitshuffle has 8 KiB, and a
// nanopore read a few hundred.
const keptStageBytes = 4 << 20

func (w *Worker) stageBuffer(n int) []byte {
	if n > keptStageBytes {
		return make([]byte, n)
	}
	if n > len(w.stage) {
		w.stage = make([]byte, n)
	}
	return w.stage[:n]
}

// Undo reverses one filter, whose output must fit in dst, and returns the size
// of that output. dst and src must not overlap.
func (w *Worker) Undo(f Filter, dst, src []byte) (int, error) {
	c := codecFor(f.ID)
	if c == nil {
		return 0, filterError(f.ID, errUnsupported)
	}
	n, err := c.undo(w, f.Params, dst, src)
	if err != nil {
		return 0, filterError(f.ID, err)
	}
	return n, nil
}
