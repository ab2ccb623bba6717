package helper

/*
#cgo LDFLAGS: -ldl
#include "binding.h"
*/
import "C"

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// setPluginPath settles where the helper's libhdf5 looks for filter plugins.
func setPluginPath() {
	directories := takePluginPath()
	if private, found := privatePlugins(); found {
		if _, chosen := os.LookupEnv("HDF5_PLUGIN_PATH"); chosen {
			directories = append(directories, private)
		} else {
			// This library's own default lies on the machine that built it.
			directories = append([]string{private}, systemPlugins()...)
		}
	}
	for _, directory := range inSearchOrder(directories) {
		must(C.H5PLappend(cString(directory)))
	}
}

// takePluginPath empties libhdf5's search path, which is HDF5_PLUGIN_PATH or else its default.
func takePluginPath() []string {
	var count C.uint
	must(C.H5PLsize(&count))
	directories := make([]string, count)
	for i := range directories {
		directories[i] = fetchString(func(buffer *C.char, size C.size_t) C.ssize_t { return C.H5PLget(0, buffer, size) })
		must(C.H5PLremove(0))
	}
	return directories
}

// privatePlugins finds the plugins that packaging/gather-libraries puts beside libhdf5.
func privatePlugins() (directory string, found bool) {
	library := C.GoString(C.h5f_library_path())
	directory = filepath.Join(filepath.Dir(library), "h5fuse-plugins")
	_, err := os.Stat(directory)
	return directory, library != "" && err == nil
}

// systemPlugins lists where the system's libhdf5 would look: on Debian, and as its makers build it.
func systemPlugins() []string {
	// Glob lists the directory at each level below a wildcard, and these hold thousands of libraries.
	directories, _ := filepath.Glob("/usr/lib/*-linux-gnu")
	for i, libraries := range directories {
		directories[i] = filepath.Join(libraries, "hdf5/serial/plugins")
	}
	return append(directories, "/usr/local/hdf5/lib/plugin")
}

// inSearchOrder keeps one directory from hiding the others. libhdf5 1.x ends its whole search at
// one that it cannot list, which is left out, or at a library that it cannot stat, so that goes last.
func inSearchOrder(directories []string) []string {
	var sound, flawed []string
	for _, directory := range directories {
		entries, err := os.ReadDir(directory)
		if err != nil {
			continue
		}
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			if !strings.HasPrefix(entry.Name(), "lib") {
				return false
			}
			_, err := os.Stat(filepath.Join(directory, entry.Name()))
			return err != nil
		}) {
			flawed = append(flawed, directory)
		} else {
			sound = append(sound, directory)
		}
	}
	return append(sound, flawed...)
}
