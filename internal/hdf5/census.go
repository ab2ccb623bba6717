package hdf5

// #include "binding.h"
import "C"

import (
	"errors"
	"slices"
	"time"
)

// A census is bounded, since libhdf5 walks the index from its start for each chunk.
const (
	censusChunks = 1 << 14
	censusTime   = 3 * time.Second
)

var errNoCensus = errors.New("the written chunks cannot be listed")

// census lists the numbers of the written chunks. H5Dget_chunk_info gives wrong coordinates for
// some indexes, so the list counts only if each is distinct and is found where it should be.
func (d *openDataset) census() []int64 {
	space := must(C.H5Dget_space(d.id))
	defer release(space)
	var count C.hsize_t
	must(C.H5Dget_num_chunks(d.id, space, &count))
	if count > censusChunks {
		fail(errNoCensus)
	}
	var numbers []int64
	corner := make([]int64, C.H5S_MAX_RANK+1)[:len(d.shape)]
	for start := time.Now(); len(numbers) < int(count); {
		helper.progress.steps.Add(1)
		must(C.H5Dget_chunk_info(d.id, space, C.hsize_t(len(numbers)), sizes(corner), nil, nil, nil))
		number := int64(0)
		for axis, n := range d.shape {
			if corner[axis] < 0 || corner[axis] >= n {
				fail(errNoCensus)
			}
			number = number*((n+d.chunk[axis]-1)/d.chunk[axis]) + corner[axis]/d.chunk[axis]
		}
		if chunk, _ := d.locateAt(corner); chunk.Size == 0 || time.Since(start) > censusTime {
			fail(errNoCensus)
		}
		numbers = append(numbers, number)
	}
	if slices.Sort(numbers); len(slices.Compact(numbers)) != int(count) {
		fail(errNoCensus)
	}
	return numbers
}
