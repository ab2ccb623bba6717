"""An aggregate over a pandas table beside read_hdf, and one gene of a count matrix beside anndata's backed mode."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import anndata
import duckdb
import numpy as np
import pandas as pd
import scipy.sparse

from . import table
from .files import DIRECTORY, source
from .memory import BUDGET_MIB, verdict
from .mounting import mounted
from .reading import seconds
from .settings import CACHE_MIB, Settings
from .turns import in_turns

GENES = 20_000
ENTRIES_PER_CELL = 1000


def write_frame(path: Path, rows: int) -> None:
    rng = np.random.default_rng(8)
    frame = pd.DataFrame(
        {
            "city": rng.choice([f"city {i}" for i in range(200)], rows),
            "price": np.round(rng.gamma(2, 200, rows), 2),
            "area": np.round(rng.gamma(5, 20, rows), 1),
            "rooms": rng.integers(1, 9, rows),
            "sold": pd.Timestamp("2020") + pd.to_timedelta(np.arange(rows), "s"),
        }
    )
    frame.to_hdf(path, key="df", format="table", complib="zlib", complevel=1, index=False)


def write_counts(path: Path, entries: int) -> None:
    rng, cells, spacing = np.random.default_rng(9), entries // ENTRIES_PER_CELL, GENES // ENTRIES_PER_CELL
    genes = rng.integers(spacing, size=(cells, ENTRIES_PER_CELL), dtype="i4") + np.arange(0, GENES, spacing, dtype="i4")
    values = rng.geometric(0.5, entries).astype("f4")
    counts = scipy.sparse.csr_matrix((values, genes.ravel(), np.arange(cells + 1) * ENTRIES_PER_CELL), (cells, GENES))
    obs = pd.DataFrame(index=[f"cell{i}" for i in range(cells)])
    var = pd.DataFrame(index=[f"gene{i}" for i in range(GENES)])
    anndata.settings.allow_write_nullable_strings = True
    anndata.AnnData(counts, obs, var).write_h5ad(path, compression="gzip")


def prices_by_pandas(path: Path) -> np.ndarray:
    return pd.read_hdf(path, "df").groupby("city")["price"].mean().to_numpy()


def prices_by_duckdb(mount: Path) -> np.ndarray:
    return duckdb.sql(f"select city, avg(price) as price from '{mount}/df.parquet' group by 1 order by 1").fetchnumpy()["price"]


def gene_by_anndata(path: Path) -> np.ndarray:
    cells = anndata.read_h5ad(path, backed="r")
    try:
        return cells[:, "gene777"].X.toarray().ravel()
    finally:
        cells.file.close()


def gene_by_mount(mount: Path) -> np.ndarray:
    return np.load(io.BytesIO((mount / "X[var=gene777].npy").read_bytes()))


@dataclass(frozen=True)
class Task:
    title: str  # with a place for the size
    name: str
    size: int
    write: Callable[[Path, int], None]
    peer: Callable[[Path], np.ndarray]
    ours: Callable[[Path], np.ndarray]


TASKS = [
    Task("Mean price by city, {:,} rows", "frame", 10_000_000, write_frame, prices_by_pandas, prices_by_duckdb),
    Task("One gene, {:,} entries", "counts", 100_000_000, write_counts, gene_by_anndata, gene_by_mount),
]


def written(task: Task, size: int) -> Path:
    name = f"{task.name}-{size}"
    path = DIRECTORY / f"{name}.h5"
    if not path.exists():
        DIRECTORY.mkdir(parents=True, exist_ok=True)
        part = path.with_suffix(".part")
        task.write(part, size)
        part.rename(path)
    return source(name)


def measure(settings: Settings, task: Task, size: int) -> None:
    path = written(task, size)
    results: list[np.ndarray] = []

    def by_peer() -> float:
        return seconds(lambda: results.append(task.peer(path)))

    def by_mount() -> tuple[float, float]:
        with mounted(settings.binary, path) as mount:
            return seconds(lambda: results.append(task.ours(mount.path))), mount.peak_mib()

    turns = in_turns(settings.runs, by_peer, by_mount)
    for result in results[1:]:
        np.testing.assert_allclose(result, results[0], rtol=1e-9)
    theirs = median(elapsed for elapsed, _ in turns)
    ours = median(elapsed for _, (elapsed, _) in turns)
    peak = max(peak for _, (_, peak) in turns)
    table.row(task.title.format(size), f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.1f}×", verdict(peak, BUDGET_MIB))


def run(settings: Settings) -> None:
    note = f"A fresh mount with `--cache {CACHE_MIB}MiB`. Medians of {settings.runs}."
    table.heading("pandas and AnnData", note, "Task", "Peer (s)", "Mount (s)", "Ratio", "Peak (MiB)")
    for task in TASKS:
        for size in task.size // 10, task.size:
            measure(settings, task, size)
