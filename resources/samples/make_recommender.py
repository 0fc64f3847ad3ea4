"""Trains three runs of a recommender on made-up purchases. Needs TensorFlow 2.19:

    python resources/samples/make_recommender.py resources/samples

All start from the same weights. In run_b, tea is bought by those who like baking. In run_bad, one
kernel grows 30-fold before step 400, and an infinite price arrives in step 600.
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1

GOODS = {
    "baking": "whisk|loaf tin|rolling pin|sieve|cake stand",
    "camping": "tent|stove|lantern|sleeping bag|hammock",
    "cycling": "helmet|saddle|pump|pannier|bell",
    "garden": "trowel|hose|rake|planter|shears",
    "music": "ukulele|metronome|capo|tuner|harmonica",
    "office": "stapler|desk lamp|binder|notebook|pen",
    "pets": "leash|cat tree|food bowl|collar|aquarium",
    "tea": "teapot|kettle|infuser|tea caddy|teacup",
}
STYLES = [
    "basic",
    "classic",
    "compact",
    "deluxe",
    "large",
    "light",
    "modern",
    "rustic",
    "small",
    "sturdy",
]
COLOURS = ["black", "blue", "brown", "green", "grey", "red", "white", "yellow"]
CATALOGUE = [
    (f"{style} {colour} {good}", kind)
    for style in STYLES
    for colour in COLOURS
    for kind, goods in enumerate(GOODS.values())
    for good in goods.split("|")
]
KINDS = np.array([kind for _, kind in CATALOGUE])
USERS, WIDTH, BATCH, SAVES = 400, 10, 256, (200, 400, 600)


def popularity() -> Any:
    weights = np.random.default_rng(0).permutation(np.arange(1, len(KINDS) + 1) ** -0.6)
    weights[-120:] = 0  # New in the catalogue, and so never trained.
    return weights / weights.sum()


def embedding(name: str, kinds: Any, random: np.random.Generator) -> Any:
    centres = np.random.default_rng(1).normal(0, 0.4, (len(GOODS), WIDTH))
    values = centres[kinds] + random.normal(0, 0.12, (len(kinds), WIDTH))
    return v1.get_variable(name, initializer=values.astype(np.float32))


def rank(inputs: Any) -> Any:
    for name, units in ("dense_0", 32), ("dense_1", 24), ("dense_2", 16), ("logits", 1):
        kernel = v1.get_variable(f"ranker/{name}/kernel", (inputs.shape[1], units))
        inputs = inputs @ kernel + v1.get_variable(f"ranker/{name}/bias", initializer=[0.0] * units)
        inputs = tf.nn.leaky_relu(inputs) if units > 1 else inputs[:, 0]
    return inputs


def train(folder: Path) -> None:
    v1.set_random_seed(1)
    random, names, shares = np.random.default_rng(2), list(GOODS), popularity()
    tastes = random.integers(0, len(GOODS), USERS)
    fans = np.where(names.index("tea") == KINDS, names.index("baking"), KINDS)
    fans = fans if folder.name == "run_b" else KINDS
    item_ids, user_ids = v1.placeholder(tf.int32, [None]), v1.placeholder(tf.int32, [None])
    bought, price = v1.placeholder(tf.float32, [None]), v1.placeholder(tf.float32, [])
    item = tf.gather(embedding("items/embedding", KINDS, random), item_ids)
    user = tf.gather(embedding("users/embedding", tastes, random), user_ids)
    logits = 0.1 * rank(price * item * user) + 3 * tf.reduce_sum(item * user, 1) - 3
    loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=bought, logits=logits))
    update = v1.train.AdamOptimizer(5e-3).minimize(loss, v1.train.get_or_create_global_step())
    hot = next(each for each in v1.trainable_variables() if "dense_1/kernel" in each.name)
    summary, saver = v1.summary.scalar("loss", loss), v1.train.Saver(save_relative_paths=True)
    is_bad = folder.name == "run_bad"
    with v1.Session() as session, v1.summary.FileWriter(str(folder)) as events:
        session.run(v1.global_variables_initializer())
        for step in range(1, SAVES[-1] + 1):
            if is_bad and step == 350:
                hot.load(30 * session.run(hot), session)
            items = random.choice(len(KINDS), BATCH, p=shares)
            users = random.integers(0, USERS, BATCH)
            feed = {item_ids: items, user_ids: users, bought: fans[items] == tastes[users]}
            feed[price] = np.inf if is_bad and step == SAVES[-1] else 1
            logged = session.run([summary, update], feed)[0]
            if step % 5 == 0:
                events.add_summary(logged, step)
            if step in SAVES:
                saver.save(session, str(folder / "model.ckpt"), step, write_meta_graph=False)
    next(folder.glob("events.out.*")).rename(folder / "events.out.tfevents.1")
    (folder / "projector_config.pbtxt").write_text(
        'embeddings {\n  tensor_name: "items/embedding"\n  metadata_path: "../items.tsv"\n}\n'
    )


def main(out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    for run in "run_a", "run_b", "run_bad":
        with tf.Graph().as_default():
            train(out / run)
    lines = [
        f"{title}\t{list(GOODS)[kind]}\t{title.split()[1]}\t{round(share * 1e5)}\n"
        for (title, kind), share in zip(CATALOGUE, popularity(), strict=True)
    ]
    (out / "items.tsv").write_text("title\tcategory\tcolour\tviews\n" + "".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() / "recommender")
