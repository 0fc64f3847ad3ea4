"""Trains a small residual network and exports it as a SavedModel. Needs TensorFlow 2.19:

    python resources/samples/make_convnet.py resources/samples

It learns the direction and the colour of made-up stripes.
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

SIDE, CHANNELS, BLOCKS, DIRECTIONS = 20, 16, 4, 6


def stripes(count: int) -> tuple[Any, Any]:
    random = np.random.default_rng(1)
    direction, colour = random.integers(0, DIRECTIONS, count), random.integers(0, 3, count)
    angle = (np.pi * direction / DIRECTIONS)[:, None, None]
    y, x = np.mgrid[:SIDE, :SIDE]
    waves = np.sin(x * np.cos(angle) + y * np.sin(angle) + random.uniform(0, 7, (count, 1, 1)))
    images = waves[..., None] * np.eye(3)[colour][:, None, None]
    return images + random.normal(0, 2.5, images.shape), 3 * direction + colour


def convolve(name: str, inputs: Any, size: int) -> Any:
    layers = tf.keras.layers
    decay = tf.keras.regularizers.L2(2e-3)
    options = {"padding": "same", "use_bias": False, "kernel_regularizer": decay}
    outputs = layers.Conv2D(CHANNELS, size, name=f"{name}_conv", **options)(inputs)
    return layers.ReLU()(layers.BatchNormalization(name=f"{name}_norm")(outputs))


def main(out: Path) -> None:
    tf.keras.utils.set_random_seed(1)
    images = tf.keras.Input([SIDE, SIDE, 3], name="images")
    hidden = tf.keras.layers.MaxPool2D()(convolve("stem", images, 7))
    for number in range(BLOCKS):
        hidden += convolve(f"block_{number}", hidden, 3)
    pooled = tf.keras.layers.GlobalAveragePooling2D()(hidden)
    head = tf.keras.layers.Dense(3 * DIRECTIONS, activation="softmax", name="head")
    model = tf.keras.Model(images, head(pooled), name="convnet")
    model.compile(tf.keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(*stripes(8000), batch_size=64, epochs=3, verbose=0)
    shutil.rmtree(out, ignore_errors=True)
    model.export(str(out), verbose=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() / "convnet")
