"""Runs the commands of `ckpt` in this process, so that both always give the same results."""

import json
import os
from collections.abc import Iterable
from typing import Any

from ckptscope import _core

Path = str | os.PathLike[str]
Json = dict[str, Any]


def run(command: str, *inputs: Path, **options: Path | Iterable[str] | bool | None) -> Json:
    words = [command, "--json"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, str | os.PathLike):
            words += [flag, os.fspath(value)]
        elif value:
            words += [word for each in value for word in (flag, each)]
    result: Json = json.loads(_core.run([os.fsencode(word) for word in (*words, "--", *inputs)]))
    return result
