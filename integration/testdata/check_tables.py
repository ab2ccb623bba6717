"""Compares tables with h5py and anndata: check_tables.py H5FUSE FILE_OR_DIRECTORY...

Every compound of one axis, and every obs and var of AnnData, is read back from .parquet by pyarrow and by
DuckDB, and from .csv. It prints what is refused and what differs, and fails if anything differs.
"""

import csv
import io
import math
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import anndata
import duckdb
import h5py
import hdf5plugin  # noqa: F401
import numpy as np
import pandas as pd
import pyarrow.parquet as pq

warnings.simplefilter("ignore")
csv.field_size_limit(1 << 30)
binary, *places = sys.argv[1:]
counts = dict(equal=0, refused=0, different=0)


class Refused(Exception):
    pass


def cat(path, name):
    done = subprocess.run([binary, "cat", path, name], capture_output=True, check=False)
    if done.returncode:
        raise Refused(done.stderr.decode().strip())
    return done.stdout


def plain(value):
    """A value as Python's own, with None for what pandas calls missing."""
    if value is pd.NA:
        return None
    value = value.tobytes() if isinstance(value, np.void) else value
    return value.item() if isinstance(value, np.generic) else value


def flattened(name, values, dtype):
    """Yields the name and the values of each column."""
    below = lambda step: f"{name}.{step}" if name else step
    if dtype.subdtype:
        for index in np.ndindex(dtype.shape):
            yield from flattened(below(".".join(map(str, index))), values[(slice(None), *index)], dtype.subdtype[0])
    elif dtype.names:
        for member in dtype.names:
            yield from flattened(below(member), values[member], dtype[member])
    elif dtype.kind == "c":
        yield from ((below("r"), values.real.tolist()), (below("i"), values.imag.tolist()))
    elif (labels := h5py.check_enum_dtype(dtype)) and dtype.kind != "b":
        names = {number: label for label, number in labels.items()}
        yield name, [names.get(number, str(number)) for number in values.tolist()]
    elif dtype.kind in "SO":
        yield name, [bytes(text).decode(errors="replace") for text in values]
    else:
        yield name, [plain(value) for value in values]


def frame_columns(frame):
    for name, column in [(None, frame.index.to_series()), *frame.items()]:
        missing = column.isna()
        yield name, [None if gone else plain(value) for value, gone in zip(column.astype(object), missing)]


def same(got, want):
    return got == want or isinstance(want, float) and isinstance(got, float) and math.isnan(got) and math.isnan(want)


def same_text(got, want):
    if isinstance(want, float):
        return same(float(got), want) or float(np.float32(got)) == want
    spelt = {bool: lambda: str(want).lower(), bytes: lambda: want.hex(), type(None): str}.get(type(want), lambda: str(want))()
    return got == spelt or got == "'" + spelt and spelt.lstrip()[0] in "=+-@"


def differences(path, name, want):
    with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
        file.write(cat(path, name + ".parquet"))
        file.flush()
        arrow, duck = pq.read_table(file.name), duckdb.read_parquet(file.name).fetchall()
        for i, column in enumerate(arrow.columns[:20]):  # a query may go by the footer alone
            if duckdb.sql(f"select count(*) from '{file.name}' where #{i + 1} is null").fetchone()[0] != column.null_count:
                yield f"DuckDB miscounts the nulls of column {i}"
    header, *lines = csv.reader(io.StringIO(cat(path, name + ".csv").decode(), newline=""))
    if {column for column, _ in want} == set(arrow.column_names):  # libhdf5 may have sorted the members by their offsets
        want = sorted(want, key=lambda column: arrow.column_names.index(column[0]))
    if len(header) != len(want) or any(column not in (None, got) for (column, _), got in zip(want, arrow.column_names)):
        yield f"the columns are {arrow.column_names}"
        return
    for i, (column, values) in enumerate(want):
        for reader, got, equal in ("pyarrow", map(plain, arrow[i].to_pylist()), same), ("DuckDB", (row[i] for row in duck), same), ("csv", (line[i] for line in lines), same_text):
            got = list(got)
            wrong = [(row, a, b) for row, (a, b) in enumerate(zip(got, values)) if not equal(a, b)]
            if wrong or len(got) != len(values):
                yield f"{reader}: {column} has {len(got)} of {len(values)} rows; {wrong[:1]}"


def judge(path, name, reference):
    try:
        want = list(reference())
    except Exception:  # what the reference cannot read proves nothing, but must not crash h5fuse
        want = None
    try:
        found = list(differences(path, name, want)) if want is not None else cat(path, name + ".parquet") and None
    except Refused as reason:
        counts["refused"] += 1
        print("refused", path.name, str(reason)[:200])
        found = ["a crash"] if "internal error" in str(reason) or "goroutine" in str(reason) else None
    if found is not None:
        counts["different" if found else "equal"] += 1
        for difference in found:
            print("DIFFERENT", path, name, difference[:300])


def compounds(file):
    found = []
    file.visititems(lambda name, _: found.append(name))
    for name in found:
        try:
            if isinstance(x := file[name], h5py.Dataset) and x.ndim == 1 and x.dtype.names and len(x) < 1_000_000:
                yield name, x
        except (TypeError, ValueError, KeyError, OSError):
            continue


for path in sorted(file for place in map(Path, places) for file in ([place] if place.is_file() else place.rglob("*")) if file.is_file()):
    if path.suffix == ".h5ad":
        for name in "obs", "var":
            judge(path, name, lambda: frame_columns(getattr(anndata.read_h5ad(path), name)))
        continue
    try:
        file = h5py.File(path)
        tables = list(compounds(file))
    except (OSError, RuntimeError, KeyError, ValueError):
        continue
    for name, x in tables:
        judge(path, name, lambda: flattened("", x[()], x.dtype))
print(counts)
sys.exit(counts["different"] > 0 or counts["equal"] == 0)
