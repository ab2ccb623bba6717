//go:build profile

package main

import (
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
)

// A binary built with -tags profile writes pprof profiles to $H5FUSE_PROFILE when its source is closed.
func init() {
	startProfile = func() (stop func()) {
		create := func(name string) *os.File {
			file, err := os.Create(filepath.Join(os.Getenv("H5FUSE_PROFILE"), name+".pprof"))
			if err != nil {
				log.Fatal(err)
			}
			return file
		}
		runtime.SetMutexProfileFraction(1)
		files := map[string]*os.File{"mutex": create("mutex"), "allocs": create("allocs")}
		if err := pprof.StartCPUProfile(create("cpu")); err != nil {
			log.Fatal(err)
		}
		return func() {
			pprof.StopCPUProfile()
			runtime.GC()
			for name, file := range files {
				if err := pprof.Lookup(name).WriteTo(file, 0); err != nil {
					log.Print(err)
				}
			}
		}
	}
}
