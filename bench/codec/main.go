// Codec prints the seconds that one core takes to decode chunks that are already in memory.
// It reads their description, as JSON, from stdin.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"h5fuse/decode"
)

type job struct {
	Path       string
	Passes     int // of which the best counts
	ChunkBytes int
	Filters    []decode.Filter
	Chunks     []struct{ Offset, Size int }
}

func main() {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		log.Fatal(err)
	}
	best, err := j.bestTime()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(best.Seconds())
}

func (j job) bestTime() (time.Duration, error) {
	file, err := os.ReadFile(j.Path)
	if err != nil {
		return 0, err
	}
	var worker decode.Worker
	pipeline := decode.NewPipeline(j.Filters, j.ChunkBytes)
	dst, scratch := make([]byte, j.ChunkBytes), make([]byte, pipeline.ScratchBytes())
	best := time.Duration(math.MaxInt64)
	for range j.Passes {
		start := time.Now()
		for _, c := range j.Chunks {
			if err := worker.Decode(pipeline, dst, file[c.Offset:c.Offset+c.Size], scratch, 0, len(dst)); err != nil {
				return 0, fmt.Errorf("chunk at %d: %w", c.Offset, err)
			}
		}
		best = min(best, time.Since(start))
	}
	return best, nil
}
