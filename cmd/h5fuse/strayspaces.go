package main

import (
	"context"
	"errors"
	"path"
	"strings"
	"unicode"

	"h5fuse/internal/tree"
)

// withoutStraySpaces returns what a line of --paths-from means, which is empty for a blank line. The
// spaces at either end are dropped only if no name has them.
func withoutStraySpaces(ctx context.Context, root tree.Dir, line string) string {
	trimmed := strings.TrimSpace(line)
	if trimmed == line {
		return line
	}
	for _, spelling := range []string{line, strings.TrimLeftFunc(line, unicode.IsSpace), strings.TrimRightFunc(line, unicode.IsSpace)} {
		if spelling == trimmed {
			continue
		}
		_, err := tree.Find(ctx, root, path.Join("/", spelling))
		// Any other failure is that of a name which exists, such as a link that dangles.
		missing, isMissing := errors.AsType[*tree.MissingError](err)
		if !isMissing || missing.Name == strings.TrimSpace(missing.Name) {
			return spelling
		}
	}
	return trimmed
}
