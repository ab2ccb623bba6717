VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
BINARY ?= bin/h5fuse

# Whose libhdf5 to build on: conda-forge's 2.x, or the system's.
HDF5 ?= $(if $(shell scripts/find-conda),conda,system)
ifeq ($(HDF5),conda)
WITH_HDF5 := scripts/with-hdf5-2
else ifeq ($(HDF5),system)
BUILD_PACKAGES := build
else
$(error HDF5 is "$(HDF5)"; want conda or system)
endif

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man/man1
DOCDIR ?= $(PREFIX)/share/doc/h5fuse
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
FISHDIR ?= $(PREFIX)/share/fish/vendor_completions.d
# Not a setting: the binary looks here.
override PRIVATE = $(DESTDIR)$(BINDIR)/../lib/h5fuse

SOURCES := go.mod go.sum $(shell find * -name '*.[ch]' -o -name '*.go' ! -name '*_test.go')

export CGO_ENABLED := 1

.PHONY: build install uninstall dist deb tarball test-install demo test bench lint clean

build:
	scripts/build $(HDF5) $(BINARY) '$(VERSION)'

# Only a missing or outdated binary is built, so "sudo make install" after "make" needs no Go or conda.
$(BINARY): $(SOURCES)
	$(MAKE) build

# The binary says which build it is: under sudo, HDF5 may have another value than it had for "make".
install: $(BINARY)
	install -d "$(DESTDIR)$(BINDIR)"
	$(remove-libraries)
	if packaging/has-private-libraries $(BINARY); then \
		install -D -m 644 -t "$(PRIVATE)" lib/h5fuse/*.so* && \
		install -D -m 644 -t "$(PRIVATE)/h5fuse-plugins" lib/h5fuse/h5fuse-plugins/* && \
		install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" lib/LIBRARY-LICENSES && \
		install -m 755 $(BINARY).portable "$(DESTDIR)$(BINDIR)/h5fuse"; \
	else \
		install -m 755 $(BINARY) "$(DESTDIR)$(BINDIR)/h5fuse"; \
	fi
	install -D -m 644 packaging/h5fuse.1 "$(DESTDIR)$(MANDIR)/h5fuse.1"
	install -D -m 644 LICENSE "$(DESTDIR)$(DOCDIR)/LICENSE"
	$(call install-completion,bash,$(BASHDIR)/h5fuse)
	$(call install-completion,zsh,$(ZSHDIR)/_h5fuse)
	$(call install-completion,fish,$(FISHDIR)/h5fuse.fish)

install-completion = install -D -m 644 /dev/null "$(DESTDIR)$2" && $(BINARY) completion $1 >"$(DESTDIR)$2"

define remove-libraries
rm -rf "$(PRIVATE)"/lib*.so* "$(PRIVATE)/h5fuse-plugins" "$(DESTDIR)$(DOCDIR)/LIBRARY-LICENSES"
[ ! -d "$(PRIVATE)" ] || rmdir --ignore-fail-on-non-empty "$(PRIVATE)"
endef

uninstall:
	$(remove-libraries)
	rm -f "$(DESTDIR)$(BINDIR)/h5fuse" "$(DESTDIR)$(MANDIR)/h5fuse.1" "$(DESTDIR)$(DOCDIR)/LICENSE" \
		"$(DESTDIR)$(BASHDIR)/h5fuse" "$(DESTDIR)$(ZSHDIR)/_h5fuse" "$(DESTDIR)$(FISHDIR)/h5fuse.fish"
	[ ! -d "$(DESTDIR)$(DOCDIR)" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(DOCDIR)"

dist: deb $(if $(WITH_HDF5),tarball)
	$(if $(WITH_HDF5),,@echo "Made no tarball: that needs the build on conda-forge's libraries.")

deb: build
	@scripts/install-packages dist deb
	packaging/build-deb $(BINARY)

tarball: build
	@scripts/install-packages dist
	packaging/build-tarball $(BINARY)

test-install:
	HDF5=$(HDF5) scripts/test-install

demo: build
	@scripts/demo

# The tests time out by themselves when nothing moves, however busy the machine is.
test:
	@scripts/install-packages $(BUILD_PACKAGES) mount test
	$(WITH_HDF5) go test -race -timeout 3h $(TESTFLAGS) ./...

bench: build
	@scripts/install-packages bench
	@prefix=$$(scripts/conda-env bench 'python>=3.12' h5py hdf5plugin numpy matplotlib-base fsspec aiohttp requests zarr pandas python-duckdb xarray netcdf4 h5netcdf dask-core tensorstore anndata pytables) && \
		$(WITH_HDF5) "$$prefix/bin/python" -m bench $(BINARY) $(BENCH)

lint:
	@scripts/install-packages $(BUILD_PACKAGES)
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...)) && [ -z "$$unformatted" ] || \
		{ echo "gofmt would change: $$unformatted" >&2; exit 1; }
	$(WITH_HDF5) go vet ./...
	$(WITH_HDF5) scripts/golangci-lint run

clean:
	rm -rf bin dist lib .tools
