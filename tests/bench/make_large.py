#!/usr/bin/env python3
"""Write large, seeded TensorFlow checkpoints for speed and memory benchmarks.

    make_large.py OUT_DIR WORKLOAD [--scale S] [--seed N]

Workloads at scale 1, with the checkpoint prefixes they leave under OUT_DIR:

    dense  dense/a, dense/b  BERT-base with Adam slots and TF1 names, 1.3 GB each.
                             b is a small step from a; the first third of the
                             encoder layers, slots included, is bit-identical.
                             The scale multiplies the layers and the vocabulary.
    wide   wide/model        100,000 tensors of 16 to 256 floats.
                             The scale multiplies the number of tensors.
    giant  giant/model       One float32 embedding of 2^29 elements (2 GiB).
                             The scale multiplies the rows; above 4 there are
                             more than 2^31 elements.
    widths widths/float32,   2^28 of the same values in each of three dtypes.
           widths/float16,
           widths/bfloat16
    tables tables/a, tables/b
                             A DeepRec table of 20 million ids in two partitions,
                             with rows of 16 values and Adam's two slots. A tenth
                             of b's ids are new, and inside each bucket its rows
                             are in another order.
                             The scale multiplies the ids.
    scopes scopes/model      20,000 small variables, each in a scope of its own.
    shuffled shuffled/model-1, shuffled/model-2
                             A table of 10 million ids with rows of 4 values, in
                             two unrelated orders.
    tokens tokens/model      An embedding of 10 million rows of 4 values, with
                             old.txt and a shuffled new.txt.
    slices slices/model      A matrix in 10,000 slices.
    shards shards/model-1, shards/model-2
                             A table in 2,000 partitions.
    clusters clusters/model  Two matrices of 5 million rows of 32 values, in 12 clusters.
                             In "noise" each is a Gaussian, and in "sheets" a
                             crumpled square.

Peak memory is about one checkpoint plus TensorFlow itself.
Needs tensorflow and numpy; the files are written by TensorFlow's SaveV2.
"""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf

Shape = tuple[int, ...]
Tensors = dict[str, np.ndarray]

HIDDEN = 768
INTERMEDIATE = 3072
LAYERS = 12
VOCABULARY = 30522
WIDE_TENSORS = 100_000
GIANT_ROWS = 1 << 19
GIANT_COLUMNS = 1 << 10
TABLE_IDS = 20_000_000
TENSOR_ALIGNMENT = 64


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))


def aligned_floats(shape: Shape) -> np.ndarray:
    """Return uninitialised float32 memory that TensorFlow can use without a copy."""
    size = 4 * math.prod(shape)
    raw = np.empty(size + TENSOR_ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % TENSOR_ALIGNMENT
    return raw[start : start + size].view(np.float32).reshape(shape)


def normal(rng: np.random.Generator, shape: Shape, mean: float, std: float) -> np.ndarray:
    values = aligned_floats(shape)
    rng.standard_normal(dtype=np.float32, out=values)
    values *= std
    values += mean
    return values


def as_tensor(values: np.ndarray) -> tf.Tensor:
    if values.dtype == np.float32 and values.ndim and values.ctypes.data % TENSOR_ALIGNMENT == 0:
        return tf.experimental.dlpack.from_dlpack(values.__dlpack__())
    return tf.constant(values)


def save(prefix: Path, tensors: Tensors) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    names = sorted(tensors)
    with tf.device("CPU:0"):
        tf.raw_ops.SaveV2(
            prefix=str(prefix),
            tensor_names=names,
            shape_and_slices=[""] * len(names),
            tensors=[as_tensor(tensors[name]) for name in names],
        )
    size = sum(values.nbytes for values in tensors.values())
    print(f"{prefix}: {len(names):,} tensors, {size:,} bytes")


def layer_scope(layer: int) -> str:
    return f"bert/encoder/layer_{layer}/"


def bert_variables(layers: int, vocabulary: int) -> Iterator[tuple[str, Shape]]:
    def dense(scope: str, inputs: int, outputs: int) -> Iterator[tuple[str, Shape]]:
        yield f"{scope}/kernel", (inputs, outputs)
        yield f"{scope}/bias", (outputs,)

    def layer_norm(scope: str) -> Iterator[tuple[str, Shape]]:
        yield f"{scope}/LayerNorm/gamma", (HIDDEN,)
        yield f"{scope}/LayerNorm/beta", (HIDDEN,)

    yield "bert/embeddings/word_embeddings", (vocabulary, HIDDEN)
    yield "bert/embeddings/position_embeddings", (512, HIDDEN)
    yield "bert/embeddings/token_type_embeddings", (2, HIDDEN)
    yield from layer_norm("bert/embeddings")
    for layer in range(layers):
        scope = layer_scope(layer)
        for part in ("self/query", "self/key", "self/value", "output/dense"):
            yield from dense(f"{scope}attention/{part}", HIDDEN, HIDDEN)
        yield from layer_norm(f"{scope}attention/output")
        yield from dense(f"{scope}intermediate/dense", HIDDEN, INTERMEDIATE)
        yield from dense(f"{scope}output/dense", INTERMEDIATE, HIDDEN)
        yield from layer_norm(f"{scope}output")
    yield from dense("bert/pooler/dense", HIDDEN, HIDDEN)


def training_state(step: int) -> Tensors:
    return {
        "global_step": np.array(step, np.int64),
        "beta1_power": np.array(0.9**step, np.float32),
        "beta2_power": np.array(0.999**step, np.float32),
    }


def make_dense(out: Path, scale: float, rng: np.random.Generator) -> None:
    layers = scaled(LAYERS, scale)
    tensors: Tensors = {}
    for name, shape in bert_variables(layers, scaled(VOCABULARY, scale)):
        mean, std = (1.0, 0.002) if name.endswith("gamma") else (0.0, 0.02)
        tensors[name] = normal(rng, shape, mean, std)
        tensors[f"{name}/Adam"] = normal(rng, shape, 0.0, 1e-4)
        gradient = normal(rng, shape, 0.0, 1e-3)
        tensors[f"{name}/Adam_1"] = np.square(gradient, out=gradient)
    # Rows of tokens that never occurred have had no gradient.
    for slot in ("Adam", "Adam_1"):
        tensors[f"bert/embeddings/word_embeddings/{slot}"][::10] = 0
    save(out / "a", tensors | training_state(200))

    frozen = tuple(layer_scope(layer) for layer in range(layers // 3))
    for name, values in tensors.items():
        if name.startswith(frozen):
            continue
        if name.endswith(("/Adam", "/Adam_1")):
            values *= normal(rng, values.shape, 1.0, 0.02)
        else:
            values += normal(rng, values.shape, 0.0, 2e-4)
    save(out / "b", tensors | training_state(300))


def make_wide(out: Path, scale: float, rng: np.random.Generator) -> None:
    leaves: list[tuple[str, Shape]] = [
        ("dense/kernel", (16, 16)),
        ("dense/bias", (16,)),
        ("gate/kernel", (16, 4)),
        ("norm/gamma", (16,)),
        ("norm/beta", (16,)),
    ]
    tensors: Tensors = {}
    for index in range(scaled(WIDE_TENSORS, scale)):
        expert, position = divmod(index, len(leaves))
        leaf, shape = leaves[position]
        name = f"model/block_{expert // 200}/expert_{expert % 200}/{leaf}"
        tensors[name] = normal(rng, shape, 1.0 if leaf.endswith("gamma") else 0.0, 0.02)
    save(out / "model", tensors)


def make_giant(out: Path, scale: float, rng: np.random.Generator) -> None:
    shape = (scaled(GIANT_ROWS, scale), GIANT_COLUMNS)
    save(out / "model", {"embedding/table": normal(rng, shape, 0.0, 0.05)})


def make_widths(out: Path, scale: float, rng: np.random.Generator) -> None:
    values = normal(rng, (scaled(GIANT_ROWS // 2, scale), GIANT_COLUMNS), 0.0, 0.05)
    for dtype in (tf.float32, tf.float16, tf.bfloat16):
        narrow = tf.cast(as_tensor(values), dtype)
        out.mkdir(parents=True, exist_ok=True)
        tf.raw_ops.SaveV2(
            prefix=str(out / dtype.name),
            tensor_names=["w"],
            shape_and_slices=[""],
            tensors=[narrow],
        )


def table_partition(stem: str, ids: np.ndarray, rng: np.random.Generator) -> Tensors:
    ids = ids[np.argsort((ids % 1000).astype(np.int16), kind="stable")]
    shared = {
        "keys": ids,
        "versions": rng.integers(0, 1000, len(ids)),
        "freqs": rng.geometric(0.2, len(ids)),
        "partition_offset": np.searchsorted(ids % 1000, np.arange(1001)).astype(np.int32),
    }
    tensors: Tensors = {}
    for slot in ("", "/Adam", "/Adam_1"):
        values = aligned_floats((len(ids), 16))
        rng.random(dtype=np.float32, out=values)
        for suffix, column in (shared | {"values": values}).items():
            tensors[f"{stem}{slot}-{suffix}"] = column
    return tensors


def make_tables(out: Path, scale: float, rng: np.random.Generator) -> None:
    count = scaled(TABLE_IDS, scale)
    all_ids = rng.integers(0, 1 << 62, count + count // 10)
    for name, ids in (("a", all_ids[:count]), ("b", rng.permutation(all_ids[-count:]))):
        tensors = training_state(1000)
        for part in range(2):
            tensors |= table_partition(f"items/part_{part}", ids[ids % 1000 % 2 == part], rng)
        save(out / name, tensors)


def make_scopes(out: Path, scale: float, rng: np.random.Generator) -> None:
    count = scaled(20_000, scale)
    save(out / "model", {f"unit_{i}/w": normal(rng, (4,), 0.0, 1.0) for i in range(count)})


def make_flat(out: Path, scale: float, rng: np.random.Generator) -> None:
    names = [f"model/w{i}" for i in range(scaled(100_000, scale))]
    for number in (1, 2):
        tensors = {name: normal(rng, (2 + i % 7,), 0.0, 1.0) for i, name in enumerate(names)}
        save(out / f"model-{number}", tensors)


def plain_partition(stem: str, ids: np.ndarray, rng: np.random.Generator) -> Tensors:
    return {
        f"{stem}-keys": ids,
        f"{stem}-versions": rng.integers(0, 1000, len(ids)),
        f"{stem}-values": normal(rng, (len(ids), 4), 0.0, 1.0),
    }


def make_shuffled(out: Path, scale: float, rng: np.random.Generator) -> None:
    for number in (1, 2):
        table = plain_partition("items", rng.permutation(scaled(10_000_000, scale)), rng)
        save(out / f"model-{number}", table | training_state(1000))


def make_tokens(out: Path, scale: float, rng: np.random.Generator) -> None:
    count = scaled(10_000_000, scale)
    save(out / "model", {"embedding": normal(rng, (count, 4), 0.0, 1.0)})
    for name, numbers in (("old", np.arange(count)), ("new", rng.permutation(count))):
        (out / f"{name}.txt").write_text("".join(f"t{n:08}\n" for n in numbers.tolist()))


def make_clusters(out: Path, scale: float, rng: np.random.Generator) -> None:
    count = scaled(5_000_000, scale)
    centres = normal(rng, (12, 32), 0.0, 0.15)[rng.integers(12, size=count)]
    waves = rng.random((count, 2), np.float32) @ normal(rng, (2, 32), 0.0, 6.0)
    noise = centres + normal(rng, (count, 32), 0.0, 0.05)
    save(out / "model", {"noise": noise, "sheets": centres + np.float32(0.07) * np.cos(waves)})


def make_slices(out: Path, scale: float, rng: np.random.Generator) -> None:
    count = scaled(10_000, scale)
    out.mkdir(parents=True, exist_ok=True)
    tf.raw_ops.SaveV2(
        prefix=str(out / "model"),
        tensor_names=["w"] * count,
        shape_and_slices=[f"{8 * count} 4 {8 * i},8:-" for i in range(count)],
        tensors=[tf.constant(normal(rng, (8, 4), 0.0, 1.0)) for _ in range(count)],
    )


def make_shards(out: Path, scale: float, rng: np.random.Generator) -> None:
    count = scaled(2_000, scale)
    for number in (1, 2):
        tensors: Tensors = {}
        for part in range(count):
            tensors |= plain_partition(f"items/part_{part}", part + count * np.arange(50), rng)
        save(out / f"model-{number}", tensors)


WORKLOADS: dict[str, Callable[[Path, float, np.random.Generator], None]] = {
    "dense": make_dense,
    "wide": make_wide,
    "giant": make_giant,
    "widths": make_widths,
    "tables": make_tables,
    "scopes": make_scopes,
    "flat": make_flat,
    "shuffled": make_shuffled,
    "tokens": make_tokens,
    "slices": make_slices,
    "shards": make_shards,
    "clusters": make_clusters,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not 0 < args.scale < math.inf:
        parser.error("--scale must be a positive number")
    rng = np.random.Generator(np.random.SFC64(args.seed))
    WORKLOADS[args.workload](args.out_dir / args.workload, args.scale, rng)


if __name__ == "__main__":
    main()
