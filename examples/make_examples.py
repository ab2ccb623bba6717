"""Usage: make_examples.py DIRECTORY

Writes the small synthetic files that the examples in the manual read. Needs h5py, netCDF4, xarray, pandas, PyTables and anndata.
"""

import os
import shutil
import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.sparse
import xarray as xr

BARCODES = ["AAAC-1", "AAAG-1", "AAAT-1"]
COUNTS = np.array([[1, 0], [0, 0], [3, 4]], "i4")


def frames(first: int, count: int) -> np.ndarray:
    """Each frame has its own number in its corner, one peak, and a gap between two modules."""
    data = np.zeros((count, 96, 128), "u4")
    data[:, 0, 0] = np.arange(first, first + count)
    data[:, 20, 30:34] = 1, 40, 3000, 2
    data[:, 46:50] = 2**32 - 1
    return data


def write_detectors() -> None:
    with h5py.File("scan.nxs", "w") as file:
        data = file.create_dataset("entry/data/data", data=frames(0, 10), chunks=(1, 96, 128), compression="gzip")
        data.attrs["units"] = "counts"
    os.mkdir("eiger")
    with h5py.File("eiger/master.h5", "w") as master:
        for number in 1, 2, 3:
            master[f"entry/data/data_{number:06}"] = h5py.ExternalLink(f"data_{number:06}.h5", "/entry/data/data")
            with h5py.File(f"eiger/data_{number:06}.h5", "w") as file:
                file.create_dataset("entry/data/data", data=frames(4 * (number - 1), 4), chunks=(1, 96, 128), compression="gzip")
    shutil.move("eiger/data_000003.h5", ".")  # it has not arrived yet


def map_axes(lat: np.ndarray, lon: np.ndarray) -> dict[str, tuple[str, np.ndarray, dict[str, str]]]:
    return {"lat": ("lat", lat, {"units": "degrees_north"}), "lon": ("lon", lon, {"units": "degrees_east"})}


def write_grids() -> None:
    os.mkdir("era5")
    lat, lon = np.arange(55, 40, -0.5), np.arange(5, 20, 0.5)
    for day in 1, 2, 3:
        kelvin = 280 + day + (48 - lat[None, :, None]) + 0 * lon
        packing = {"dtype": "i2", "scale_factor": 0.5**day, "add_offset": 280.0, "_FillValue": -32767}
        axes = {"time": pd.to_datetime([f"2021-03-0{day}"]), **map_axes(lat, lon)}
        day_file = xr.Dataset({"t2m": (("time", "lat", "lon"), kelvin, {"units": "K"})}, axes)
        day_file.to_netcdf(f"era5/day{day}.nc", encoding={"t2m": packing}, unlimited_dims=["time"])

    os.mkdir("cmip")
    lat, lon = np.arange(-85.0, 90, 10), np.arange(0.0, 360, 10)
    for year in 2049, 2050:
        months = xr.date_range(f"{year}-01-01", periods=12, freq="MS", calendar="360_day", use_cftime=True)
        kelvin = 300 + np.arange(1, 13)[:, None, None] - np.abs(lat[:, None]) / 2 + 0 * lon
        xr.Dataset({"tas": (("time", "lat", "lon"), kelvin)}, {"time": months, **map_axes(lat, lon)}).to_netcdf(f"cmip/tas_{year}.nc")

    stations = {"time": pd.date_range("2021-03-01", periods=2), "station": ["Bern", "Basel"], "height": ("station", [553.0, 316.0])}
    xr.Dataset({"rain": (("time", "station"), [[0.5, 1.5], [0.0, 2.0]])}, stations).to_netcdf("stations.nc")


def write_tables() -> None:
    os.mkdir("runs")
    for run in 1, 2:
        with h5py.File(f"runs/run{run}.h5", "w") as file:
            events = [(i % 2, 100.0 * i + run) for i in range(4 * run)]
            file["events"] = np.array(events, [("detector", "u1"), ("energy", "f4")])
    frame = pd.DataFrame({"city": ["Bern", "Oslo", "Bern", "Oslo"], "price": [1, 5, np.nan, 6]})
    frame.to_hdf("store.h5", key="df", format="table")


def write_cells() -> None:
    anndata.settings.allow_write_nullable_strings = True
    obs = pd.DataFrame({"cell_type": pd.Categorical(["T", "B", "T"])}, index=BARCODES)
    genes = pd.DataFrame(index=["CD3E", "CD4"])
    anndata.AnnData(scipy.sparse.csr_matrix(COUNTS, dtype="f4"), obs, genes).write_h5ad("cells.h5ad")

    stored = scipy.sparse.csc_matrix(COUNTS.T)
    labels = {"barcodes": BARCODES, "features/id": ["G1", "G2"], "features/name": ["CD3E", "CD4"], "features/feature_type": ["Gene Expression"] * 2}
    with h5py.File("10x.h5", "w") as file:
        for name in "data", "indices", "indptr", "shape":
            file[f"matrix/{name}"] = getattr(stored, name)
        for name, texts in labels.items():
            file[f"matrix/{name}"] = np.array(texts, "S")


def write_training_set() -> None:
    with h5py.File("train.h5", "w") as file:
        file.create_dataset("images", data=np.ones((100, 32, 32), "f4"), chunks=(10, 32, 32), compression="gzip")


if len(sys.argv) != 2:
    sys.exit(__doc__)
Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
os.chdir(sys.argv[1])
write_detectors()
write_grids()
write_tables()
write_cells()
write_training_set()
