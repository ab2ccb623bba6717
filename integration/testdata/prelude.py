"""Runs before each Python script of the tests: imports, fixture tools and the reference reader."""

import base64
import json
import math
import sys
import zlib

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t, h5z

ZSTD = 32015

args = sys.argv[1:]
source = None  # the path that a fixture writes
rng = np.random.default_rng(1)


def create(**options):
    return h5py.File(source, "w", **options)


def noise(shape, dtype="<i4"):
    """Values that compress a little and make a misplaced element visible."""
    return rng.integers(1, 30000, shape).astype(dtype)


def dcpl(**settings):
    """A creation property list: dcpl(layout=x) calls set_layout(x). Filters keep their order."""
    plist = h5p.create(h5p.DATASET_CREATE)
    for name, value in settings.items():
        getattr(plist, "set_" + name)(*(value if isinstance(value, list) else [value]))
    return plist


def raw_dataset(group, name, type_id, shape, plist=None):
    """Fills a dataset of any fixed-size type with random bytes, padding included."""
    dataset = h5d.create(group.id, name.encode(), type_id, h5s.create_simple(shape), dcpl=plist)
    dataset.write(h5s.ALL, h5s.ALL, rng.integers(0, 256, (*shape, type_id.get_size()), "u1"), mtype=type_id)


def encoded_dataset(group, name, data, chunks, filter_id, encode, **options):
    """Stores encode(bytes) as each chunk, for a filter that this libhdf5 need not have."""
    dataset = group.create_dataset(
        name, data.shape, data.dtype, chunks=chunks, compression=filter_id, allow_unknown_filter=True, **options
    )
    for box in dataset.iter_chunks():
        chunk = np.zeros(chunks, data.dtype)
        chunk[tuple(map(slice, data[box].shape))] = data[box]
        dataset.id.write_direct_chunk(tuple(s.start for s in box), encode(chunk.tobytes()))
    return dataset


def shuffled(raw, width):
    return np.frombuffer(raw, "u1").reshape(-1, width).T.tobytes()


def damage_chunk(dataset, origin):
    """Flips one bit in the middle of a stored chunk."""
    mask, stored = dataset.id.read_direct_chunk(origin)
    stored = bytearray(stored)
    stored[len(stored) // 2] ^= 1
    dataset.id.write_direct_chunk(origin, bytes(stored), mask)


def big_endian_spans(t):
    """The (offset, size) of each big-endian number in one element."""
    kind = t.get_class()
    if kind in (h5t.STRING, h5t.OPAQUE):
        return []
    if kind in (h5t.ENUM, h5t.ARRAY):
        base = t.get_super()
        parts = [(at, base) for at in range(0, t.get_size(), base.get_size())]
    elif kind == h5t.COMPOUND:
        parts = [(t.get_member_offset(i), t.get_member_type(i)) for i in range(t.get_nmembers())]
    else:
        return [(0, t.get_size())] if t.get_order() == h5t.ORDER_BE else []
    return [(at + offset, size) for at, part in parts for offset, size in big_endian_spans(part)]


def flat_bytes(dataset, types):
    t = dataset.id.get_type()
    elements = np.zeros((0 if dataset.shape is None else math.prod(dataset.shape), t.get_size()), "u1")
    if elements.size:
        dataset.id.read(h5s.ALL, h5s.ALL, elements, mtype=t)
    for at, size in big_endian_spans(t) if types == "native" else []:
        elements[:, at : at + size] = elements[:, at : at + size][:, ::-1].copy()
    return elements.tobytes()


def print_reference(path, types, *names):
    with h5py.File(path) as file:
        if not names:
            every = []
            file.visit(every.append)
            names = [name for name in every if isinstance(file[name], h5py.Dataset)]
        print(json.dumps({name: base64.b64encode(flat_bytes(file[name], types)).decode() for name in names}))


