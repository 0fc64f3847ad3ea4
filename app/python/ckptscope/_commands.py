"""What concerns two checkpoints, or a whole run."""

from ckptscope import _run
from ckptscope._checkpoint import Checkpoint, location_of
from ckptscope._run import Json, Path


def diff(a: Checkpoint | Path, b: Checkpoint | Path, *, by_name: bool = False) -> Json:
    """Compares every tensor. They pair by key, unless `by_name` is set."""
    return _run.run("diff", location_of(a), location_of(b), by_name=by_name)


def drift(a: Checkpoint | Path, b: Checkpoint | Path, variable: str) -> Json:
    """How far the rows of an embedding, and their slots, have moved."""
    return _run.run("drift", location_of(a), location_of(b), variable)


def history(run: Path, *, summaries: Path | None = None) -> Json:
    """Tracks a run across its saves. `run` may itself be a folder of summaries."""
    return _run.run("history", run, summaries=summaries)


def scan(run: Path, out: Path) -> Json:
    """Writes a summary into the folder `out` for each save that lacks a current one."""
    return _run.run("scan", run, output=out)
