VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
BINARY ?= bin/h5fuse

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man/man1
DOCDIR ?= $(PREFIX)/share/doc/h5fuse
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
FISHDIR ?= $(PREFIX)/share/fish/vendor_completions.d

SOURCES := go.mod go.sum $(shell find * -name '*.[ch]' -o -name '*.go' ! -name '*_test.go')

export CGO_ENABLED := 1

.PHONY: build install uninstall dist test-install demo test bench build-hdf5-2 test-hdf5-2 lint clean

build:
	@scripts/install-packages build
	go build -ldflags '-X main.version=$(VERSION)' -o $(BINARY) ./cmd/h5fuse

# Only a missing or outdated binary is built, so "sudo make install" after "make" needs no Go.
$(BINARY): $(SOURCES)
	$(MAKE) build

install: $(BINARY)
	install -D -m 755 $(BINARY) "$(DESTDIR)$(BINDIR)/h5fuse"
	install -D -m 644 packaging/h5fuse.1 "$(DESTDIR)$(MANDIR)/h5fuse.1"
	install -D -m 644 LICENSE "$(DESTDIR)$(DOCDIR)/LICENSE"
	$(call install-completion,bash,$(BASHDIR)/h5fuse)
	$(call install-completion,zsh,$(ZSHDIR)/_h5fuse)
	$(call install-completion,fish,$(FISHDIR)/h5fuse.fish)

install-completion = install -D -m 644 /dev/null "$(DESTDIR)$2" && $(BINARY) completion $1 >"$(DESTDIR)$2"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/h5fuse" "$(DESTDIR)$(MANDIR)/h5fuse.1" "$(DESTDIR)$(DOCDIR)/LICENSE" \
		"$(DESTDIR)$(BASHDIR)/h5fuse" "$(DESTDIR)$(ZSHDIR)/_h5fuse" "$(DESTDIR)$(FISHDIR)/h5fuse.fish"
	[ ! -d "$(DESTDIR)$(DOCDIR)" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(DOCDIR)"

dist: build
	@scripts/install-packages dist
	packaging/build-deb $(BINARY)

test-install: dist
	scripts/test-install

demo: build
	@scripts/demo

test:
	@scripts/install-packages build test
	go test -race -timeout 30m ./...

bench: build
	@scripts/install-packages bench
	@prefix=$$(scripts/conda-env bench 'python>=3.12' h5py hdf5plugin numpy matplotlib-base fsspec aiohttp requests) && \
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
	rm -rf bin dist .tools
