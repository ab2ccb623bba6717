package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"h5fuse/internal/mountpoint"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// checkNotMounted refuses a directory in a mount, where every group would pass for an empty folder.
// A file there is left alone, since a dataset may hold an HDF5 file.
func checkNotMounted(name string) error {
	if stat, err := os.Stat(name); err != nil || !stat.IsDir() {
		return nil //nolint:nilerr // opening it tells what is wrong
	}
	if advice := sourceOfMount(name); advice != "" {
		return fmt.Errorf("%s: %s", name, advice)
	}
	return nil
}

// sourceOfMount is empty unless a path lies in a mount.
func sourceOfMount(name string) string {
	mount, inside := mountpoint.Holding(name)
	if mount == nil {
		return ""
	}
	example := "h5fuse ls " + shellWord(mount.Source)
	if inside != "" {
		example += " " + shellWord(inside)
	}
	return "this is in an h5fuse mount; give h5fuse the source itself, as in: " + example
}

// sourceHint is advice for a command that has failed, if its arguments suggest a misunderstanding of SOURCE.
func sourceHint(command *cobra.Command) string {
	args := command.Flags().Args()
	if len(args) == 0 || !strings.Contains(command.Use, "SOURCE") {
		return ""
	}
	name := args[0]
	if source.IsURL(name) {
		name, _, _ = strings.Cut(name, "?")
	}
	stat, err := os.Stat(name)
	switch {
	case err != nil && pathexpr.IsPattern(name):
		dir, pattern := splitPattern(name)
		return patternHint(command, dir, pattern, args[1:])
	case err != nil || stat.IsDir():
		return ""
	case len(args) > 1 && isLike(name, args[1]):
		rest := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return isLike(name, arg) })
		return patternHint(command, filepath.Dir(name), "*"+filepath.Ext(name), rest)
	}
	if advice := sourceOfMount(name); advice != "" {
		return "; " + advice
	}
	return ""
}

// isLike reports whether a shell could have matched a file with the same pattern as the first.
func isLike(first, other string) bool {
	stat, err := os.Stat(other)
	return err == nil && !stat.IsDir() && filepath.Ext(other) == filepath.Ext(first)
}

// splitPattern cuts a path before its first name that is a pattern.
func splitPattern(name string) (dir, pattern string) {
	names := strings.Split(name, "/")
	first := slices.IndexFunc(names, pathexpr.IsPattern)
	if first == 0 {
		return ".", name
	}
	return strings.Join(names[:first], "/") + "/", strings.Join(names[first:], "/")
}

func patternHint(command *cobra.Command, dir, pattern string, rest []string) string {
	const advice = "; for many files, give their directory as the SOURCE, and put the pattern in the path"
	if !strings.Contains(command.Use, "PATH") {
		return fmt.Sprintf("%s: %s %s, and then open %s", advice, command.CommandPath(),
			strings.Join(slices.Insert(rest, 0, shellWord(dir)), " "), shellWord(path.Join(slices.Concat(rest, []string{pattern})...)))
	}
	if len(rest) > 0 {
		pattern = path.Join(pattern, rest[0])
	}
	return fmt.Sprintf("%s: %s %s %s", advice, command.CommandPath(), shellWord(dir), shellWord(pattern))
}

var plainWord = regexp.MustCompile(`^[\w./:+,=@][\w./:+,=@-]*$`)

// shellWord quotes a word if a shell would change it.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
