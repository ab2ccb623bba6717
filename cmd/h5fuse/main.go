// Command h5fuse shows the datasets of HDF5 files as flat files.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"h5fuse/cmd/h5fuse/internal/early"
	"h5fuse/internal/hdf5/helper"
	"h5fuse/internal/remote"
	"h5fuse/internal/text"
)

// version is set by the build.
var version = "devel"

const (
	exitFailure = 1
	exitMisuse  = 2
)

// exitStatus ends the program without a message, as one has been printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// failure marks an error of a command that was used rightly. All others are misuse.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func running(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := run(command.Context(), args); err != nil {
			return failure{err}
		}
		return nil
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "h5fuse",
		Short:         "Show the datasets of HDF5 files as flat files, decoded on every core",
		Example:       "  h5fuse ls file.h5\n  mkdir h5 && h5fuse mount file.h5 h5\n  h5fuse cat file.h5 'frames[0].png' > frame.png",
		Version:       fmt.Sprintf("%s (libhdf5 %s)", version, helper.LibraryVersion()),
		SilenceErrors: true, SilenceUsage: true, DisableSuggestions: true,
		RunE: func(command *cobra.Command, _ []string) error {
			_ = command.Usage()
			return exitStatus(exitMisuse)
		},
	}
	root.SetVersionTemplate("h5fuse {{.Version}}\n")
	root.AddCommand(mountCommand(), unmountCommand(), statusCommand(), lsCommand(), infoCommand(), catCommand(), serveCommand(), checkCommand(), mapCommand(), pathsTopic())
	root.SetArgs(fromMountHelper(os.Args[1:]))
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = root.RunE // so that an unknown shell is misuse
	}
	return root
}

func run() int {
	defer early.Stop()
	command, err := rootCommand().ExecuteC()
	var status exitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case errors.As(err, &failure{}):
		complain(cmp.Or(misunderstanding(command, err), explain(err)))
		return exitFailure
	}
	complain(cmp.Or(misunderstanding(command, err), fmt.Sprintf("%v; see %s --help", err, command.CommandPath())))
	return exitMisuse
}

func complain(message string) {
	fmt.Fprintln(os.Stderr, "h5fuse:", text.Escape(remote.Redact(message)))
}

func main() {
	hideSecretsFromPS()
	os.Exit(run())
}
