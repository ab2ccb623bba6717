// Command proxy stands before a loopback HTTP server, delays every request and fails some. It
// prints its port. Replies are spliced, so that it takes little from the cores being measured.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

var (
	port    = flag.Int("to", 0, "the server's port on 127.0.0.1")
	delay   = flag.Duration("delay", 0, "added to each request")
	failing = flag.Float64("failing", 0, "share of requests that get a 503 or a closed connection")
)

func main() {
	flag.Parse()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		client, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go relay(client)
	}
}

func relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", *port))
	if err != nil {
		log.Print(err)
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server) // either side may hang up
		client.Close()
	}()
	for requests := bufio.NewReader(client); ; {
		request, err := http.ReadRequest(requests)
		if err != nil {
			return
		}
		time.Sleep(*delay)
		if luck := rand.Float64(); luck < *failing {
			if luck < *failing/2 {
				_, _ = io.WriteString(client, "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
			}
			return
		}
		if request.Write(server) != nil {
			return
		}
	}
}
