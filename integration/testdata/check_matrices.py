"""Compares sparse matrices with SciPy: check_matrices.py H5FUSE [FILE_OR_DIRECTORY...]

Each matrix of AnnData, 10x or MATLAB is read whole, in seeded slices and as .mtx. Without files, it makes its own,
with duplicate and unsorted indices. It prints what differs, and fails if anything does.
"""

import io
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse as sp

warnings.simplefilter("ignore")
binary, *places = sys.argv[1:]
rng = np.random.default_rng(7)


def cat(path, name, *flags):
    return subprocess.run([binary, "cat", *flags, path, name], stdout=subprocess.PIPE, check=True).stdout


def reference(group):
    """None for a group that is no matrix."""
    attributes = group.attrs
    if "MATLAB_sparse" in attributes:
        data = group["data"][()] if "data" in group else np.zeros(0)
        data = data.view("c16") if data.dtype.names else data.astype(bool) if attributes["MATLAB_class"] == b"logical" else data
        indices = group["ir"][()] if "ir" in group else np.zeros(0, int)
        return sp.csc_matrix((data, indices, group["jc"][()]), (int(attributes["MATLAB_sparse"]), len(group["jc"]) - 1))
    form = attributes.get("h5sparse_format") or str(attributes.get("encoding-type"))[:3]
    shape = attributes.get("h5sparse_shape", attributes.get("shape"))
    if {"indptr", "barcodes", "shape"} <= set(group):
        form, shape = "csc", group["shape"][()]
    if form not in ("csr", "csc"):
        return None
    return getattr(sp, form + "_matrix")((group["data"][()], group["indices"][()], group["indptr"][()]), tuple(shape))


def term(length):
    if length and rng.random() < 0.25:
        index = int(rng.integers(-length, length))
        return index, str(index)
    ends = [None if rng.random() < 0.4 else int(rng.integers(length + 1)) for _ in range(2)]
    step = int(rng.choice([1, 1, 2, 7, -1, -3]))
    if None not in ends:
        ends.sort(reverse=step < 0)
    return slice(*ends, step), ":".join("" if end is None else str(end) for end in [*ends, step])


def differences(path, name, matrix):
    dense = matrix.toarray()
    wanted = [(name + ".npy", dense, ())]
    if dense.nbytes > 8 << 20:  # with no room to keep anything of the one pass
        wanted.append((name + ".npy", dense, ("--cache", "1MiB", "--spill", "0")))
    for _ in range(6):
        (rows, row_text), (columns, column_text) = map(term, matrix.shape)
        wanted.append((f"{name}[{row_text},{column_text}].npy", dense[rows, columns], ()))
    for view, want, flags in wanted:
        got = np.load(io.BytesIO(cat(path, view, *flags)))
        if got.dtype != want.dtype or not np.array_equal(got, want):
            yield view
    listed = scipy.io.mmread(io.BytesIO(cat(path, name + ".mtx")))
    stored = matrix.tocoo()
    if listed.shape != matrix.shape or not all(map(np.array_equal, (listed.row, listed.col, listed.data), (stored.row, stored.col, stored.data))):
        yield name + ".mtx"


def write_awkward(path):
    cases = [("f4", "i4", 3000, 900, 400_000), ("i8", "i8", 40, 300_000, 70_000), ("u1", "u2", 50, 60, 9000), ("?", "i4", 9, 7, 30)]
    cases += [("c8", "u8", 30, 20, 200), ("f8", "i4", 70_000, 3, 500), ("i2", "i4", 5, 4, 0), ("f4", "i4", 0, 4, 0)]
    with h5py.File(path, "w") as file:
        for number, (values, indices, majors, minors, count) in enumerate(cases):
            for form in "csr", "csc":
                group = file.create_group(f"{form}{number}")
                group.attrs.update({"encoding-type": form + "_matrix", "shape": (majors, minors) if form == "csr" else (minors, majors)})
                options = {"compression": 1, "chunks": (min(count, 5000),)} if count and number % 2 == 0 else {}
                group.create_dataset("data", data=(rng.random(count) * 200).astype(values), **options)
                group.create_dataset("indices", data=rng.integers(minors, size=count).astype(indices), **options)
                group["indptr"] = np.searchsorted(np.sort(rng.integers(max(1, majors), size=count)), np.arange(majors + 1))
    return path


def matrices(path):
    names = []
    with h5py.File(path) as file:
        file.visit(names.append)
        for name in names:
            if isinstance(file[name], h5py.Group) and (matrix := reference(file[name])) is not None:
                yield name, matrix


with tempfile.TemporaryDirectory() as directory:
    paths = [file for place in map(Path, places) for file in ([place] if place.is_file() else sorted(place.iterdir()))]
    counts = {"equal": 0, "different": 0}
    for path in paths or [write_awkward(f"{directory}/awkward.h5")]:
        for name, matrix in matrices(path):
            found = list(differences(path, name, matrix))
            counts["different" if found else "equal"] += 1
            for difference in found:
                print("DIFFERENT", path, difference)
print(counts)
sys.exit(counts["different"] > 0 or counts["equal"] == 0)
