"""Trains the bundled samples. Needs TensorFlow 2.19:

    python resources/samples/make_samples.py resources/samples

The data is synthetic: short texts drawn from the word lists below, to be told apart by topic.
"""

from __future__ import annotations

import argparse
import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

v1 = tf.compat.v1
Array = NDArray[Any]

TOPICS = {
    "kitchen": "bake boil bread broth butter chop dough flour fry garlic grill knife ladle lemon "
    "onion oven pan pepper roast salt sauce simmer soup spoon stew sugar whisk yeast",
    "sea": "anchor bay buoy cargo coast current deck dock ferry harbour hull island keel mast "
    "oar port reef rudder sail shore stern storm tide voyage wave whale wharf yacht",
    "music": "alto band bass beat cello choir chord drum duet flute fugue guitar harp horn "
    "melody note oboe opera piano pitch rhythm scale solo song tempo tenor tune violin",
    "garden": "bloom bud bulb compost fern flower hedge hoe ivy lawn leaf moss mulch orchard "
    "petal prune rake root rose seed shrub soil spade sprout stem thorn tulip weed",
    "sky": "asteroid aurora comet crater dawn dusk eclipse equinox galaxy halo horizon lunar "
    "meteor moon nebula nova orbit planet pulsar quasar rocket solar star sun telescope twilight "
    "zenith zodiac",
}
COMMON = "a after all and at but by for from in is it of on one some that the then to was with"
# No text has these, so their rows are never trained.
UNSEEN = "abacus bugle cobalt denim ember fjord gravel hammock igloo jigsaw kiln lantern"

WORDS = " ".join([COMMON, *TOPICS.values(), UNSEEN]).split()
TEXT_LENGTH = 10
WIDTH = 24
EXTRA_FEATURES = 6
BATCH = 32
SAVES = (100, 200, 300, 400)


@dataclass(frozen=True)
class Batch:
    words: Array
    extra: Array
    topics: Array


def batches(seed: int) -> Iterator[Batch]:
    rng = np.random.default_rng(seed)
    common, per_topic = len(COMMON.split()), len(TOPICS["sea"].split())
    popularity = 1 / np.arange(1, per_topic + 1)
    while True:
        shape = (BATCH, TEXT_LENGTH)
        topics = rng.integers(len(TOPICS), size=BATCH)
        stray = rng.integers(len(TOPICS), size=shape)
        sources = np.where(rng.random(shape) < 0.6, topics[:, None], stray)
        ranks = rng.choice(per_topic, shape, p=popularity / popularity.sum())
        topical = common + sources * per_topic + ranks
        words = np.where(rng.random(shape) < 0.4, rng.integers(common, size=shape), topical)
        extra = rng.normal(0.2 * topics[:, None], 1, (BATCH, EXTRA_FEATURES))
        yield Batch(words, extra.astype(np.float32), topics)


def dense(inputs: Any, units: int, name: str) -> Any:
    with v1.variable_scope(name):
        kernel = v1.get_variable("kernel", [inputs.shape[-1], units])
        bias = v1.get_variable("bias", [units], initializer=tf.zeros_initializer())
        return inputs @ kernel + bias


class Classifier:
    """A TF1 graph: a mean of word vectors, with a side branch for numeric features."""

    def __init__(self, body: str = "encoder", head: str = "head", classes: int = len(TOPICS)):
        self.words = v1.placeholder(tf.int64, [None, TEXT_LENGTH], "words")
        self.extra = v1.placeholder(tf.float32, [None, EXTRA_FEATURES], "extra")
        self.topics = v1.placeholder(tf.int64, [None], "topics")
        with v1.variable_scope(body):
            initializer = v1.random_normal_initializer(stddev=0.05)
            table = v1.get_variable("embedding", [len(WORDS), WIDTH], initializer=initializer)
            hidden = tf.reduce_mean(tf.gather(table, self.words), 1)
            for layer, units in enumerate((48, 48, 32)):
                hidden = tf.nn.relu(dense(hidden, units, f"dense_{layer}"))
        side = tf.tanh(dense(self.extra, 8, "side_features"))
        logits = dense(tf.concat([hidden, side], 1), classes, head)
        loss = tf.nn.sparse_softmax_cross_entropy_with_logits(self.topics, logits)
        step = v1.train.get_or_create_global_step()
        self.train = v1.train.AdamOptimizer(3e-3).minimize(tf.reduce_mean(loss), step)

    def step(self, session: Any, batch: Batch) -> None:
        feed = {self.words: batch.words, self.extra: batch.extra, self.topics: batch.topics}
        session.run(self.train, feed)


@contextlib.contextmanager
def session_in(folder: Path, seed: int) -> Iterator[Any]:
    """Works inside `folder`, so that no file records where it was made."""
    folder.mkdir(parents=True)
    with contextlib.chdir(folder), tf.Graph().as_default(), v1.Session() as session:
        v1.set_random_seed(seed)
        yield session


def save(saver: Any, session: Any, step: int) -> None:
    prefix = saver.save(session, "./model.ckpt", step, write_meta_graph=False)
    saver.export_meta_graph(f"{prefix}.meta", strip_default_attrs=True)


def write_labels(folder: Path) -> None:
    (folder / "words.tsv").write_text("".join(f"{word}\n" for word in WORDS))
    (folder / "projector_config.pbtxt").write_text(
        'embeddings {\n  tensor_name: "encoder/embedding"\n  metadata_path: "words.tsv"\n}\n'
    )


def train_run(folder: Path, seed: int, bad_step: int | None = None) -> None:
    with session_in(folder, seed) as session:
        model = Classifier()
        saver = v1.train.Saver(save_relative_paths=True)
        session.run(v1.global_variables_initializer())
        for step, batch in zip(range(1, SAVES[-1] + 1), batches(seed), strict=False):
            if step == bad_step:
                # tanh hides it from the loss, but its gradient is 0 times infinity.
                batch.extra[0, 2] = np.inf
            model.step(session, batch)
            if step in SAVES:
                save(saver, session, step)
    write_labels(folder)


def make_target(folder: Path) -> None:
    with session_in(folder, seed=3) as session:
        Classifier(body="text_tower", head="sentiment_head", classes=2)
        session.run(v1.global_variables_initializer())
        save(v1.train.Saver(save_relative_paths=True), session, 0)


def make_saved_model(folder: Path) -> None:
    tf.keras.utils.set_random_seed(4)
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            tf.keras.Input([TEXT_LENGTH], dtype="int64", name="words"),
            layers.Embedding(len(WORDS), 12, name="embedding"),
            layers.LSTM(16, name="lstm"),
            layers.BatchNormalization(name="norm"),
            layers.Dense(len(TOPICS), activation="softmax", name="head"),
        ],
        name="classifier",
    )
    model.compile(tf.keras.optimizers.Adam(1e-2), "sparse_categorical_crossentropy")
    for _, batch in zip(range(200), batches(4), strict=False):
        model.train_on_batch(batch.words, batch.topics)
    model.export(str(folder), verbose=False)


def table_tensors(stem: str, ids: Array, columns: dict[str, Array]) -> dict[str, Array]:
    """One partition in DeepRec's layout: rows grouped by `id % 1000`, and no filtered ids."""
    order = np.argsort(ids % 1000, kind="stable")
    offsets = np.searchsorted(ids[order] % 1000, np.arange(1001)).astype(np.int32)
    tensors = {name: column[order] for name, column in {"keys": ids, **columns}.items()}
    tensors |= {f"{name}_filtered": np.zeros(0, np.int64) for name in ("keys", "versions", "freqs")}
    tensors |= {"partition_offset": offsets, "partition_filter_offset": np.zeros(1001, np.int32)}
    return {f"{stem}-{name}": tensor for name, tensor in tensors.items()}


def as_keyed(variables: dict[str, Array], versions: Array, freqs: Array) -> dict[str, Array]:
    """Stores the embedding and its slots by id, in two partitions, with only the words seen."""
    ids = np.random.default_rng(5).integers(2**62, size=len(WORDS))
    name = "encoder/embedding"
    tensors = {key: value for key, value in variables.items() if not key.startswith(name)}
    for part in range(2):
        rows = (freqs > 0) & (ids % 1000 % 2 == part)
        for slot in ("", "/Adam", "/Adam_1"):
            columns = {"values": variables[name + slot], "versions": versions, "freqs": freqs}
            chosen = {suffix: column[rows] for suffix, column in columns.items()}
            tensors |= table_tensors(f"{name}/part_{part}{slot}", ids[rows], chosen)
    return tensors


def make_keyed(folder: Path) -> None:
    """TensorFlow trains the values; only their layout imitates DeepRec's."""
    versions, freqs = np.zeros(len(WORDS), np.int64), np.zeros(len(WORDS), np.int64)
    with session_in(folder, seed=5) as session:
        model = Classifier()
        session.run(v1.global_variables_initializer())
        for step, batch in zip(range(1, 301), batches(5), strict=False):
            model.step(session, batch)
            versions[batch.words] = step
            np.add.at(freqs, batch.words, 1)
            if step in (3, 300):
                variables = session.run({v.op.name: v for v in v1.global_variables()})
                tensors = as_keyed(variables, versions, freqs)
                session.run(
                    tf.raw_ops.SaveV2(
                        prefix=f"./model.ckpt-{step}",
                        tensor_names=list(tensors),
                        shape_and_slices=[""] * len(tensors),
                        tensors=[tf.constant(tensor) for tensor in tensors.values()],
                    )
                )


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the bundled samples.")
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder.resolve()
    for name in ("baseline", "diverged", "target", "saved_model", "keyed"):
        shutil.rmtree(root / name, ignore_errors=True)
    train_run(root / "baseline", seed=1)
    train_run(root / "diverged", seed=2, bad_step=SAVES[-2])
    make_target(root / "target")
    make_keyed(root / "keyed")
    make_saved_model(root / "saved_model")


if __name__ == "__main__":
    main()
