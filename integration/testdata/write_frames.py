"""Writes seeded frames and series in each of pandas' formats: write_frames.py FILE SEED

It runs on pandas 0.17 with Python 2 as on current versions, and leaves out what a version cannot store.
"""

import datetime
import sys
import warnings

import numpy as np
import pandas as pd
from dateutil import tz  # type: ignore[import-untyped]

warnings.simplefilter("ignore")
path, seed = sys.argv[1], int(sys.argv[2])
random = np.random.RandomState(seed)
ACCENTED = b"Z\xc3\xbcrich".decode("utf-8") if sys.version_info[0] > 2 else "Zurich"
TEXTS = [ACCENTED, "a,b", 'say "x"', "two\nlines", "back\\slash", "x" * 40, "None", "0"]


def gaps(values):
    return pd.Series(values).where(random.rand(len(values)) > 0.2)


def times(rows, zone=None):
    stamps = pd.to_datetime(random.randint(-(10**9), 2 * 10**9, rows) * 10**9 + random.randint(0, 1000, rows) * 1000)
    return stamps.tz_localize("UTC").tz_convert(zone) if zone else stamps


def texts(rows):
    return np.array(TEXTS, object)[random.randint(len(TEXTS), size=rows)]


def objects(values):
    held = np.empty(len(values), object)
    held[:] = [None if random.rand() < 0.2 else value for value in values]
    return pd.Series(held, dtype=object)


def numbers(code):
    return lambda rows: pd.Series(np.frombuffer(random.bytes(rows * 8), code)[:rows].copy())


def days(rows):
    return [datetime.date(2000, 1, 1) + datetime.timedelta(int(day)) for day in random.randint(-20000, 20000, rows)]


COLUMNS = {code: numbers(code) for code in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]}
COLUMNS.update(
    f4=lambda rows: gaps(random.randn(rows)).astype("f4"),
    f8=lambda rows: gaps(random.randn(rows)),
    more=lambda rows: gaps(random.randn(rows)),
    flag=lambda rows: pd.Series(random.rand(rows) > 0.5),
    text=lambda rows: gaps(texts(rows)),
    note=lambda rows: pd.Series(texts(rows)),
    when=lambda rows: gaps(times(rows)),
    berlin=lambda rows: pd.Series(times(rows, "Europe/Berlin")),
    utc=lambda rows: pd.Series(times(rows, "UTC")),
    took=lambda rows: gaps(pd.to_timedelta(random.randint(-(10**14), 10**14, rows), unit="ns")),
)
if hasattr(pd.Timestamp(0), "as_unit"):
    COLUMNS.update(
        half=lambda rows: gaps(random.randn(rows)).astype("f2"),
        seconds=lambda rows: gaps(times(rows).as_unit("s")),
        micro=lambda rows: gaps(times(rows, "Asia/Tokyo").as_unit("us")),
        waited=lambda rows: gaps(pd.to_timedelta(random.randint(10**6, size=rows), unit="s").as_unit("ms")),
        offset=lambda rows: pd.Series(times(rows, datetime.timezone(datetime.timedelta(hours=-2.5)))),
        dateutil=lambda rows: pd.Series(times(rows, tz.gettz("America/New_York"))),
    )
IN_TABLES = {
    "kind": lambda rows: pd.Series(pd.Categorical.from_codes(random.randint(-1, 3, rows), ["z", ACCENTED, "a", "unused"], ordered=True)),
    "dose": lambda rows: pd.Series(pd.Categorical.from_codes(random.randint(-1, 2, rows), [2.5, 0.5])),
}
IN_FIXED = {
    "day": lambda rows: objects(days(rows)),
    "maybe": lambda rows: objects((random.rand(rows) > 0.5).tolist()),
    "large": lambda rows: objects([2**62 + int(i) for i in np.ravel(random.randint(9, size=rows))]),
    "scalars": lambda rows: objects(list(random.randn(rows).astype("f4"))),
    "clock": lambda rows: objects(list(times(rows).to_pydatetime())),
}


def periods(*names):
    def index(rows):
        for name in names:  # the spelling depends on the version
            try:
                return pd.period_range("1969-02-11", periods=min(rows, 50), freq=name)[np.arange(rows) % 50]
            except ValueError:
                continue

    return index


INDEXES = [
    lambda rows: pd.Index(np.arange(rows)),
    lambda rows: pd.Index(random.randint(99, size=rows), name="id"),
    lambda rows: pd.Index(random.rand(rows), name=ACCENTED),
    lambda rows: pd.Index(texts(rows), name="No."),
    lambda rows: pd.date_range("2021-03-27", periods=rows, tz="Europe/Berlin", name="time"),
    times,
    lambda rows: pd.to_timedelta(np.arange(rows), unit="m"),
    lambda rows: pd.Index(days(rows)),
    lambda rows: pd.MultiIndex.from_arrays([texts(rows), random.randint(5, size=rows), times(rows)], names=["name", None, "at"]),
]
INDEXES += [periods(*names.split()) for names in ["M", "D", "B", "W-WED", "W", "Q-MAR", "Q", "Y-JUN A-JUN", "h H", "min", "s S"]]


def write(key, value, **options):
    with pd.HDFStore(path, complib=options.pop("complib", None), complevel=options.pop("complevel", 0)) as store:
        if options["format"] == "table":
            options["index"] = False
        try:
            store.put(key, value, **options)
            store[key]
        except Exception:  # noqa: BLE001 - this version cannot store it, or cannot read it back
            if key in store:
                store.remove(key)


for number, index in enumerate(INDEXES):
    for form, own in ("fixed", IN_FIXED), ("table", IN_TABLES):
        rows = int(random.choice([1, 7, 300]))
        makers = dict(COLUMNS, **own)
        names = [str(name) for name in random.permutation(sorted(makers))][: 99 if number < 2 else 6]
        frame = pd.DataFrame({name: makers[name](rows) for name in names})[names]
        frame.index = index(rows)
        options = {"complib": str(random.choice(["zlib", "blosc", "bzip2"])), "complevel": 3} if number % 2 else {}
        write(form + "_series" + str(number), frame[names[0]], format=form)
        if form == "table":
            options["data_columns"] = [None, True, names[:2]][number % 3]
        write(form + str(number), frame, format=form, **options)

for form in "fixed", "table":
    block = random.rand(3, 4)
    write(form + "_unnamed", pd.Series([1, 2]), format=form)
    write(form + "_numbered", pd.DataFrame(block), format=form)
    write(form + "_odd_names", pd.DataFrame(block, columns=[ACCENTED, "a\\b", "x\ny", "index"]), format=form)
    write(form + "_mixed_names", pd.DataFrame(block, columns=["a", 1, 2.5, "b"]).assign(c="x"), format=form)
    write(form + "_two_levels", pd.DataFrame(block, columns=pd.MultiIndex.from_product([["a", "b"], [1, 2]])), format=form)
    write(form + "_dated", pd.DataFrame(block, columns=pd.date_range("2020-01-01", periods=4)), format=form)
    write(form + "_latin", pd.DataFrame({"a": [ACCENTED, "b"]}, [ACCENTED, "c"]), format=form, encoding="latin-1")
write("table_stated", pd.DataFrame({"a": ["nan", None, "b"]}), format="table", nan_rep="-")
write("fixed_empty", pd.DataFrame({name: maker(3) for name, maker in COLUMNS.items()}).iloc[:0], format="fixed")
write("fixed_no_columns", pd.DataFrame(index=[3, 4]), format="fixed")
