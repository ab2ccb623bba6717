VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
BINARY ?= bin/h5fuse

export CGO_ENABLED := 1

.PHONY: build demo test bench build-hdf5-2 test-hdf5-2 lint clean

build:
	@scripts/install-packages build
	go build -ldflags '-X main.version=$(VERSION)' -o $(BINARY) ./cmd/h5fuse

demo: build
	@scripts/demo

test:
	@scripts/install-packages build test
	go test -race ./...

bench: build
	@prefix=$$(scripts/conda-env bench 'python>=3.12' h5py hdf5plugin numpy matplotlib-base) && \
		"$$prefix/bin/python" -m bench $(BINARY) $(BENCH)

build-hdf5-2:
	scripts/with-hdf5-2 $(MAKE) build BINARY=bin/hdf5-2/h5fuse
	bin/hdf5-2/h5fuse --version | grep -F '(libhdf5 2.'

test-hdf5-2: build-hdf5-2
	scripts/with-hdf5-2 $(MAKE) test

lint:
	@scripts/install-packages build
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...)) && [ -z "$$unformatted" ] || \
		{ echo "gofmt would change: $$unformatted" >&2; exit 1; }
	go vet ./...
	scripts/golangci-lint run

clean:
	rm -rf bin .tools
