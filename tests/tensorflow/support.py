"""What the tests against real TensorFlow share. They run on 1.14 (Python 3.7), 2.15 and 2.19."""

import json
import os
import runpy
import subprocess
import tempfile
import unittest
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
v1.logging.set_verbosity(v1.logging.ERROR)

CKPT = os.environ.get("CKPT", str(Path(__file__).parents[2] / "build/release/bin/ckpt"))
FIXTURES = Path(__file__).parents[1] / "fixtures"
IS_TF2 = not tf.__version__.startswith("1.")
HAS_ESTIMATOR = tuple(int(part) for part in tf.__version__.split(".")[:2]) < (2, 16)
TWO_CPUS = ["/device:CPU:0", "/device:CPU:1"]

if IS_TF2:
    tf.config.set_logical_device_configuration(
        tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
    )


def session():
    return v1.Session(config=v1.ConfigProto(device_count={"CPU": 2}, allow_soft_placement=True))


def mirrored():
    return v1.distribute.MirroredStrategy(TWO_CPUS, v1.distribute.ReductionToOneDevice())


def values_of(prefix):
    reader = tf.train.load_checkpoint(str(prefix))
    return {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()}


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def ckpt(self, *arguments, status=0):
        done = subprocess.run([CKPT, *map(str, arguments)], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def plan(self, sources, target, rules, **choices):
        """A plan as the window saves it."""
        path = self.folder / "plan.json"
        plan = {"warm_start_plan_version": 1, "sources": [str(each) for each in sources]}
        plan.update(target=str(target or ""), rules=rules, **choices)
        path.write_text(json.dumps(plan))
        return path

    def export(self, plan, form):
        """The prefix, the list or the module's globals."""
        name = {"checkpoint": "warm/model.ckpt-0", "patterns": "warm.json"}.get(form, "warm.py")
        out = self.folder / name
        self.ckpt("warm-start", "export", "--plan", plan, "--as", form, "-o", out, "--force")
        if form == "checkpoint":
            return str(out)
        return json.loads(out.read_text()) if form == "patterns" else runpy.run_path(str(out))

    def assert_loaded(self, got, wanted, sources):
        """`wanted` has its values, and nothing else has any of the sources'."""
        trained = {np.asarray(each).tobytes() for source in sources for each in source.values()}
        loaded = {key for key, value in got.items() if np.asarray(value).tobytes() in trained}
        self.assertEqual(loaded | set(wanted), set(wanted))
        for key, value in wanted.items():
            np.testing.assert_array_equal(got[key], value, err_msg=key)


def tick(subject, **more):
    return dict(action="tick", subject=subject, **more)


def untick(subject):
    return dict(action="untick", subject=subject)


def rename(subject, new_name, **more):
    return dict(action="rename", subject=subject, new_name=new_name, **more)
