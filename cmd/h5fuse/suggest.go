package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"h5fuse/internal/fault"
	"h5fuse/internal/offer"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/tree"
)

// suggestion offers the views for a wrong suffix, or else the nearest name, with the same slice and view.
func suggestion(ctx context.Context, err error) string {
	var missing *tree.MissingError
	if !errors.As(err, &missing) {
		return ""
	}
	if views := viewsInstead(ctx, missing); views != "" || !fault.IsUnknownName(err) {
		return views
	}
	entries := firstEntries(ctx, missing.In)
	beforeSlice, _, _ := strings.Cut(missing.Name, "[")
	best, least := "", 0
	for _, stem := range []string{beforeSlice, strings.TrimSuffix(missing.Name, path.Ext(missing.Name)), missing.Name} {
		if pathexpr.IsPattern(stem) {
			continue // one name in its place would leave the other files out
		}
		for _, entry := range entries {
			distance := levenshtein.ComputeDistance(strings.ToLower(stem), strings.ToLower(entry.Name))
			if entry.Name != stem && distance <= max(2, len(stem)/2) && (best == "" || distance < least) {
				best, least = entry.Name+missing.Name[len(stem):], distance
			}
		}
	}
	if best == "" {
		return "; h5fuse ls lists the paths"
	}
	return fmt.Sprintf("; did you mean %s?", strings.Join(append([]string{pathexpr.Join(missing.In.Path(), best)}, missing.Rest...), "/"))
}

func viewsInstead(ctx context.Context, missing *tree.MissingError) string {
	stem := strings.TrimSuffix(missing.Name, path.Ext(missing.Name))
	if stem == missing.Name || stem == "" || len(missing.Rest) > 0 {
		return ""
	}
	node, err := missing.In.Lookup(ctx, stem)
	if err != nil || node.IsView() || strings.HasSuffix(missing.Name, "]") {
		return ""
	}
	object := offer.Named(ctx, missing.In, stem, node)
	views := object.Suffixes(ctx)
	if picture := object.Picture(ctx); picture != "" && !slices.Contains(views, ".png") {
		views = append(views, strings.TrimPrefix(picture, stem))
	}
	if views == nil {
		return ""
	}
	return fmt.Sprintf("; the views of %s are %s", pathexpr.Join(missing.In.Path(), stem), strings.Join(views, " "))
}

// lazyNames are the most that a typing aid takes from a lazy directory, which can have any number.
const lazyNames = 10_000

// firstEntries is for a typing aid, which offers nothing if the directory fails.
func firstEntries(ctx context.Context, dir tree.Dir) []tree.Entry {
	cursor, err := tree.NewCursor(ctx, dir)
	if err != nil {
		return nil
	}
	count := math.MaxInt
	if cursor.IsLazy() {
		count = lazyNames
	}
	entries, _ := cursor.Next(ctx, count)
	return entries
}
