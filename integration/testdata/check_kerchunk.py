"""Reads what `h5fuse map --format kerchunk` maps through Zarr, and compares it with h5py.

    check_kerchunk.py H5FUSE FILE_OR_DIRECTORY...

A dataset passes if Zarr gives h5py's shape, type and values. It is skipped if a message names it as
left out, or if h5py cannot read it. Each group of a netCDF file, known by its suffix or by
_NCProperties, is also opened with xarray, from the map and through netCDF's own library. The two must
agree both as stored and as decoded.
"""

import collections
import hashlib
import itertools
import json
import math
import multiprocessing
import os
import posixpath
import subprocess
import sys
import warnings
from pathlib import Path

import fsspec
import h5py
import hdf5plugin  # noqa: F401  (registers the filters)
import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
import zarr

# A larger array is compared in windows: its corners, and chunks spread over those that are mapped.
WHOLE_BYTES, WHOLE_CHUNKS, WINDOWS = 256 << 20, 5000, 50
NOT_A_COORDINATE = "_nc4_non_coord_"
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


def store_of(document):
    if zarr.__version__.startswith("2."):
        return fsspec.get_mapper("reference://", fo=document)
    return zarr.storage.FsspecStore.from_url("reference://", {"fo": document}, read_only=True)


class Map:
    def __init__(self, binary, source):
        done = subprocess.run([binary, "map", "--format", "kerchunk", "--mask-unwritten", source], capture_output=True)
        self.messages = done.stderr.decode(errors="replace")
        require(done.returncode in (0, 1), self.messages)
        self.document = json.loads(done.stdout or '{"version": 1, "refs": {}}')
        self.refs = self.document["refs"]
        self.arrays = {key.removesuffix("/.zarray") for key in self.refs if key.endswith("/.zarray")}
        self.store = store_of(self.document)

    def open(self, group, **options):
        # A store with the group at its root, since fsspec cannot list one below it for Zarr.
        prefix = (group + "/").lstrip("/")
        refs = {key.removeprefix(prefix): value for key, value in self.refs.items() if key.startswith(prefix)}
        return xr.open_dataset(store_of({"version": 1, "refs": refs}), engine="zarr", consolidated=False, **options)

    def masks_fill(self, path):
        return f" {path}: unwritten chunks make " in self.messages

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
    if f" /{path}: left out: it is a netCDF dimension" in mapped.messages:  # a variable may have its name
        raise Skip(mapped.reason(path))
    key = path if path in mapped.arrays else path.replace(NOT_A_COORDINATE, "")
    if key not in mapped.arrays:
        raise Skip(mapped.reason(path))
    path = key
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


def text(strings):
    return "".join(s.decode() if isinstance(s, bytes) else s for s in strings)


def same_attribute(got, want, in_record=False):
    if got is None:
        return False
    got, want = np.ravel(got), np.ravel(want)
    if want.dtype.names:
        return all(same_attribute([record[name] for record in got], want[name], True) for name in want.dtype.names)
    if want.dtype.kind in "SUO":
        return text(got) == text(want)
    return got.dtype.kind in "iufb" and same_values(got.astype(want.dtype) if in_record else got, want)


def compare_attributes(got, want):
    require(got.keys() == want.keys(), f"attributes differ in {got.keys() ^ want.keys()}")
    for name in want:
        require(same_attribute(got[name], want[name]), f"attribute {name} is {got[name]!r}, want {want[name]!r}")


def netcdf_groups(source):
    def below(group):
        return [group.path] + [path for child in group.groups.values() for path in below(child)]

    try:
        with netCDF4.Dataset(source) as root:
            return below(root)
    except UNREADABLE:
        return ["/"]  # whose comparison says why it is skipped


def compare_netcdf(mapped, source, group):
    with reference(lambda: xr.open_dataset(source, engine="netcdf4", group=group, decode_cf=False)) as want, h5py.File(source) as file:
        got, links = mapped.open(group, decode_cf=False), file[group]
        compare_attributes(got.attrs, want.attrs)
        require(set(got.variables) <= set(want.variables), f"variables {set(got.variables) - set(want.variables)} are not netCDF's")
        for name, variable in want.variables.items():
            path = posixpath.join(group, NOT_A_COORDINATE + name if NOT_A_COORDINATE + name in links else name)
            if name not in got.variables:
                mapped.reason(path[1:])
                continue
            ours = got.variables[name]
            # netCDF pads a variable that is shorter than its unlimited dimension, and takes any link's name for a scale.
            names = [dim.removesuffix(f"_{n}") if dim not in variable.dims else dim for dim, n in ours.sizes.items()]
            require(
                ours.dims == variable.dims or [links.get(dim, dim) for dim in names] == [links.get(dim, dim) for dim in variable.dims],
                f"{name}: dimensions {ours.dims}, want {variable.dims}",
            )
            # Unwritten chunks may take Zarr's fill value. The decoded values show whether the rest is masked.
            moved = {"_FillValue", "missing_value"} if mapped.masks_fill(path) or pd.isna(ours.attrs.get("_FillValue", 0)) else set()
            compare_attributes(*({key: v.attrs[key] for key in v.attrs.keys() - moved} for v in (ours, variable)))
            if variable.nbytes <= WHOLE_BYTES:
                require(same_values(ours.values, reference(lambda: variable.values)[tuple(map(slice, ours.shape))]), f"{name}: values differ")


def same_decoded(got, want, encoding):
    missing = pd.isna(want) if not want.dtype.names else np.zeros(want.shape, bool)
    if missing.any() and not np.array_equal(pd.isna(got), missing):
        return False
    got, want = got[~missing], want[~missing]
    if want.dtype == "f4" and {"scale_factor", "add_offset"} & encoding.keys():
        # JSON has no float32, so xarray unpacks in float64 what it would have rounded twice.
        return bool((abs(got - want) <= 2 * np.finfo("f4").eps * (abs(want) + abs(encoding.get("add_offset", 0)))).all())
    return (want.dtype.kind == "S" or members(got.dtype) == members(want.dtype)) and same_values(got, want)


def compare_decoded(mapped, source, group):
    with reference(lambda: xr.open_dataset(source, engine="netcdf4", group=group)) as want:
        got, stored = mapped.open(group), mapped.open(group, decode_cf=False)
        for name in sorted(want.variables.keys() & got.variables.keys()):
            ours, theirs = got.variables[name], want.variables[name]
            if name not in {*got.dims, *want.dims}:  # compare_netcdf judges those
                require((name in got.coords) == (name in want.coords), f"{name}: a coordinate in only one")
            if theirs.nbytes > WHOLE_BYTES:
                continue
            values, expected = ours.values, reference(lambda: theirs.values)[(*map(slice, ours.shape), ...)]
            if mapped.masks_fill(posixpath.join(group, name)):
                others = stored[name].values != stored[name].attrs["_FillValue"]
                values, expected = values[others], expected[others].astype(values.dtype)
            require(same_decoded(values, expected, theirs.encoding), f"{name}: decoded as {values.ravel()[:6]!r}, want {expected.ravel()[:6]!r}")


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
        is_netcdf = source.suffix in (".nc", ".nc4") or "_NCProperties" in file.attrs
    for group in netcdf_groups(source) if is_netcdf else []:
        outcomes.append(outcome(f"{source} {group} in xarray", compare_netcdf, mapped, source, group))
        outcomes.append(outcome(f"{source} {group} decoded", compare_decoded, mapped, source, group))
    return outcomes


def main():
    files = [file for top in map(Path, sys.argv[2:]) for file in sorted(top.rglob("*")) or [top]]
    tally = collections.Counter()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = [pool.apply_async(check_file, [f.resolve()]) for f in files if f.is_file() and h5py.is_hdf5(f)]
        for result in results:
            for verdict, text in result.get(timeout=3 * 3600):  # a worker that has crashed never answers
                tally[verdict] += 1
                if verdict == "failed" or os.environ.get("VERBOSE"):
                    print(verdict, ascii(text)[1:-1], flush=True)
    print(f"{tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    sys.exit(tally["failed"] > 0 or tally["passed"] == 0)


if __name__ == "__main__":
    main()
