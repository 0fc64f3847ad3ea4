"""Scans a run on a Dask cluster. Start one worker with one thread on each machine."""

import itertools
import os
import pathlib
import tempfile
from collections.abc import Iterator
from urllib.parse import unquote

import distributed

from ckptscope import _core, _run
from ckptscope._run import Json, Path

__all__ = ["scan"]

# A stretch reads one save more than it scans, but a lost worker costs all of it.
_LONGEST_STRETCH = 16


def _name_of(prefix: str) -> str:
    name = prefix.rpartition("/")[2]
    return unquote(name, errors="surrogateescape") if prefix.startswith("http") else name


def _scan_stretch(prefixes: list[str]) -> tuple[list[Json], dict[str, bytes]]:
    with tempfile.TemporaryDirectory() as folder:
        saves = _run.run("scan", prefixes[0], output=folder, save=map(_name_of, prefixes))["saves"]
        return saves, {file.name: file.read_bytes() for file in pathlib.Path(folder).iterdir()}


def _stretches(saves: list[Json], workers: int) -> Iterator[list[str]]:
    unscanned = sum(save["status"] != "current" for save in saves)
    length = min(_LONGEST_STRETCH, -(-unscanned // workers))
    for status, neighbours in itertools.groupby(saves, lambda save: save["status"]):
        prefixes = [save["prefix"] for save in neighbours]
        if status != "current":
            yield from (prefixes[i : i + length] for i in range(0, len(prefixes), length))


def scan(run: Path, out: Path, client: distributed.Client) -> Json:
    """Like `ckptscope.scan`. The workers need no shared disk, and use their own credentials.

    If a stretch of saves fails, the others are still written, and then its error is raised.
    """
    whole = run if "://" in os.fspath(run) else os.path.abspath(run)
    saves = _run.run("scan", whole, output=out, dry_run=True)["saves"]
    futures = [
        client.submit(_scan_stretch, stretch, pure=False)
        for stretch in _stretches(saves, max(1, len(client.nthreads())))
    ]
    by_prefix = {save["prefix"]: save for save in saves}
    failures = []
    try:
        for future in distributed.as_completed(futures):
            if future.status != "finished":
                failures.append(future)
                continue
            scanned, files = future.result()
            by_prefix.update((save["prefix"], save) for save in scanned)
            for name, content in files.items():
                _core.write_file(os.fsencode(pathlib.Path(out, os.path.basename(name))), content)
        if failures:
            failures[0].result()
    except distributed.KilledWorker as error:
        raise _core.Error(f"workers keep dying on some saves; the others are in {out}") from error
    finally:
        client.cancel(futures)
    return {"saves": list(by_prefix.values())}
