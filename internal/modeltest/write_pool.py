"""Writes the files that a plan describes, beside that plan."""

import ast
import json
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def write_dataset(file: h5py.File, entry: dict[str, Any], compress: bool) -> None:
    dtype = np.dtype(ast.literal_eval(entry["dtype"]))
    data = np.frombuffer(bytes.fromhex(entry["bytes"]), dtype).reshape(entry["shape"])
    storage: dict[str, object] = {}
    if compress and data.ndim > 0 and data.size > 0:
        storage = {"chunks": tuple(min(2, n) for n in data.shape), "compression": 1}
    dataset = file.create_dataset(entry["path"], data=data, **storage)
    if entry["scale"]:
        dataset.attrs["scale_factor"] = np.float64(entry["scale"])


def write_file(path: Path, entries: list[dict[str, Any]]) -> None:
    with h5py.File(path, "w") as file:
        for number, entry in enumerate(entries):
            if "dtype" in entry:
                write_dataset(file, entry, compress=number % 2 == 0)
            elif "hard" in entry:
                file[entry["path"]] = file[entry["hard"]]
            elif "soft" in entry:
                file[entry["path"]] = h5py.SoftLink("/" + entry["soft"])
            elif "external" in entry:
                file[entry["path"]] = h5py.ExternalLink(entry["external"], "/x")
            else:
                file.create_group(entry["path"])


plan = Path(sys.argv[1])
for name, entries in json.loads(plan.read_text()).items():
    write_file(plan.parent / name, entries)
