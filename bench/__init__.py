"""Benchmarks of a real h5fuse binary through real mounts. Run them with `make bench`."""
