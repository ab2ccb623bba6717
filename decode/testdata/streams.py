"""Writes the streams in this folder with each format's own encoder. They all hold the same 1,001 bytes."""

import bz2
import io
from pathlib import Path

import blosc
import h5py
import numpy as np

plain = bytes(i * i // 40000 for i in range(1001))
streams = {"plain": plain, "bzip2": bz2.compress(plain), "blosc": blosc.compress(plain, 1, cname="lz4")}
with h5py.File(io.BytesIO(), "w") as file:
    dataset = file.create_dataset("x", data=np.frombuffer(plain, "u1"), chunks=len(plain), compression="lzf")
    mask, streams["lzf"] = dataset.id.read_direct_chunk((0,))
    assert mask == 0
for name, stream in streams.items():
    Path(__file__).with_name(name + ".bin").write_bytes(stream)
