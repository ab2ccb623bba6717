"""Compares frames with pd.read_hdf: check_frames.py H5FUSE PYTHON SEED

The given Python writes the frames and reads them back. Each is then read from .parquet by pandas with both of its
engines, by Polars and by DuckDB, and from .csv. It prints what differs, and fails if anything does.
"""

import csv
import io
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars
from describe_frames import plain, traits

warnings.simplefilter("ignore")
binary, python, seed = sys.argv[1:]
HERE = Path(__file__).parent


def cat(path, name):
    done = subprocess.run([binary, "cat", path, name], capture_output=True, check=False)
    if done.returncode or done.stderr:
        raise ValueError(done.stderr.decode())
    return done.stdout


def by_pandas(frame):
    return [(name, [plain(value) for value in frame[name].astype(object)], traits(frame[name])) for name in frame]


def by_arrow(table):
    return [(name, [plain(value) for value in table[name].to_pylist()], None) for name in table.column_names]


def as_read(reader, value, wanted):
    """Allows for what a reader does to any Parquet file."""
    letter = wanted[0] if isinstance(wanted, str) and wanted[1:].lstrip("-").replace("-", "").isdigit() else ""
    if reader in ("DuckDB", "fastparquet") and letter == "L":  # they ignore Arrow's schema, and show their counts
        return wanted if int(wanted[1:]) in (value, value * 10**3, value * 10**6, value * 10**9) else value
    if reader == "fastparquet" and letter == "D":
        return plain(pd.Timestamp(int(value[1:])).date())
    return value


def from_text(text, wanted, kind):
    if wanted is None or text == "":
        return text or None
    if isinstance(wanted, bool):
        return {"true": True, "false": False}[text]
    if isinstance(wanted, int):
        return int(text)
    if isinstance(wanted, float):
        return np.dtype(kind.get("type", "f8")).type(text).item()
    if wanted[0] in "UTLD" and wanted[1:].replace("-", "").isdigit():
        return "D" + text if wanted[0] == "D" else plain((pd.Timedelta if wanted[0] == "L" else pd.Timestamp)(text))
    return text


def differences(reader, got, want):
    if [name for name, *_ in got] != [name for name, *_ in want]:
        yield f"{reader}: the columns are {[name for name, *_ in got]}, not {[name for name, *_ in want]}"
        return
    for (name, values, kind), (_, wanted, wanted_kind) in zip(got, want):
        if reader == "fastparquet" and wanted_kind == {"type": "float16"}:  # which it does not know
            continue
        if reader == "csv":
            values = [from_text(text, value, wanted_kind) for text, value in zip(values, wanted, strict=True)]
        wrong = [(row, a, b) for row, (a, b) in enumerate(zip(values, wanted, strict=True)) if as_read(reader, a, b) != b]
        if wrong:
            yield f"{reader}: {name} has {wrong[0]}"
        # pandas itself gets back only categories that are texts.
        is_kept = all(isinstance(category, str) for category in wanted_kind.get("categories", []))
        if kind is not None and wanted_kind and is_kept and kind != wanted_kind and (wanted or reader == "pyarrow"):
            yield f"{reader}: {name} is {kind}, not {wanted_kind}"


def check(path, key, want, parquet):
    parquet.write_bytes(cat(path, key + ".parquet"))
    header, *lines = csv.reader(io.StringIO(cat(path, key + ".csv").decode(), newline=""))
    readers = {
        "pyarrow": lambda: by_pandas(pd.read_parquet(parquet, engine="pyarrow")),
        "fastparquet": lambda: by_pandas(pd.read_parquet(parquet, engine="fastparquet")),
        "Polars": lambda: by_arrow(polars.read_parquet(parquet).to_arrow()),
        "DuckDB": lambda: by_arrow(duckdb.read_parquet(str(parquet)).to_arrow_table()),
        "csv": lambda: [(name, [line[i] for line in lines], None) for i, name in enumerate(header)],
    }
    for reader, read in readers.items():
        try:
            yield from differences(reader, read(), want)
        except Exception as error:  # noqa: BLE001 - any failure of a reader is a difference to report
            yield f"{reader}: {error!r}"
    for rows in slice(2, 200), slice(None, None, -3):
        text = f"[{rows.start or ''}:{rows.stop or ''}:{rows.step or ''}]"
        got = by_pandas(pd.read_parquet(io.BytesIO(cat(path, key + text + ".parquet"))))
        yield from differences(text, got, [(name, values[rows], kind) for name, values, kind in want])


with tempfile.TemporaryDirectory() as directory:
    source = f"{directory}/frames.h5"
    subprocess.run([python, "-B", HERE / "write_frames.py", source, seed], check=True)
    wanted_by_key = json.loads(subprocess.check_output([python, "-B", HERE / "describe_frames.py", source]))
    different = 0
    for key, want in wanted_by_key.items():
        try:
            found = list(check(source, key, want, Path(directory, key[1:] + ".parquet")))
        except ValueError as refusal:
            found = [f"refused: {refusal}"]
        different += bool(found)
        for difference in found:
            print(key, difference[:300])
print(f"{len(wanted_by_key) - different} equal, {different} different")
sys.exit(different > 0)
