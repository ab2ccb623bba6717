"""Usage: check_times.py H5FUSE DIRECTORY SEEDS

Writes time axes with random units, calendars, types and dates. Tables must print the dates that cftime reads,
and each printed date must pick its own row.
"""

import datetime
import io
import subprocess
import sys
import warnings
from pathlib import Path

import cftime
import netCDF4
import numpy as np
import pyarrow.parquet as pq

H5FUSE, DIRECTORY, SEEDS = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
CALENDARS = ["standard", "gregorian", "proleptic_gregorian", "julian", "noleap", "365_day", "all_leap", "366_day", "360_day", "Standard"]
SECOND = 1_000_000
UNITS = {
    1: ["microseconds", "microsecond", "microsec", "microsecs"],
    1000: ["milliseconds", "millisecond", "millisec", "millisecs", "msec", "msecs", "ms"],
    SECOND: ["seconds", "second", "sec", "secs", "s", "Seconds"],
    60 * SECOND: ["minutes", "minute", "min", "mins"],
    3600 * SECOND: ["hours", "hour", "hr", "hrs", "h", "HOURS"],
    86400 * SECOND: ["days", "day", "d"],
}
EPOCHS = [
    "{y:04}-{m:02}-{d:02}",
    "{y}-{m}-{d}",
    "{y:04}-{m:02}-{d:02} {H:02}:{M:02}:00",
    "{y:04}-{m:02}-{d:02}T{H:02}:{M:02}:00Z",
    "{y}-{m}-{d} {H}:{M}:0.0",
    "{y:04}-{m:02}-{d:02} {H:02}:{M:02}",
    "{y:04}-{m:02}-{d:02} {H:02}:{M:02}:00 UTC",
    "{y:04}-{m:02}-{d:02} {H:02}:{M:02}:00 -06:00",
    "{y:04}-{m:02}-{d:02}T{H:02}:{M:02}:00+0530",
]


def cat(source, *paths):
    return subprocess.run([H5FUSE, "cat", source, *paths], check=True, stdout=subprocess.PIPE).stdout


def choose(rng, options):
    return options[rng.integers(len(options))]


def random_axis(rng):
    """Returns units, a calendar, stored numbers, and the dates that their writer has meant."""
    calendar, unit = choose(rng, CALENDARS), choose(rng, list(UNITS))
    year = choose(rng, [1, 850, 1500, 1582, 1583, 1850, 1900, 1970, 2000, 2100])
    epoch = choose(rng, EPOCHS).format(y=year, m=rng.integers(1, 10), d=rng.integers(1, 29), H=rng.integers(24), M=choose(rng, [0, 30]))
    units = f"{choose(rng, UNITS[unit])} since {epoch}"
    code = choose(rng, ["i2", "i4", "u4", "i8", "f4", "f8", "f8"])
    if code == "f8":  # fractions of the unit, of which most have no exact float
        step, reach = choose(rng, [s for s in (1000, SECOND, 600 * SECOND, 3600 * SECOND) if s >= unit // 86400]), 10**6
    elif code == "f4":
        step, reach = max(1, unit // choose(rng, [1, 4, 24 if unit == 86400 * SECOND else 2])), 10**4
    else:
        step, reach = unit, min(np.iinfo(code).max - 2, 2 * 10**16 // unit)
    steps = np.unique(rng.integers(0 if code == "u4" else -reach, reach, 20))
    start = cftime.num2date(0, units, calendar)
    dates = [start + datetime.timedelta(microseconds=int(n) * step) for n in steps]
    numbers = steps if step == unit else steps * step / unit
    return units, calendar, numbers.astype(code), dates


def iso(date):
    text = date.isoformat()
    return text.rstrip("0") if "." in text else text


def check_dates(source, name, calendar, dates):
    want = [iso(date) for date in dates]
    printed = cat(source, f"{name}.cf.csv").decode().split()[1:]
    assert [line.split(",")[0] for line in printed] == want, (printed, want)

    column = pq.read_table(io.BytesIO(cat(source, f"{name}.cf.parquet"))).column(0)
    reform = (1582, 10, 15) <= (dates[0].year, dates[0].month, dates[0].day)
    if calendar == "proleptic_gregorian" or calendar.lower() in ("standard", "gregorian") and reform:
        counts = cftime.date2num(dates, "microseconds since 1970-01-01", calendar)
        assert str(column.type).startswith("timestamp[us") and column.cast("int64").to_pylist() == counts.tolist(), column
    else:
        assert column.to_pylist() == want, column

    picked = cat(source, *(f"{name}[time={date}]" for date in want))
    assert np.frombuffer(picked, "i4").tolist() == list(range(len(dates))), picked

    month = [i for i, date in enumerate(dates) if (date.year, date.month) == (dates[5].year, dates[5].month)]
    picked = cat(source, f"{name}[time={want[5].rsplit('-', 1)[0]}]")
    assert np.frombuffer(picked, "i4").tolist() == month, picked


def main():
    warnings.simplefilter("ignore")  # of years before 1
    source = DIRECTORY / "times.nc"
    axes = [random_axis(np.random.default_rng(seed)) for seed in range(SEEDS)]
    with netCDF4.Dataset(source, "w") as f:
        for seed, (units, calendar, numbers, _) in enumerate(axes):
            group = f.createGroup(f"g{seed}")
            group.createDimension("time", len(numbers))
            time = group.createVariable("time", numbers.dtype, ("time",))
            time.setncatts({"units": units, "calendar": calendar})
            time[:] = numbers
            group.createVariable("x", "i4", ("time",))[:] = np.arange(len(numbers))
    for seed, (units, calendar, numbers, dates) in enumerate(axes):
        try:
            if numbers.dtype.kind != "f":
                assert dates == list(cftime.num2date(numbers.astype("i8"), units, calendar))
            check_dates(source, f"g{seed}/x", calendar, dates)
        except (AssertionError, subprocess.CalledProcessError) as error:
            error.add_note(f"seed {seed}: {numbers.dtype} {units}, {calendar}")
            raise
    print(SEEDS, "axes passed")


main()
