VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

export CGO_ENABLED := 1

.PHONY: build demo test lint clean

build:
	@scripts/install-packages build
	go build -ldflags '-X main.version=$(VERSION)' -o bin/h5fuse ./cmd/h5fuse

demo: build
	@scripts/demo

test:
	@scripts/install-packages build test
	go test -race ./...

lint:
	@scripts/install-packages build
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...)) && [ -z "$$unformatted" ] || \
		{ echo "gofmt would change: $$unformatted" >&2; exit 1; }
	go vet ./...
	scripts/golangci-lint run

clean:
	rm -rf bin .tools
