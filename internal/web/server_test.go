package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/tree/treetest"
)

// brief is for the limit under test, and endless for the others.
const brief, endless = 50 * time.Millisecond, time.Hour

type running struct {
	*Server
	address string
	// finished gets a value when the work of a request has ended.
	finished chan struct{}
}

// start serves a small dataset, and a vast one.
func start(t *testing.T, patience Patience) running {
	t.Helper()
	file := hdf5test.NewFile()
	treetest.AddText(file, hdf5test.RootAddr, "small", "text")
	file.AddChunked(hdf5test.RootAddr, "vast", []int64{1 << 50}, []int64{1 << 16})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := running{address: listener.Addr().String(), finished: make(chan struct{}, 2*maxConnections)}
	r.Server = NewServer(Options{
		Root: treetest.Open(t, file, treetest.Roomy),
		Do: func(work func(context.Context) error) error {
			defer func() { r.finished <- struct{}{} }()
			return work(context.Background())
		},
		Explain:  error.Error,
		Report:   func(path string, err error) { t.Errorf("%s: %v", path, err) },
		Logger:   log.New(io.Discard, "", 0),
		Patience: patience,
	})
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := r.Serve(t.Context(), listener); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(serving.Wait)
	return r
}

func (r running) send(t *testing.T, text string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	return conn
}

func (r running) get(name string) string {
	return fmt.Sprintf("GET %s%s HTTP/1.1\r\nHost: here\r\n\r\n", r.Path(), name)
}

func (r running) awaitEndOfWork(t *testing.T) {
	t.Helper()
	select {
	case <-r.finished:
	case <-time.After(time.Minute):
		t.Fatal("the work goes on")
	}
}

func wantHangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); err != nil {
		t.Errorf("the server did not hang up: %v", err)
	}
}

func TestSlowClientsLoseTheirConnections(t *testing.T) {
	r := start(t, Patience{Request: brief, Write: endless, Idle: endless})
	wantHangUp(t, r.send(t, "GET / HT"))

	r = start(t, Patience{Request: endless, Write: endless, Idle: brief})
	wantHangUp(t, r.send(t, r.get("small")))

	r = start(t, Patience{Request: endless, Write: brief, Idle: endless})
	r.send(t, r.get("vast"))
	r.awaitEndOfWork(t)
}

func TestALongReplyOutlastsTheTimeForItsRequestAndEndsWhenItsClientLeaves(t *testing.T) {
	r := start(t, Patience{Request: time.Second, Write: endless, Idle: endless})
	conn := r.send(t, r.get("vast"))
	time.Sleep(time.Second + brief)
	if _, err := io.CopyN(io.Discard, conn, 64<<20); err != nil {
		t.Fatal(err)
	}
	if err := conn.Close(); err != nil {
		t.Fatal(err)
	}
	r.awaitEndOfWork(t)
}

func TestAConnectionPastTheLimitWaitsForAnotherToEnd(t *testing.T) {
	r := start(t, Patience{endless, endless, endless})
	first := r.send(t, "")
	for range maxConnections - 1 {
		r.send(t, "")
	}
	last := r.send(t, r.get("small"))
	select {
	case <-r.finished:
		t.Fatal("it was served at once")
	case <-time.After(4 * brief):
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	reply, err := http.ReadResponse(bufio.NewReader(last), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || !reply.Close {
		t.Errorf("got %+v, want a reply that closes its connection", reply)
	}
}
