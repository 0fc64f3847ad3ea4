"""Checks the project's layering: what each folder includes, and how many files it holds.

usage: check_includes.py [ROOT]
"""

import re
import sys
from pathlib import Path

MOST_FILES = 30
INCLUDE = re.compile(r'^#include "((?:core|widgets|app|tests)/[^"]+)"', re.MULTILINE)
# Each of these is below the other in the list, but must not depend on it.
INDEPENDENT = {("core/edit", "core/compare"), ("core/warmstart", "core/compare")}
# Inputs are read through Storage, and outputs are written by WriteOutput.
RESERVED = {
    r"directory_iterator|[io]fstream|\bf?open\(\w+\.c_str|QSaveFile|\bQFile \w": ("core/storage/",),
    r"NewFile::Create|\bFolderChanges\b": ("core/storage/", "core/output/output.cpp"),
    r"\bwire::(ObjectGraph|Bundle)|\w+Format\(\)": ("core/formats/",),
}


def layers(root):
    """The folders from the lowest to the highest, as the CMake files list them, and the pages."""
    core = (root / "core/CMakeLists.txt").read_text()
    widgets = (root / "widgets/CMakeLists.txt").read_text()
    order = [f"core/{n}" for n in re.findall(r"^(?:core|ckptscope)_folder\((\w+)", core, re.M)]
    parts = re.findall(r"^widgets_folder\((\w+)", widgets, re.M)
    pages = [f"widgets/{name}" for name in re.findall(r"^page_folder\((\w+)", widgets, re.M)]
    return [*order, "core/formats", "widgets/jobs", *(f"widgets/{n}" for n in parts), *pages], pages


def folder_of(path):
    return "/".join(path.split("/")[:2])


def why_forbidden(source, included, order, pages):
    own, other = folder_of(source), folder_of(included)
    if other == "core/formats" and own == other:
        is_table = source.count("/") == 2
        if not is_table and source.split("/")[2] != included.split("/")[2]:
            return "a format includes no other format"
    if own == other or (own, other) == ("app/python", "app/cli"):
        return None
    if other == "core/formats":
        is_allowed = source.startswith("app/") and included == "core/formats/formats.h"
        return None if is_allowed else "only the programs include formats, and only their table"
    if own == "app/cli" and other.startswith("widgets/"):
        return "ckpt has no Qt"
    if other not in order or (own in order and order.index(other) > order.index(own)):
        return "a folder includes only those before it"
    if (own in pages and other in pages) or (own, other) in INDEPENDENT:
        return "these folders are independent"
    return None


def faults(root):
    order, pages = layers(root)
    for top in ("core", "widgets", "app"):
        for path in sorted((root / top).rglob("*")):
            name = path.relative_to(root).as_posix()
            if path.is_dir():
                if (count := sum(each.is_file() for each in path.iterdir())) > MOST_FILES:
                    yield f"{name} has {count} files; give it subfolders"
                if path.parent.name == top != "app" and name.count("/") == 1 and name not in order:
                    yield f"{name} is not a CMake target"
            elif path.suffix in (".h", ".cpp"):
                text = path.read_text()
                for included in INCLUDE.findall(text):
                    if why := why_forbidden(name, included, order, pages):
                        yield f"{name} includes {included}: {why}"
                for pattern, homes in RESERVED.items():
                    if not name.startswith(homes) and (found := re.search(pattern, text)):
                        yield f"{name} uses {found[0]}, which belongs in {' or '.join(homes)}"


def check_the_check(root):
    """Each rule must be able to fail."""
    order, pages = layers(root)
    for source, included in [
        ("core/model/a.h", "core/edit/b.h"),
        ("core/compare/a.h", "core/edit/b.h"),
        ("core/warmstart/a.h", "core/formats/formats.h"),
        ("core/formats/csv/a.h", "core/formats/numpy/b.h"),
        ("widgets/compare/a.h", "widgets/browse/b.h"),
        ("widgets/common/a.h", "widgets/session/b.h"),
        ("widgets/session/a.h", "core/formats/formats.h"),
        ("app/cli/a.h", "core/formats/tensorflow/b.h"),
        ("app/cli/a.h", "widgets/common/b.h"),
    ]:
        assert why_forbidden(source, included, order, pages), (source, included)


if __name__ == "__main__":
    project = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2]
    check_the_check(project)
    sys.exit("\n".join(faults(project)) or None)
