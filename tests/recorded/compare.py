"""Runs every command on every fixture, and compares the output with the recorded one.

usage: compare.py CKPT [--update] [--root FOLDER] [--records FOLDER]

Numbers may differ in their last digits, which depend on the processor's instruction set.
"""

import argparse
import concurrent.futures
import difflib
import hashlib
import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]?\d+)")
ANY_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
SAVE_FILES = ["*.index", "checkpoint", "saved_model.pb*", "*.meta", "*.safetensors"]
SAVE_FILES += ["*.weights.h5", "pytorch_model.bin", ".metadata"]
MOST_LINES = 40  # The rest of a long output is recorded as a digest.


def fixtures(root):
    folders = {file.parent for pattern in SAVE_FILES for file in root.rglob(pattern)}
    for folder in sorted(folders):
        if folder.name == "variables":
            continue
        indexes = sorted(folder.glob("*.index"))
        series = {re.sub(r"\d+$", "", index.stem) for index in indexes}
        yield from [index.with_suffix("") for index in indexes] if len(series) > 1 else [folder]


def commands(path, other, key):
    yield ["ls", path]
    yield ["ls", path, "--json"]
    yield ["stats", path, "--json"]
    yield ["cat", path, key, "--slice", "0:2"]
    yield ["rows", path, key, "--id", "1", "--json"]
    yield ["check", path, "--json"]
    yield ["export", path, "-o", "OUT/all.safetensors"]
    yield ["export", path, "--names", "-o", "OUT/all.csv"]
    yield ["diff", path, other, "--json"]
    yield ["diff", path, other, "--quick", "--by-name"]
    yield ["drift", path, other, key, "--json"]
    yield ["history", path, "--json"]
    yield ["spectrum", path, key, "--json"]
    yield ["report", path, "-o", "OUT/report.html"]
    yield ["state", path]
    yield ["edit", path, "-o", "OUT/copy"]
    yield ["edit", path, "--strip-optimizer", "--rename", "=new", "--plain", "-o", "OUT/edited"]
    yield ["edit", path, "--reset-optimizer", "--dry-run", "--json"]
    yield ["average", path, other, "-o", "OUT/mean"]
    pair = ["--source", path, "--target", other]
    yield ["warm-start", "explain", *pair, "--match", ".", "--json"]
    yield ["warm-start", "audit", *pair, "--json"]
    for form in ("saver", "keras", "checkpoint"):
        yield ["warm-start", "export", *pair, "--as", form, "-o", "OUT/warm"]


def digest(data):
    return hashlib.sha256(data).hexdigest()[:12]


def shortened(text):
    lines = text.replace("},{", "},\n{").splitlines()
    if len(lines) <= MOST_LINES:
        return lines
    rest = NUMBER.sub("#", "\n".join(lines[MOST_LINES:]))
    return [*lines[:MOST_LINES], f"[{len(lines) - MOST_LINES} more lines: {digest(rest.encode())}]"]


def values_in(ckpt, file):
    """Each version of libhdf5 lays a file out in its own way."""
    arrays = file.with_name("values.safetensors")
    subprocess.run([ckpt, "export", file, "-o", arrays], check=True, capture_output=True)
    return arrays.read_bytes()


def transcript(ckpt, root, words):
    with tempfile.TemporaryDirectory() as out:

        def portable(data):
            return data.replace(out.encode(), b"OUT").replace(bytes(root), b"ROOT")

        real = [word.replace("OUT/", f"{out}/") for word in words]
        done = subprocess.run([ckpt, *real], cwd=root, capture_output=True)
        lines = [f"$ {json.dumps(words)[1:-1]} -> {done.returncode}"]
        for mark, data in (("", done.stdout), ("! ", done.stderr)):
            text = portable(data).decode(errors="backslashreplace")
            lines += [mark + line for line in shortened(text)]
        for file in sorted(file for file in Path(out).rglob("*") if file.is_file()):
            # A report holds rounded figures, and colours that follow from them.
            data = b"" if file.suffix == ".html" else portable(file.read_bytes())
            if data.startswith(b"\x89HDF"):
                data = values_in(ckpt, file)
            lines.append(f"> {file.relative_to(out)} {digest(data)}")
    return lines


def record(ckpt, root, fixture):
    path = str(fixture.relative_to(root))
    listed = subprocess.run([ckpt, "ls", path, "--json"], cwd=root, capture_output=True).stdout
    tensors = json.loads(listed)["tensors"] if listed else []
    matrices = [each for each in tensors if len(each["shape"]) == 2 and each["key"].isprintable()]
    key = next((each["key"] for each in matrices + tensors), "none")
    first = min([*fixture.glob("*.index"), *fixture.parent.glob("checkpoint-*")], default=fixture)
    other = str(first.relative_to(root))
    return [line for words in commands(path, other, key) for line in transcript(ckpt, root, words)]


def are_close(old, new):
    # Whole numbers must be equal, but 1 and 0.9999999999999998 are the same figure.
    if not NUMBER.fullmatch(old) and not NUMBER.fullmatch(new):
        return old == new
    return math.isclose(float(old), float(new), rel_tol=1e-3, abs_tol=1e-9)


def agree(old, new):
    old_parts, new_parts = ANY_NUMBER.split(old), ANY_NUMBER.split(new)
    return old_parts[::2] == new_parts[::2] and all(
        map(are_close, old_parts[1::2], new_parts[1::2])
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ckpt", type=lambda text: Path(text).resolve())
    parser.add_argument("--update", action="store_true", help="record the output anew")
    parser.add_argument("--root", type=Path, default=HERE.parent / "fixtures")
    parser.add_argument("--records", type=Path, default=HERE / "outputs")
    options = parser.parse_args()
    root = options.root.resolve()
    found = list(fixtures(root))
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        outputs = list(pool.map(lambda fixture: record(options.ckpt, root, fixture), found))

    failures = 0 if found else 1
    for fixture, new in zip(found, outputs, strict=True):
        file = options.records / f"{str(fixture.relative_to(root)).replace('/', '-')}.txt"
        old = file.read_text().splitlines() if file.exists() else []
        if len(old) == len(new) and all(map(agree, old, new)):
            continue
        if options.update:
            file.parent.mkdir(exist_ok=True)
            file.write_text("\n".join(new) + "\n")
        else:
            failures += 1
            print(*difflib.unified_diff(old, new, file.name, "now", n=1, lineterm=""), sep="\n")
    print(f"{failures} of {len(found)} fixtures differ from their records")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
