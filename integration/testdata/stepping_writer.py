"""Appends to datasets without SWMR, and stops after each write to the file until it gets a line.

The arguments are the file, its format, and how many rows there are before the steps. Element (i, j) of
dataset number n is 1 + (n + 7 * i + j) % 250, and so is never the fill value.
"""

import io
import sys

import h5py
import numpy as np

WIDTH = 8
KINDS = {
    "plain": {"chunks": (1, WIDTH)},
    "shared": {"chunks": (3, WIDTH), "compression": "gzip"},
    "twin": {"chunks": (3, WIDTH), "compression": "gzip"},
    "tiled": {"chunks": (3, WIDTH // 2), "compression": "gzip", "fillvalue": 255},
}


class Stepping(io.FileIO):
    stepping = False

    def write(self, data):
        count = super().write(data)
        if self.stepping:
            print("step", flush=True)
            sys.stdin.readline()
        return count


def grow(to):
    for n, name in enumerate([*KINDS, "sideways"]):
        rows = 1 + (n + 7 * np.arange(to)[:, None] + np.arange(WIDTH)) % 250
        x, axis = f[name], int(name == "sideways")
        before = x.shape[axis]
        x.resize(to, axis)
        if axis:
            x[:, before:] = rows[before:].T
        else:
            x[before:] = rows[before:]
    before = len(f["words"])
    f["words"].resize(to, 0)
    f["words"][before:] = [f"word{i}" for i in range(before, to)]
    f.flush()


path, libver, first_rows = sys.argv[1], sys.argv[2], int(sys.argv[3])
disk = Stepping(path, "w+")
f = h5py.File(disk, "w", libver=(libver, "v110"))
for name, options in KINDS.items():
    f.create_dataset(name, (0, WIDTH), "u1", maxshape=(None, WIDTH), **options)
f.create_dataset("sideways", (WIDTH, 0), "u1", maxshape=(WIDTH, None), chunks=(WIDTH // 2, 3), compression="gzip")
f.create_dataset("words", (0,), h5py.string_dtype(), maxshape=(None,), chunks=(3,), compression="gzip")
grow(first_rows)
print(flush=True)
sys.stdin.readline()
disk.stepping = True
grow(first_rows + 4)
print("flushed", flush=True)
sys.stdin.readline()
