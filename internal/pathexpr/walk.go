package pathexpr

import (
	"strings"

	"h5fuse/internal/fault"
)

// maxSymlinks is the kernel's limit for one path.
const maxSymlinks = 40

// Join appends a name to a path without cleaning it.
func Join(path, name string) string { return strings.TrimSuffix(path, "/") + "/" + name }

// Walker follows a path through nodes of any type, and through symlinks as the kernel would.
type Walker[Node any] struct {
	// Lookup is also told the names that follow.
	Lookup func(dir Node, name string, rest []string) (Node, error)
	IsDir  func(Node) bool
	// Target is empty for anything but a symlink.
	Target func(Node) string
}

// Walk starts at the last of a chain of directories, which it changes, and never leaves the first.
func (w Walker[Node]) Walk(chain []Node, path string) (Node, error) {
	var none Node
	names := strings.Split(path, "/")
	symlinks := 0
	for len(names) > 0 {
		name := names[0]
		names = names[1:]
		if name == "" || name == "." {
			continue
		}
		if name == ".." {
			chain = chain[:max(1, len(chain)-1)]
			continue
		}
		node, err := w.Lookup(chain[len(chain)-1], name, names)
		if err != nil {
			return none, err
		}
		switch target := w.Target(node); {
		case w.IsDir(node):
			chain = append(chain, node)
		case target != "":
			symlinks++
			if symlinks > maxSymlinks {
				return none, fault.Absent("the soft links form a loop")
			}
			names = append(strings.Split(target, "/"), names...)
		case len(names) > 0:
			return none, fault.Absent("the path goes on below a dataset")
		default:
			return node, nil
		}
	}
	return chain[len(chain)-1], nil
}
