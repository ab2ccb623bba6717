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
	strictatime nodiratime auto noauto user nouser users owner group nofail _netdev comment default_permissions`)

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
		if flag == nil {
			return fmt.Errorf("unknown option %s", name)
		} else if !hasValue {
			value = flag.NoOptDefVal
		}
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// fromMountHelper recognises how mount.fuse runs a file system, as "h5fuse SOURCE DIR -o OPTIONS"
// and without PATH, and returns the arguments that it means.
func fromMountHelper(args []string) []string {
	if len(args) != 4 || args[2] != "-o" || args[0] == "mount" {
		return args
	}
	if os.Getenv("PATH") == "" {
		_ = os.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin") // a valid name cannot fail
	}
	return append([]string{"mount"}, args...)
}
