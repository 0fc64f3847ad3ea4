"""Writes a GGUF file of one random matrix for each block type: make_gguf.py FOLDER VALUES"""

import random
import struct
import sys
from pathlib import Path

# The type's number, its values in a block, its bytes in a block, and how a block starts.
HALF = struct.pack("<e", 0.01)
TYPES = {
    "bfloat16": (30, 1, 2, b""),
    "Q8_0": (8, 32, 34, HALF),
    "Q4_K": (12, 256, 144, HALF * 2),
}


def text(words):
    return struct.pack("<Q", len(words)) + words.encode()


folder, values = Path(sys.argv[1]), int(sys.argv[2])
random.seed(1)
for name, (number, in_block, size, start) in TYPES.items():
    header = b"GGUF" + struct.pack("<IQQ", 3, 1, 1)
    header += text("general.architecture") + struct.pack("<I", 8) + text("llama")
    header += text("output.weight") + struct.pack("<IQQIQ", 2, 256, values // 256, number, 0)
    in_piece = min(values, 1 << 20)
    piece = b"".join(
        start + random.randbytes(size - len(start))
        if start
        else struct.pack("<f", random.gauss(0, 1))[2:]
        for _ in range(in_piece // in_block)
    )
    with (folder / f"{name}.gguf").open("wb") as file:
        file.write(header + bytes(-len(header) % 32))
        for _ in range(values // in_piece):
            file.write(piece)
