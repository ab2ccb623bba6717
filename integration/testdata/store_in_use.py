"""Changes the files under Zarr stores that xarray and zarr hold open, and prints what goes wrong.

Usage: store_in_use.py appending|disturbing STAGING SOURCE MOUNT FOLLOWED_SOURCE FOLLOWED_MOUNT

Each case has a directory in both sources. All cases go through each stage together, so they share their waits.
"""

import dataclasses
import errno
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr
import zarr

PAUSE = 0.1
# A wait counts its polls and not the time, since a busy machine may be any number of times slower.
MOST_POLLS = 300
# The kernel may keep a name for a second after a change has shown under another.
SECONDS_WATCHED = 1.5
CELLS = 4

kind, staging, *places = sys.argv[1:]


def append_record(file, day, value):
    record = len(file["time"])
    file["time"][record] = day
    for name in "early", "late":
        file[name][record] = [value] * CELLS


def deliver(directory, day, value=None):
    """Renames into place a file with one record, whose values are 100 + day unless given."""
    value = value or 100 + day
    original = Path(staging, f"{day}_{value}.nc")
    if not original.exists():
        with netCDF4.Dataset(original, "w") as file:
            file.createDimension("time", None)
            file.createDimension("cell", CELLS)
            file.createVariable("time", "i4", ("time",)).units = "days since 2021-01-01"
            for name in "early", "late":
                file.createVariable(name, "i4", ("time", "cell"))
            append_record(file, day, value)
    arriving = shutil.copy(original, Path(staging, "arriving"))
    arriving.rename(directory / f"day{day}.nc")


def adding_files(*days):
    def change(directory):
        for day in days:
            deliver(directory, day)

    return change


def adding_records(name, *days):
    def change(directory):
        with netCDF4.Dataset(directory / name, "a") as file:
            for day in days:
                append_record(file, day, 100 + day)

    return change


def replacing(day, value):
    return lambda directory: deliver(directory, day, value)


def removing(day):
    return lambda directory: (directory / f"day{day}.nc").unlink()


def emptying(day):
    return lambda directory: (directory / f"day{day}.nc").write_bytes(b"")


def series(first, last):
    return list(range(100 + first, 101 + last))


@dataclasses.dataclass
class Case:
    name: str
    files: int  # from day1.nc on
    change: Callable
    new_values: list
    repair: Callable | None = None  # where the change leaves nothing to read
    source: str = "day*.nc"
    vanishes: bool = False


CASES = {
    "appending": [
        Case("from 1 file to 2", 1, adding_files(2), series(1, 2)),
        Case("from 4 files to 5", 4, adding_files(5), series(1, 5)),
        Case("from 2 files to 20", 2, adding_files(*range(3, 21)), series(1, 20)),
        Case("records in the last file", 2, adding_records("day2.nc", 3, 4, 5), series(1, 5)),
        Case("records in a store of one file", 1, adding_records("day1.nc", 2, 3), series(1, 3), source="day1.nc"),
    ],
    "disturbing": [
        Case("an earlier file arrives", 2, adding_files(0), series(0, 2)),
        Case("an empty file arrives", 2, emptying(3), series(1, 3), repair=adding_files(3)),
        Case("the first member is removed", 3, removing(1), series(2, 3)),
        Case("the last member is removed", 3, removing(3), series(1, 2)),
        Case("a member is emptied", 3, emptying(2), [101, 777, 103], repair=replacing(2, 777)),
        Case("a member is replaced", 3, replacing(2, 777), [101, 777, 103]),
        Case("the only member is removed", 1, removing(1), [777], repair=replacing(1, 777), vanishes=True),
        Case("the file is removed", 1, removing(1), [777], repair=replacing(1, 777), source="day1.nc", vanishes=True),
        Case("the file is emptied", 1, emptying(1), [777], repair=replacing(1, 777), source="day1.nc", vanishes=True),
        Case("the file is replaced", 1, replacing(1, 777), [777], source="day1.nc"),
    ],
}[kind]


class Complaint(Exception):
    pass


def is_failure(error):
    return isinstance(error, OSError) and error.errno in (errno.EIO, errno.ESTALE)


def rows_of(values):
    return [[value] * CELLS for value in values]


class Store:
    """One case in one mount. Each stage returns whether it is over."""

    def __init__(self, case, label, source, mount):
        self.case = case
        self.label = f"{case.name}, {label}"
        self.directory = Path(source, case.name)
        self.raw = Path(mount, case.name, case.source, "early")
        self.path = f"{mount}/{case.name}/{case.source}.zarr"
        self.old_rows = rows_of(series(1, case.files))
        self.directory.mkdir()
        adding_files(*range(1, case.files + 1))(self.directory)

    def open(self):
        dataset = xr.open_zarr(self.path, chunks=None, zarr_format=2)
        group = zarr.open_group(self.path, mode="r", zarr_format=2, use_consolidated=False)
        # zarr reads an array's metadata when it is named, and xarray keeps no values that it gave in a slice.
        self.arrays = {name: {"xarray": dataset[name], "zarr": group[name]} for name in ("early", "late")}
        return True

    def change(self):
        self.case.change(self.directory)
        return True

    def check_old_values(self, name):
        for reader, array in self.arrays[name].items():
            try:
                rows = np.asarray(array[:]).tolist()
            except (OSError, ValueError) as error:
                if kind == "disturbing" and is_failure(error):
                    continue
                raise Complaint(f"{reader} gets {error!r}") from error
            if rows != self.old_rows:
                raise Complaint(f"{reader} gets {rows}, want {self.old_rows}")

    def change_has_shown(self):
        """Asks the raw file, since reading the store's metadata would make its new values right."""
        self.check_old_values("early")
        try:
            raw = self.raw.read_bytes()
        except OSError:
            return self.case.repair is not None
        return raw == np.array(rows_of(self.case.new_values), "<i4").tobytes()

    def watch(self):
        self.check_old_values("early")
        return True

    def read_for_the_first_time(self):
        self.check_old_values("late")
        return True

    def repair(self):
        if self.case.repair:
            self.case.repair(self.directory)
        return True

    def reopening_gives_new_values(self):
        try:
            dataset = xr.open_zarr(self.path, chunks=None, zarr_format=2, consolidated=True)
            rows = dataset["late"].values.tolist()
        except (OSError, ValueError) as error:
            if is_failure(error) or self.case.vanishes:
                return False
            raise Complaint(f"opening it again gives {error!r}") from error
        chunks = dataset["late"].encoding["chunks"]
        old_chunks = self.arrays["late"]["zarr"].chunks
        if kind == "appending" and chunks != old_chunks:
            raise Complaint(f"its chunks go from {old_chunks} to {chunks}")
        new_rows = rows_of(self.case.new_values)
        if rows not in (self.old_rows, new_rows):
            raise Complaint(f"opening it again gives {rows}, want {new_rows}")
        return rows == new_rows


def run_stage(stores, stage):
    """Polls until the stage is over for every store. A store that fails leaves the list."""
    waiting = list(stores)
    for _ in range(MOST_POLLS):
        for store in list(waiting):
            try:
                if stage(store):
                    waiting.remove(store)
            except Complaint as complaint:
                print(f"{store.label}: {complaint}")
                waiting.remove(store)
                stores.remove(store)
        if not waiting:
            return
        time.sleep(PAUSE)
    for store in waiting:
        print(f"{store.label}: gave up waiting until {stage.__name__.replace('_', ' ')}")
        stores.remove(store)


def main():
    stores = [Store(case, "without --follow", *places[:2]) for case in CASES]
    stores += [Store(case, "with --follow", *places[2:]) for case in CASES]
    for stage in Store.open, Store.change, Store.change_has_shown:
        run_stage(stores, stage)
    end = time.monotonic() + SECONDS_WATCHED
    while time.monotonic() < end:
        time.sleep(3 * PAUSE)
        run_stage(stores, Store.watch)
    for stage in Store.read_for_the_first_time, Store.repair, Store.reopening_gives_new_values:
        run_stage(stores, stage)


main()
