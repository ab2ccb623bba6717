"""Reads what `h5fuse map --format kerchunk` maps through Zarr, and compares it with h5py.

    check_kerchunk.py H5FUSE FILE_OR_DIRECTORY...

A dataset passes if Zarr gives h5py's shape, type and values. It is skipped if a message names it as
left out, or if h5py cannot read it. Files named *.nc or *.nc4 are also opened with xarray, from the
map and through netCDF's own library.
"""

import collections
import hashlib
import itertools
import json
import math
import multiprocessing
import os
import subprocess
import sys
import warnings
from pathlib import Path

import fsspec
import h5py
import hdf5plugin  # noqa: F401  (registers the filters)
import numpy as np
import xarray as xr
import zarr

# A larger array is compared in windows: its corners, and chunks spread over those that are mapped.
WHOLE_BYTES, WHOLE_CHUNKS, WINDOWS = 256 << 20, 5000, 50
UNREADABLE = (OSError, KeyError, RuntimeError, TypeError, ValueError)


class Skip(Exception):
    """There is nothing to compare."""


def require(holds, message):
    if not holds:
        raise AssertionError(message)


def reference(read):
    try:
        return read()
    except UNREADABLE as error:
        raise Skip(f"no reference: {error}") from error


def shown(name):
    """A name as the mount has it."""
    if name == b".." or len(name) > 255:
        return name[:200].decode(errors="ignore") + "~" + hashlib.sha256(name).hexdigest()[:16]
    return name.decode(errors="surrogateescape")


def datasets(group, prefix="", ancestors=()):
    """Yields each dataset under every path that passes no soft link to a group, and no cycle."""
    ancestors = (*ancestors, group.id)
    for name in group.id:
        try:
            child = group[name]
            soft = group.id.links.get_info(name).type == h5py.h5l.TYPE_SOFT
        except UNREADABLE:
            continue
        path = prefix + shown(name)
        if isinstance(child, h5py.Dataset):
            yield path, child
        elif isinstance(child, h5py.Group) and not soft and child.id not in ancestors:
            yield from datasets(child, path + "/", ancestors)


def same_values(got, want):
    if want.dtype.names:
        return all(same_values(got[name], want[name]) for name in want.dtype.names)
    return got.shape == want.shape and np.array_equal(got, want, equal_nan=want.dtype.kind in "fc")


def members(dtype):
    """A type without its byte order, which zarr-python 3 drops from what it returns."""
    return [(name, members(dtype[name])) for name in dtype.names] if dtype.names else dtype.str[1:]


class Map:
    def __init__(self, binary, source):
        done = subprocess.run([binary, "map", "--format", "kerchunk", source], capture_output=True, timeout=100)
        self.messages = done.stderr.decode(errors="replace")
        require(done.returncode in (0, 1), self.messages)
        self.document = json.loads(done.stdout or '{"version": 1, "refs": {}}')
        self.refs = self.document["refs"]
        self.arrays = {key.removesuffix("/.zarray") for key in self.refs if key.endswith("/.zarray")}
        if zarr.__version__.startswith("2."):
            self.store = fsspec.get_mapper("reference://", fo=self.document)
        else:
            self.store = zarr.storage.FsspecStore.from_url("reference://", {"fo": self.document}, read_only=True)

    def reason(self, path):
        """The message that names a path, or a group above it."""
        for line in self.messages.splitlines():
            line = line.removeprefix("h5fuse: ").removeprefix("warning: ")
            plain = line.encode().decode("unicode_escape").encode("latin1", "replace").decode(errors="surrogateescape")
            for above in itertools.accumulate("/" + name for name in path.split("/")):
                if line.startswith(above + ": ") or plain.startswith(above + ": "):
                    return line
        raise AssertionError(f"neither mapped nor named in: {self.messages[:300]!r}")

    def windows(self, path, array, rank):
        shape, chunks = array.shape[:rank], array.chunks[:rank]
        if array.nbytes <= WHOLE_BYTES and array.nchunks <= WHOLE_CHUNKS:
            return [...]
        names = [key[len(path) + 1 :] for key in self.refs if key.startswith(path + "/")]
        indices = [tuple(map(int, name.split("."))) for name in names if not name.startswith(".")]
        indices = indices[:: 1 + len(indices) // WINDOWS] + [(0,) * rank, [(n - 1) // c for n, c in zip(shape, chunks)]]
        side = math.ceil(1e6 ** (1 / rank))
        return [tuple(slice(i * c, i * c + min(c + 1, side)) for i, c in zip(at, chunks)) for at in indices]


def compare_dataset(mapped, path, dataset):
    if path not in mapped.arrays:
        raise Skip(mapped.reason(path))
    array = zarr.open_array(mapped.store, path=path, mode="r", **({} if zarr.__version__ < "3" else {"zarr_format": 2}))
    dtype = reference(lambda: dataset.dtype)
    shape = dataset.shape
    opaque = dataset.id.get_type().get_class() == h5py.h5t.OPAQUE
    if opaque:
        dtype = np.dtype(f"V{dtype.itemsize}")  # h5py alone keeps a NumPy type in the tag
    while dtype.subdtype:
        dtype, shape = dtype.subdtype[0], shape + dtype.shape
    require(array.shape == shape, f"shape {array.shape}, want {shape}")
    require(members(array.dtype) == members(dtype), f"type {array.dtype}, want {dtype}")
    for window in mapped.windows(path, array, dataset.ndim) if array.size else []:
        want = np.asarray(reference(lambda: dataset[window]))
        want = want.view(dtype) if opaque else want
        got = np.asarray(array[window], array.dtype)
        require(same_values(got, want), f"values {got.ravel()[:4]}, want {want.ravel()[:4]}")


def same_attribute(got, want):
    if got is None:
        return len(want) == 0
    got, want = np.ravel(got), np.ravel(want)
    if want.dtype.names:
        return all(same_attribute([record[name] for record in got], want[name]) for name in want.dtype.names)
    if want.dtype.kind in "SUO":
        return "".join(got) == "".join(v.decode() if isinstance(v, bytes) else v for v in want)
    return got.dtype.kind in "iufb" and same_values(got.astype(want.dtype), want)


def compare_attributes(got, want):
    require(got.keys() == want.keys(), f"attributes differ in {got.keys() ^ want.keys()}")
    for name in want:
        require(same_attribute(got[name], want[name]), f"attribute {name} is {got[name]!r}, want {want[name]!r}")


def compare_netcdf(mapped, source):
    with reference(lambda: xr.open_dataset(source, engine="netcdf4", decode_cf=False)) as want, h5py.File(source) as file:
        got = xr.open_dataset(mapped.store, engine="zarr", consolidated=False, decode_cf=False)
        compare_attributes(got.attrs, want.attrs)
        require(set(got.variables) <= set(want.variables), f"variables {set(got.variables) - set(want.variables)} are not netCDF's")
        for name, variable in want.variables.items():
            if name not in got.variables:
                mapped.reason(name)
                continue
            ours = got.variables[name]
            # netCDF pads a variable that is shorter than its unlimited dimension, and takes any link's name for a scale.
            names = [dim.removesuffix(f"_{n}") if dim not in variable.dims else dim for dim, n in ours.sizes.items()]
            require(
                ours.dims == variable.dims or [file.get(dim, dim) for dim in names] == [file.get(dim, dim) for dim in variable.dims],
                f"{name}: dimensions {ours.dims}, want {variable.dims}",
            )
            if "_FillValue" not in variable.attrs:
                ours.attrs.pop("_FillValue", None)  # unwritten chunks need one
            compare_attributes(ours.attrs, variable.attrs)
            if variable.nbytes <= WHOLE_BYTES:
                require(same_values(ours.values, reference(lambda: variable.values)[tuple(map(slice, ours.shape))]), f"{name}: values differ")


def outcome(what, compare, *args):
    try:
        compare(*args)
    except Skip as reason:
        return "skipped", f"{what}: {reason}"
    except Exception as error:
        return "failed", f"{what}: {error!r:.400}"
    return "passed", what


def check_file(source):
    warnings.simplefilter("ignore")
    try:
        file = h5py.File(source)
        found = dict(datasets(file))
    except UNREADABLE as error:
        return [("skipped", f"{source}: no reference: {error}")]
    with file:
        mapped = Map(sys.argv[1], source)
        outcomes = [outcome(f"{source} {path}", compare_dataset, mapped, path, found[path]) for path in found]
    if source.suffix in (".nc", ".nc4"):
        outcomes.append(outcome(f"{source} in xarray", compare_netcdf, mapped, source))
    return outcomes


def main():
    files = [file for top in map(Path, sys.argv[2:]) for file in sorted(top.rglob("*")) or [top]]
    tally = collections.Counter()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = [pool.apply_async(check_file, [f.resolve()]) for f in files if f.is_file() and h5py.is_hdf5(f)]
        for result in results:
            for verdict, text in result.get(timeout=600):
                tally[verdict] += 1
                if verdict == "failed" or os.environ.get("VERBOSE"):
                    print(verdict, ascii(text)[1:-1], flush=True)
    print(f"{tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    sys.exit(tally["failed"] > 0 or tally["passed"] == 0)


if __name__ == "__main__":
    main()
