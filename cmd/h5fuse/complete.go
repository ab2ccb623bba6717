package main

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"h5fuse/internal/builtin"
	"h5fuse/internal/mountpoint"
	"h5fuse/internal/offer"
	"h5fuse/internal/text"
	"h5fuse/internal/tree"
)

// completionTime keeps a slow server from freezing the shell.
const completionTime = 5 * time.Second

// offered leaves out what does not continue the word, and what a shell's line-by-line protocol cannot carry.
func offered(word string, all []string) []string {
	return slices.DeleteFunc(all, func(choice string) bool {
		return !strings.HasPrefix(choice, word) || strings.ContainsFunc(choice, func(r rune) bool { return r != '\\' && text.Escape(string(r)) != string(r) })
	})
}

// completePaths offers files for the source, and then as many paths inside it as the command takes.
func (f *readFlags) completePaths(most int) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, word string) (choices []string, directive cobra.ShellCompDirective) {
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveDefault
		} else if len(args) > most || strings.Contains(word, "[") && strings.Contains(word, ":") { // bash would garble it
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(command.Context(), completionTime)
		defer cancel()
		if source, closeSource, err := f.open(ctx, args[0], "", nil, func(string, error) {}); err == nil {
			defer closeSource()
			choices = offered(word, pathsLike(ctx, source.Root(), word))
		}
		if len(choices) == 1 && strings.HasSuffix(choices[0], "/") {
			directive = cobra.ShellCompDirectiveNoSpace
		}
		return choices, directive | cobra.ShellCompDirectiveNoFileComp
	}
}

// pathsLike has the names beside a word's last, and after a dot the views of what precedes it.
func pathsLike(ctx context.Context, root tree.Dir, word string) (paths []string) {
	parent, last := path.Split(word)
	node, _ := tree.Find(ctx, root, parent)
	dir, ok := node.(tree.Dir)
	if !ok {
		return nil
	}
	for _, entry := range firstEntries(ctx, dir) {
		if _, isLink := entry.Node.(tree.Link); isLink && strings.HasPrefix(entry.Name, last) {
			entry.Node, _ = tree.Find(ctx, root, parent+entry.Name)
		}
		if _, isDir := entry.Node.(tree.Dir); isDir {
			entry.Name += "/"
		}
		paths = append(paths, parent+entry.Name)
	}
	if stem := strings.TrimSuffix(last, path.Ext(last)); stem != last && len(offered(word, slices.Clone(paths))) == 0 {
		for _, suffix := range (offer.Object{In: dir, Name: stem}).Suffixes(ctx) {
			paths = append(paths, parent+stem+suffix)
		}
	}
	return paths
}

func completeViews(_ *cobra.Command, _ []string, word string) (choices []string, _ cobra.ShellCompDirective) {
	before := word[:strings.LastIndexByte(word, ',')+1]
	for _, suffix := range append(builtin.Suffixes(), "all") {
		if !slices.Contains(strings.Split(before, ","), suffix) {
			choices = append(choices, before+suffix)
		}
	}
	return offered(word, choices), cobra.ShellCompDirectiveNoFileComp
}

// completeMounts touches none of them, so that a stale one is offered too.
func completeMounts(_ *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	points := mountpoint.All()
	if here, err := os.Getwd(); err == nil && word != "" && !path.IsAbs(word) {
		for i, point := range points {
			if points[i], _ = filepath.Rel(here, point); strings.HasPrefix(word, "./") {
				points[i] = "./" + points[i]
			}
		}
	}
	return offered(word, points), cobra.ShellCompDirectiveNoFileComp
}
