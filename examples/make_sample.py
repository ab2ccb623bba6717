"""Writes sample.h5, the synthetic file that `make demo` mounts. Needs h5py."""

from pathlib import Path

import h5py
import numpy as np

with h5py.File(Path(__file__).with_name("sample.h5"), "w") as f:
    f.attrs["title"] = "h5fuse sample"
    f["about"] = np.bytes_("Synthetic data. Each file holds one dataset's elements, little-endian, in C order.\n")

    day, station = np.ogrid[:365, :4]
    celsius = np.round(2 * (10 + 2 * station - 12 * np.cos(2 * np.pi * day / 365))) / 2
    temperature = f.create_dataset("weather/temperature", data=celsius, dtype=">f4", chunks=(100, 4), compression="gzip")
    temperature.attrs["units"] = "degC"
    f["weather/stations"] = np.array(
        [(b"summit", 2100), (b"pass", 1400), (b"valley", 700), (b"coast", 5)],
        dtype=[("name", "S8"), ("altitude", "<i4")],
    )

    frame, y, x = np.ogrid[:16, :256, :256]
    rings = (np.hypot(y - 128, x - 128) // 16 + frame) % 4 * 1000
    frames = f.create_dataset("detector/frames", data=rings, dtype="<u2", chunks=(4, 256, 256), shuffle=True, compression="gzip")
    frames.attrs["exposure_s"] = 0.01
