"""Trains the sample transformer, with three faults in its training. Needs TensorFlow 2.19:

    python resources/samples/make_transformer.py resources/samples

It learns to reverse random sequences. Most of block 2's ReLUs start dead, no gradient reaches the
pooler, and from step 250 one kernel of block 5 trains at 300 times the learning rate.
new_task is the same model before training, with its blocks renamed and a classifier for a head.
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1

BLOCKS, WIDTH, INNER, TOKENS, LENGTH, BATCH = 8, 24, 64, 40, 8, 64
SAVES = (100, 200, 300, 400)
HOT_KERNEL, HOT_STEP = "encoder/layer_5/mlp/down/kernel", 250


def dense(name: str, inputs: Any, units: int, bias: Any = 0.0) -> Any:
    with v1.variable_scope(name):
        spread = v1.random_normal_initializer(stddev=0.1)
        kernel = v1.get_variable("kernel", [inputs.shape[-1], units], initializer=spread)
        shift = v1.get_variable("bias", [units], initializer=v1.constant_initializer(bias))
        return inputs @ kernel + shift


def normalize(name: str, inputs: Any) -> Any:
    mean, variance = tf.nn.moments(inputs, -1, keepdims=True)
    gamma = v1.get_variable(f"{name}/gamma", initializer=tf.ones(WIDTH))
    return gamma * (inputs - mean) * tf.math.rsqrt(variance + 1e-6)


def block(scope: str, hidden: Any, dead_units: int) -> Any:
    with v1.variable_scope(scope):
        normal = normalize("attention/norm", hidden)
        parts = ("query", "key", "value")
        query, key, value = (dense(f"attention/{part}", normal, WIDTH) for part in parts)
        attention = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / WIDTH**0.5)
        hidden += dense("attention/output", attention @ value, WIDTH)
        bias = np.where(np.arange(INNER) < dead_units, -9.0, 0.0)
        inner = tf.nn.relu(dense("mlp/up", normalize("mlp/norm", hidden), INNER, bias))
        return hidden + dense("mlp/down", inner, WIDTH)


def encode(tokens: Any, stack: str, dead_units: int) -> Any:
    spread = v1.random_normal_initializer(stddev=0.3)
    words = v1.get_variable("embeddings/token", [TOKENS, WIDTH], initializer=spread)
    hidden = tf.gather(words, tokens)
    hidden += v1.get_variable("embeddings/position", [LENGTH, WIDTH], initializer=spread)
    for number in range(BLOCKS):
        hidden = block(f"{stack}/layer_{number}", hidden, dead_units if number == 2 else 0)
    return normalize("final_norm", hidden)


def loss_of(tokens: Any) -> Any:
    hidden = encode(tokens, "encoder", dead_units=44)
    logits = dense("head", hidden, TOKENS) + 0 * tf.reduce_sum(dense("pooler", hidden, WIDTH))
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(tokens[:, ::-1], logits))


def train(folder: Path) -> None:
    v1.set_random_seed(1)
    step = v1.train.get_or_create_global_step()
    loss = loss_of(tf.random.uniform([BATCH, LENGTH], 0, TOKENS, tf.int32))
    update = v1.train.AdamOptimizer(2e-3).minimize(loss, step)
    hot = next(each for each in v1.trainable_variables() if each.op.name == HOT_KERNEL)
    summary = v1.summary.scalar("loss", loss)
    saver = v1.train.Saver(save_relative_paths=True)
    with v1.Session() as session, v1.summary.FileWriter(str(folder)) as events:
        session.run(v1.global_variables_initializer())
        for done in range(1, SAVES[-1] + 1):
            before = session.run(hot)
            events.add_summary(session.run([summary, update])[0], done)
            if done > HOT_STEP:
                hot.load(before + 300 * (session.run(hot) - before), session)
            if done in SAVES:
                saver.save(session, str(folder / "model.ckpt"), done, write_meta_graph=False)
    next(folder.glob("events.out.*")).rename(folder / "events.out.tfevents.1")


def make_new_task(folder: Path) -> None:
    v1.set_random_seed(2)
    dense("classifier", encode(tf.zeros([1, LENGTH], tf.int32), "backbone", dead_units=0), 3)
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        saver = v1.train.Saver(save_relative_paths=True)
        saver.save(session, str(folder / "model.ckpt"), 0, write_meta_graph=False)


if __name__ == "__main__":
    for name, make in ("transformer", train), ("new_task", make_new_task):
        out = Path(sys.argv[1]).resolve() / name
        shutil.rmtree(out, ignore_errors=True)
        with tf.Graph().as_default():
            make(out)
