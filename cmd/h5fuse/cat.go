package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"h5fuse/internal/content"
	"h5fuse/internal/descriptor"
	"h5fuse/internal/tree"
)

const (
	catBufferBytes = 1 << 20
	// Reads below catLoanBytes are copied and written together.
	catLoanBytes = 64 << 10
)

var errBinary = errors.New("binary data is not written to a terminal; redirect it, or pipe it through od")

func catCommand() *cobra.Command {
	var flags readFlags
	var list string
	command := &cobra.Command{
		Use:   "cat [flags] SOURCE PATH...",
		Short: "Write datasets or views to stdout, without mounting",
		Long: "Write datasets or views to stdout, one after another, without mounting.\n" +
			"SOURCE is an HDF5 file, a directory of them, or an http, https or s3 URL.\n" + seePaths,
		Example: "  h5fuse cat file.h5 'images[17].npy' > frame.npy\n  seq -f 'images[%.0f]' 0 999 | shuf | h5fuse cat file.h5 --paths-from - | ./train",
		Args: func(command *cobra.Command, args []string) error {
			if flags.follow && (len(args) != 2 || command.Flags().Changed("paths-from")) {
				return errors.New("--follow takes a source and one path")
			} else if !command.Flags().Changed("paths-from") {
				return cobra.MinimumNArgs(2)(command, args)
			} else if len(args) > 1 {
				return errors.New("give the paths either as arguments or by --paths-from")
			}
			return cobra.ExactArgs(1)(command, args)
		},
		RunE: running(func(ctx context.Context, args []string) error {
			if flags.follow {
				return flags.inspect(ctx, args[0], func(t target) error { return follow(ctx, t, path.Join("/", args[1])) })
			}
			return flags.inspect(ctx, args[0], func(t target) error {
				paths := pathsIn(args[1:])
				if len(args) == 1 {
					paths = pathsFrom(ctx, t.root, list)
				}
				return cat(ctx, t, paths, int64(flags.cache))
			})
		}),
	}
	flags.register(command.Flags())
	command.ValidArgsFunction = flags.completePaths(math.MaxInt)
	command.Flags().StringVar(&list, "paths-from", "", "take the paths from `FILE`, one a line; - is stdin")
	command.Flags().BoolVar(&flags.follow, "follow", false, "write rows as they arrive, until the writer closes the file")
	return command
}

func pathsIn(args []string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for i := 0; i < len(args) && yield(args[i], nil); i++ {
		}
	}
}

// pathsFrom yields each line that is not blank as soon as it has arrived.
func pathsFrom(ctx context.Context, root tree.Dir, name string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		list, err := os.Stdin, error(nil)
		if name != "-" {
			list, err = os.Open(name)
		}
		if err == nil {
			defer list.Close()
			lines := bufio.NewScanner(decoded(bufio.NewReader(list)))
			for lines.Scan() {
				meant := withoutStraySpaces(ctx, root, lines.Text())
				if meant != "" && !yield(meant, nil) {
					return
				}
			}
			err = lines.Err()
		}
		if err != nil {
			yield("", fmt.Errorf("--paths-from: %w", err))
		}
	}
}

// decoded spares a list that starts with ASCII the search for a byte order mark, which waits for a third byte.
func decoded(list *bufio.Reader) io.Reader {
	if first, _ := list.Peek(1); len(first) == 1 && first[0] < utf8.RuneSelf {
		return list
	}
	return transform.NewReader(list, unicode.BOMOverride(transform.Nop))
}

// cat stops at the first path that fails, since what followed would lie at the wrong offset.
func cat(ctx context.Context, t target, paths iter.Seq2[string, error], cacheBytes int64) error {
	queue := openInOrder(t.root, paths, cacheBytes)
	defer queue.close()
	c := copier{out: t.out, buffer: make([]byte, catBufferBytes), toTerminal: isTerminal(os.Stdout)}
	if !c.toTerminal {
		c.out = bufio.NewWriterSize(os.Stdout, catLoanBytes)
		widenPipe(os.Stdout)
	}
	err := queue.each(c.out.Flush, func(file *openedPath) error {
		if err := c.write(ctx, file); err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
		return nil
	})
	return cmp.Or(err, c.out.Flush())
}

// copier writes to stdout.
type copier struct {
	out        *bufio.Writer
	buffer     []byte
	toTerminal bool
}

func (c copier) write(ctx context.Context, file *openedPath) error {
	if file.stream != nil && c.toTerminal {
		return streamLines(ctx, c.out, file.stream)
	} else if file.stream != nil {
		return file.stream(ctx, c.out)
	} else if c.toTerminal && file.isText {
		return writeLines(c.out, content.Reader(ctx, file.content))
	} else if c.toTerminal {
		return errBinary
	}
	size := file.content.Size()
	bar := newProgress(size, "reading")
	defer bar.clear()
	for offset := int64(0); offset < size; offset += catBufferBytes {
		part := c.buffer[:min(catBufferBytes, size-offset)]
		if err := c.writePart(ctx, file.content, part, offset); err != nil {
			return err
		}
		bar.add(int64(len(part)))
	}
	return nil
}

// writePart uses the buffer only for bytes that the cache cannot lend.
func (c copier) writePart(ctx context.Context, content content.Content, buffer []byte, offset int64) error {
	if len(buffer) >= catLoanBytes {
		if loan := content.Borrow(offset, int64(len(buffer))); loan != nil {
			defer loan.Release()
			pieces, err := loan.Wait(ctx)
			if err = cmp.Or(err, c.out.Flush()); err != nil {
				return err
			}
			return writePieces(os.Stdout, pieces)
		}
	}
	if n, err := content.ReadAt(ctx, buffer, offset); n < len(buffer) {
		return err
	}
	_, err := c.out.Write(buffer)
	return err
}

// writePieces needs one system call, unless the file takes less than all.
func writePieces(file *os.File, pieces [][]byte) error {
	written := 0
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { written, _ = descriptor.Writev(int(fd), nil, pieces) }) // Write meets any error again
	}
	for _, piece := range pieces {
		if written < len(piece) {
			if _, err := file.Write(piece[max(0, written):]); err != nil {
				return err
			}
		}
		written -= len(piece)
	}
	return nil
}
