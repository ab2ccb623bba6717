package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"h5fuse/internal/problems"
	"h5fuse/internal/remote"
	"h5fuse/internal/web"
)

const loopback = "127.0.0.1"

type serveFlags struct {
	readFlags
	listen listenAddress
	show   views
}

func serveCommand() *cobra.Command {
	f := serveFlags{listen: listenAddress{loopback, "0"}}
	command := &cobra.Command{
		Use:   "serve [flags] SOURCE",
		Short: "Serve a source over HTTP and WebDAV, without mounting",
		Long: "Serve the paths of a mount to browsers, HTTP clients and WebDAV clients, until interrupted.\n" +
			"The first line of output is the URL. Whoever has it can read the source.\n" + seePaths,
		Example: "  h5fuse serve /data/runs\n  h5fuse serve --listen 8000 file.h5    # a fixed port, for ssh -L",
		Args:    cobra.ExactArgs(1),
		RunE:    running(func(ctx context.Context, args []string) error { return f.serve(ctx, args[0]) }),
	}
	flags := command.Flags()
	f.register(flags)
	flags.Var(&f.listen, "listen", "listen on HOST:PORT, or on a PORT of "+loopback+"; port 0 is any free one")
	flags.BoolVar(&f.follow, "follow", false, "show what a writer adds, within a second")
	flags.Var(&f.show, "show", "also list these views, such as npy,json, or all")
	_ = command.RegisterFlagCompletionFunc("show", completeViews) // the flag is there
	return command
}

func (f *serveFlags) serve(ctx context.Context, name string) error {
	logger := log.New(os.Stderr, "h5fuse: ", log.LstdFlags|log.Lmsgprefix)
	latest := problems.NewLog(logger)
	explainSafely := func(err error) string { return remote.Redact(explain(err)) }
	report := func(path string, err error) { latest.Report(path, explainSafely(err)) }
	source, closeSource, err := f.open(ctx, name, "", f.show, report)
	if err != nil {
		return err
	}
	defer closeSource()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen.String())
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()

	ctx, stop := signal.NotifyContext(ctx, endingSignals()...)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // a closed log is no reason to die
	server := web.NewServer(web.Options{
		Root:     source.Root(),
		Do:       source.Do,
		Explain:  explainSafely,
		Report:   report,
		Logger:   logger,
		Patience: web.DefaultPatience,
	})
	address := listener.Addr().(*net.TCPAddr)
	if _, err := fmt.Println(&url.URL{Scheme: "http", Host: hostOf(address), Path: server.Path()}); err != nil {
		return err
	}
	if !address.IP.IsLoopback() {
		complain("warning: the URL and the data cross the network unencrypted; ssh -L is safer")
	}
	return server.Serve(ctx, listener)
}

// hostOf names the machine if the address stands for all of its interfaces.
func hostOf(address *net.TCPAddr) string {
	name, err := os.Hostname()
	if err != nil || !address.IP.IsUnspecified() {
		return address.String()
	}
	return net.JoinHostPort(name, strconv.Itoa(address.Port))
}

// listenAddress has an empty host for all interfaces.
type listenAddress struct{ host, port string }

func (a *listenAddress) String() string { return net.JoinHostPort(a.host, a.port) }
func (a *listenAddress) Type() string   { return "ADDRESS" }

func (a *listenAddress) Set(value string) error {
	host, port, err := net.SplitHostPort(value)
	if err != nil {
		host, port = loopback, value
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("want a port, or HOST:PORT such as %s:8000", loopback)
	}
	*a = listenAddress{host, port}
	return nil
}
