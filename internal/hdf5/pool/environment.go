package pool

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"h5fuse/internal/hdf5/wire"
)

var holdsURL = regexp.MustCompile(`(?i)(https?|s3)://`)

// helperEnvironment is settled with the pool, while relative plugin paths still mean what the user meant.
func helperEnvironment() []string {
	environment := []string{wire.HelperVariable + "=1", "HDF5_USE_FILE_LOCKING=FALSE", "GOMAXPROCS=2"}
	for _, setting := range os.Environ() {
		switch name, value, _ := strings.Cut(setting, "="); {
		case name == "HDF5_PLUGIN_PATH":
			environment = append(environment, name+"="+absolutePluginPath(value))
		case strings.HasPrefix(name, "HDF5_"), strings.HasPrefix(name, "AWS_"), name == "H5FUSE_TOKEN", name == "GOMAXPROCS":
			// The first would redirect libhdf5's drivers and paths, and the next two are secrets.
		case strings.HasSuffix(strings.ToLower(name), "_proxy"), holdsURL.MatchString(value):
			// A helper uses no network, and these may hold passwords. sudo copies its command line to a variable.
		default:
			environment = append(environment, setting)
		}
	}
	return environment
}

// absolutePluginPath rewrites a value of HDF5_PLUGIN_PATH for a process in another directory.
func absolutePluginPath(value string) string {
	var directories []string
	for _, element := range filepath.SplitList(value) {
		// "$UNSET:/plugins" does not ask for the working directory, and a colon in the name of
		// that would make two directories of one.
		if directory, err := filepath.Abs(element); element != "" && err == nil && !strings.Contains(directory, ":") {
			directories = append(directories, directory)
		}
	}
	return strings.Join(directories, ":")
}
