"""An open checkpoint and its tensors."""

from __future__ import annotations

import importlib
import operator
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import EllipsisType, MappingProxyType
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from ckptscope import _core
from ckptscope._run import Json, Path, run

AxisIndex = SupportsIndex | slice | EllipsisType


def _numpy_dtype(name: str, key: str) -> np.dtype[Any]:
    plain = name.removeprefix("q")  # TensorFlow's qint8 holds plain integers.
    if plain in np.sctypeDict:
        return np.dtype(plain)
    if not hasattr(narrow := importlib.import_module("ml_dtypes"), name):
        raise _core.Error(f'"{key}" is {name}, which NumPy cannot hold')
    scalar: type[np.generic] = getattr(narrow, name)
    return np.dtype(scalar)


def _one_for_each_axis(index: tuple[AxisIndex, ...], rank: int) -> list[SupportsIndex | slice]:
    given = [each for each in index if not isinstance(each, EllipsisType)]
    if len(given) > rank or len(index) > len(given) + 1:
        raise IndexError(f"too many indices for a tensor with {rank} axes")
    gap = next((i for i, each in enumerate(index) if each is ...), len(given))
    return [*given[:gap], *[slice(None)] * (rank - len(given)), *given[gap:]]


@dataclass(frozen=True)
class Tensor:
    """One stored tensor. Index it with integers and slices to read only that part."""

    key: str
    dtype: str
    shape: tuple[int, ...]
    _model: _core.Model = field(repr=False, compare=False)
    _number: int = field(repr=False, compare=False)

    def __getitem__(self, index: AxisIndex | tuple[AxisIndex, ...]) -> NDArray[Any]:
        """The checksum is verified only if the whole tensor is read."""
        axes = _one_for_each_axis(index if isinstance(index, tuple) else (index,), len(self.shape))
        box: list[tuple[int, int]] = []
        within: list[int | slice] = []
        for each, size in zip(axes, self.shape, strict=True):
            if isinstance(each, slice):
                chosen = range(size)[each]
                ends = sorted((chosen[0], chosen[-1])) if chosen else [0, -1]
                box.append((ends[0], ends[1] - ends[0] + 1))
                within.append(slice(None, None, chosen.step))
            elif -size <= (position := operator.index(each)) < size:
                box.append((position % size, 1))
                within.append(0)
            else:
                raise IndexError(f"index {position} is beyond an axis of {size}")
        return self._read(box)[(*within, ...)]

    def _read(self, box: list[tuple[int, int]]) -> NDArray[Any]:
        shape = [length for _, length in box]
        if self.dtype == "string":
            return np.array(self._model.read_strings(self._number, box), object).reshape(shape)
        values = np.empty(shape, _numpy_dtype(self.dtype, self.key))
        self._model.read(self._number, box, values.reshape(-1).view(np.uint8))
        return values


class Checkpoint(Mapping[str, NDArray[Any]]):
    """A mapping from keys to arrays, each of which is read when it is asked for."""

    # Mapping would compare checkpoints by reading every tensor.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, path: Path) -> None:
        self._model = _core.Model(os.fsencode(path))
        self._tensors = {
            key: Tensor(key, dtype, tuple(shape), self._model, number)
            for number, (key, dtype, shape) in enumerate(self._model.tensors())
        }

    @property
    def location(self) -> str:
        """The save that is open, without any password."""
        return os.fsdecode(self._model.location())

    @property
    def tensors(self) -> Mapping[str, Tensor]:
        return MappingProxyType(self._tensors)

    def stats(self, match: str | None = None) -> dict[str, Json]:
        """The statistics of each tensor, or of those whose key or name matches the regex."""
        tensors = run("stats", location_of(self), match=match)["tensors"]
        return {each["key"]: each for each in tensors}

    def findings(self) -> list[Json]:
        """What is wrong with the checkpoint, as `ckpt check` lists it."""
        findings: list[Json] = run("check", location_of(self))["findings"]
        return findings

    def __getitem__(self, key: str) -> NDArray[Any]:
        return self._tensors[key][...]

    def __contains__(self, key: object) -> bool:
        return key in self._tensors

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)

    def __reduce__(self) -> tuple[Callable[[Path], Checkpoint], tuple[str]]:
        return Checkpoint, (self.location,)

    def __repr__(self) -> str:
        return f"ckptscope.open({self.location!r})"


def open(path: Path) -> Checkpoint:
    """Reads only the index. A run's folder stands for its latest save."""
    return Checkpoint(path)


def location_of(checkpoint: Checkpoint | Path) -> Path:
    """A command opens the save again, so it must still be the same."""
    if not isinstance(checkpoint, Checkpoint):
        return checkpoint
    checkpoint._model.check_unchanged()
    return checkpoint.location
