package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"h5fuse/internal/mountpoint"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// errInMount is for a directory in a mount, where every group would pass for an empty folder.
var errInMount = errors.New("a directory in an h5fuse mount cannot be a source")

// checkNotMounted leaves a file alone, since a dataset may hold an HDF5 file.
func checkNotMounted(name string) error {
	stat, err := os.Stat(name)
	if isDir := err == nil && stat.IsDir(); !isDir {
		return nil
	}
	if mount, _ := mountpoint.Holding(name); mount != nil {
		return errInMount
	}
	return nil
}

// misunderstanding explains the failure of a command whose SOURCE is not what h5fuse takes for one. Otherwise it is empty.
func misunderstanding(command *cobra.Command, failure error) string {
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
		return name + ": " + patternHint(command, dir, pattern, args[1:])
	case errors.Is(err, syscall.ENOTDIR) && takesPath(command):
		file, inside := splitAtFile(name)
		return fmt.Sprintf("give the file and the path in it as two arguments: %s %s %s", command.CommandPath(), shellWord(file), shellWord(inside))
	case err != nil:
		return ""
	case !stat.IsDir() && len(args) > 1 && isLike(name, args[1]):
		pattern, rest := patternOf(args)
		if len(rest) == 0 && strings.HasSuffix(command.Use, "DIR") {
			return "" // the last file was meant as the mount point
		}
		return patternHint(command, filepath.Dir(name), pattern, rest)
	}
	return mountHint(command, name, failure)
}

func takesPath(command *cobra.Command) bool { return strings.Contains(command.Use, "PATH") }

// mountHint is empty unless a path lies in a mount.
func mountHint(command *cobra.Command, name string, failure error) string {
	mount, inside := mountpoint.Holding(name)
	if mount == nil {
		return ""
	}
	example := command.CommandPath() + " " + shellWord(mount.Source)
	if inside != "" && takesPath(command) {
		example += " " + shellWord(inside)
	}
	return fmt.Sprintf("%s is in an h5fuse mount, where ordinary programs can read it; give h5fuse the source itself: %s (%s)", name, example, explain(failure))
}

// splitAtFile cuts a path that goes on below a file.
func splitAtFile(name string) (file, inside string) {
	for file = name; file != filepath.Dir(file); file = filepath.Dir(file) {
		if _, err := os.Stat(file); err == nil {
			break
		}
	}
	return file, strings.TrimPrefix(filepath.Clean(name), file+"/")
}

// isLike reports whether a shell could have matched a file with the same pattern as the first.
func isLike(first, other string) bool {
	stat, err := os.Stat(other)
	return err == nil && !stat.IsDir() && filepath.Ext(other) == filepath.Ext(first)
}

// patternOf guesses the pattern that a shell has expanded into the first arguments.
func patternOf(args []string) (pattern string, rest []string) {
	extension := filepath.Ext(args[0])
	prefix := strings.TrimSuffix(filepath.Base(args[0]), extension)
	for rest = args; len(rest) > 0 && isLike(args[0], rest[0]); rest = rest[1:] {
		for !strings.HasPrefix(filepath.Base(rest[0]), prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return strings.TrimRight(strings.ToValidUTF8(prefix, ""), "0123456789") + "*" + extension, rest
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
	const advice = "for many files, give their directory as the SOURCE, and put the pattern in the path"
	if !takesPath(command) {
		return fmt.Sprintf("%s: %s %s, and then open %s", advice, command.CommandPath(),
			strings.Join(slices.Concat([]string{shellWord(dir)}, rest), " "), shellWord(path.Join(slices.Concat(rest, []string{pattern})...)))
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
