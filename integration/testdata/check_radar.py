"""Usage: check_radar.py H5FUSE DIRECTORY

Compares .cf of each scan in the ODIM files of a directory with what ODIM's formula makes of the stored counts.
"""

import io
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np

H5FUSE, DIRECTORY = sys.argv[1], Path(sys.argv[2])


def check_scan(source, group):
    what, counts = group["what"].attrs, group["data"][...]
    want = np.where(np.isin(counts, [what["nodata"], what["undetect"]]), np.nan, counts * what["gain"] + what["offset"])
    served = subprocess.run([H5FUSE, "cat", source, f"{group.name}/data.cf.npy"], check=True, stdout=subprocess.PIPE).stdout
    np.testing.assert_array_equal(np.load(io.BytesIO(served)), want, err_msg=f"{source.name}{group.name}", strict=True)


def main():
    scans = 0
    for source in filter(h5py.is_hdf5, sorted(DIRECTORY.iterdir())):
        with h5py.File(source) as f:
            sweeps = [f[name] for name in f if name.startswith("dataset")]
            for group in [sweep[name] for sweep in sweeps for name in sweep if name.startswith("data")]:
                check_scan(source, group)
                scans += 1
    print(scans, "scans passed")
    sys.exit(scans == 0)


main()
