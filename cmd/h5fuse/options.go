package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// genericOptions are for mount(8) or systemd, or change nothing on a mount that is always read-only,
// nosuid and nodev, and has no executable file.
var genericOptions = strings.Fields(`defaults ro rw dev nodev suid nosuid exec noexec sync async atime noatime relatime
	norelatime strictatime nostrictatime diratime nodiratime lazytime nolazytime dirsync
	auto noauto user nouser users owner group nofail _netdev comment default_permissions`)

// mountOptions is -o, which sets the other flags in the spelling of fstab.
type mountOptions struct{ flags *pflag.FlagSet }

func (mountOptions) String() string { return "" }
func (mountOptions) Type() string   { return "OPTIONS" }

func (o mountOptions) Set(list string) error {
	for option := range strings.SplitSeq(list, ",") {
		name, value, hasValue := strings.Cut(option, "=")
		if name == "" || slices.Contains(genericOptions, name) || strings.HasPrefix(strings.ToLower(name), "x-") {
			continue
		}
		flag := o.flags.Lookup(strings.ReplaceAll(name, "_", "-"))
		switch {
		case flag == nil || name == "help":
			return fmt.Errorf("unknown option %s", name)
		case !hasValue && flag.NoOptDefVal == "":
			return fmt.Errorf("option %s needs a value", name)
		case !hasValue:
			value = flag.NoOptDefVal
		}
		flag.Changed = true
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// fromMountHelper recognises how mount.fuse runs a file system, as "h5fuse SOURCE DIR -o OPTIONS"
// and without PATH, and returns the arguments that it means. mount(8) makes the source's path absolute,
// so a slash tells it from a command.
func fromMountHelper(args []string) []string {
	if len(args) != 4 || args[2] != "-o" || !strings.Contains(args[0], "/") {
		return args
	}
	if os.Getenv("PATH") == "" {
		_ = os.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin") // a valid name cannot fail
	}
	return append([]string{"mount"}, args...)
}
