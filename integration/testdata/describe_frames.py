"""Prints, as JSON, what pd.read_hdf gives for each object of a file: describe_frames.py FILE

It runs on the version that wrote the file. check_frames.py uses plain() on what other readers give.
"""

import datetime
import json
import sys
import warnings

import numpy as np
import pandas as pd


def plain(value):
    """Times are nanoseconds after a letter: U if they have a zone, T if not, and L for a duration."""
    if isinstance(value, pd.Period):
        value = value.start_time
    if value is None or pd.isnull(value):
        return None
    if isinstance(value, (datetime.datetime, np.datetime64)):
        return ("U" if getattr(value, "tzinfo", None) else "T") + str(pd.Timestamp(value).value)
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return "L" + str(pd.Timedelta(value).value)
    if isinstance(value, datetime.date):
        return "D" + value.isoformat()
    return value.item() if isinstance(value, np.generic) else value


def name_of(label):
    if isinstance(label, tuple):
        return ".".join(map(name_of, label))
    return str(label.date() if isinstance(label, pd.Timestamp) else label)


def traits(values):
    """What a column's type says beside its values."""
    kind = values.dtype
    zone = getattr(values, "tz", None) or getattr(kind, "tz", None)
    if str(kind) == "category":
        categories = getattr(values, "cat", values)
        return {"categories": [plain(value) for value in categories.categories], "ordered": bool(categories.ordered)}
    if zone is not None:
        return {"offsets": [pd.Timestamp(day, tz="UTC").tz_convert(zone).utcoffset().total_seconds() for day in ("2020-01-01", "2020-07-01")]}
    return {"type": str(kind)} if isinstance(kind, np.dtype) and kind.kind in "iufb" and not isinstance(values, pd.PeriodIndex) else {}


def describe(stored):
    frame = stored.to_frame("values" if stored.name is None else stored.name) if stored.ndim == 1 else stored
    index, columns = frame.index, []
    for level, name in enumerate(index.names):
        unnamed = "index" if index.nlevels == 1 and "index" not in list(frame.columns) else "level_" + str(level)
        values = index.get_level_values(level)
        columns.append([unnamed if name is None else name, [plain(value) for value in values], traits(values) if index.nlevels == 1 else {}])
    for i, label in enumerate(frame.columns):
        values = frame.iloc[:, i]
        columns.append([name_of(label), [plain(value) for value in values.astype(object)], traits(values)])
    return columns


def read(store, key):
    """In the table format, pandas reads some indexes back as the numbers that it stored. This undoes that."""
    stored, storer = pd.read_hdf(store, key), store.get_storer(key)
    index = stored.index
    if storer.is_table and index.nlevels == 1:
        index.name = storer.attrs.info.get("index", {}).get("index_name")  # which 0.17 loses for a series with a zone
    if not storer.is_table or index.nlevels > 1 or isinstance(index, pd.PeriodIndex) or index.dtype.kind != "i":
        return stored
    kind, frequency = storer.table.attrs.index_kind, storer.attrs.info.get("index", {}).get("freq")
    if kind == "date":
        stored.index = pd.Index([datetime.date.fromordinal(day) for day in index])
    elif kind.startswith("timedelta64"):
        stored.index = pd.Index(index.values.view(kind if "[" in kind else "m8[ns]"))
    elif frequency is not None:
        stored.index = pd.PeriodIndex([pd.Period(ordinal=int(number), freq=frequency) for number in index])
    return stored


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with pd.HDFStore(sys.argv[1], "r") as store:
        keys = [key for key in store.keys() if "/meta/" not in key]  # noqa: SIM118
        json.dump({key: describe(read(store, key)) for key in keys}, sys.stdout)
