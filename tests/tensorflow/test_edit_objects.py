"""A TF2 program consumes all of an edited object checkpoint; a SavedModel loads in both ways."""

import contextlib
import io
import unittest

from support import IS_TF2, Case, np, session, tf, v1


def module(**children):
    made = tf.Module()
    for name, child in children.items():
        setattr(made, name, child)
    return made


def variable(name, *shape, dtype="float32"):
    return tf.Variable(np.random.uniform(1, 2, shape).astype(dtype), name=name)


def optimizers():
    yield tf.keras.optimizers.Adam
    if not hasattr(tf.keras, "ops"):
        yield tf.keras.optimizers.legacy.Adam


def subclassed(edge="dense", classes=3):
    class Net(tf.keras.Model):
        def __init__(self):
            super().__init__(name="net")
            setattr(self, edge, tf.keras.layers.Dense(4, name=edge))
            self.head = tf.keras.layers.Dense(classes, name="head")

        def call(self, x):
            return self.head(getattr(self, edge)(x))

    net = Net()
    net(tf.ones((1, 2)))
    return net


def train(net, optimizer):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum((net(tf.ones((1, 2))) - 5) ** 2)
    weights = net.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))


@unittest.skipUnless(IS_TF2, "these are TensorFlow 2's")
class Objects(Case):
    def edited(self, saved, *steps):
        source = tf.train.Checkpoint(**saved).write(str(self.folder / "in"))
        self.ckpt("edit", source, "-o", self.folder / "out", "--force", *steps)
        return str(self.folder / "out")

    def assert_same(self, got, wanted):
        for one, other in zip(got, wanted, strict=True):
            np.testing.assert_array_equal(np.array(one), np.array(other))

    def trained(self, kind, **options):
        net, optimizer = subclassed(**options), kind(0.1)
        train(net, optimizer)
        return dict(net=net, optimizer=optimizer)

    def test_the_renamed_program_trains_on_as_the_old_one_does(self):
        for kind in optimizers():
            for rename in [("--rename-pattern", "dense=body"), ("--rename", "net/dense=net/body")]:
                with self.subTest(kind=kind, rename=rename):
                    old, new = self.trained(kind), self.trained(kind, edge="body")
                    prefix = self.edited(
                        old, *rename, "--rename", "optimizer=adam", "--rename", "net=model"
                    )
                    restored = tf.train.Checkpoint(model=new["net"], adam=new["optimizer"])
                    restored.read(prefix).assert_consumed()
                    train(**old)
                    train(**new)
                    self.assert_same(new["net"].get_weights(), old["net"].get_weights())

    def test_strip_reset_and_a_new_head(self):
        for kind in optimizers():
            old, bare = self.trained(kind), subclassed()
            prefix = self.edited(old, "--strip-optimizer")
            tf.train.Checkpoint(net=bare).read(prefix).assert_consumed()
            self.assert_same(bare.get_weights(), old["net"].get_weights())

            new = self.trained(kind, classes=5)
            steps = ["--resize", "net/head=5", "--axis", -1, "--fill", "auto", "--reset-optimizer"]
            tf.train.Checkpoint(**new).read(self.edited(old, *steps)).assert_consumed()
            self.assertEqual(int(new["optimizer"].iterations.numpy()), 0)
            self.assert_same([new["net"].get_weights()[2][:, :3]], [old["net"].get_weights()[2]])
            train(**new)
            self.assertTrue(np.isfinite(new["net"].get_weights()[2]).all())

    def test_scopes_are_made_and_merged(self):
        a, b, c = (variable(name, 2) for name in "abc")
        saved = dict(one=module(a=a, b=b), two=module(c=c))
        prefix = self.edited(saved, "--rename", "one/a=two/deep/z", "--rename", "=all")
        z, new_b, new_c = (variable("new", 2) for _ in range(3))
        program = module(one=module(b=new_b), two=module(c=new_c, deep=module(z=z)))
        tf.train.Checkpoint(all=program).read(prefix).assert_consumed()
        self.assert_same([z, new_b, new_c], [a, b, c])

    def test_drop_cast_split_and_join(self):
        table, other = variable("table", 5, 2), variable("other", 2)
        steps = ["--drop", "other", "--cast", "table=float64", "--split", "table=2"]
        prefix = self.edited(dict(table=table, other=other), *steps)
        pieces = {f"table_{i}": variable(f"table_{i}", 3 - i, 2, dtype="float64") for i in range(2)}
        tf.train.Checkpoint(**pieces).read(prefix).assert_consumed()
        self.assert_same(pieces.values(), [table[:3], table[3:]])
        whole = variable("whole", 5, 2, dtype="float64")
        prefix = self.edited(pieces, "--join", "table", "--partition", "table=2")
        tf.train.Checkpoint(table=whole).read(prefix).assert_consumed()
        self.assert_same([whole], [table])

    def test_import_from_either_kind_of_checkpoint(self):
        teacher = self.trained(tf.keras.optimizers.Adam)
        objects = tf.train.Checkpoint(**teacher).write(str(self.folder / "teacher"))
        with tf.Graph().as_default(), session() as run:
            v1.get_variable("old/w", initializer=[4.0, 5.0])
            run.run(v1.global_variables_initializer())
            names = v1.train.Saver().save(run, str(self.folder / "names"))
        own = variable("own", 2)
        steps = ["--import", objects, "--prefix", "a/teacher", "--import", names, "--prefix", "a"]
        prefix = self.edited(dict(a=module(own=own)), *steps)
        copy, w = self.trained(tf.keras.optimizers.Adam), variable("w", 2)
        program = module(own=own, teacher=module(**copy), old=module(w=w))
        tf.train.Checkpoint(a=program).read(prefix).assert_consumed()
        self.assert_same([w, *copy["net"].get_weights()], [[4, 5], *teacher["net"].get_weights()])

    def test_a_saved_model_computes_with_the_new_values_in_python_and_in_a_session(self):
        inputs = tf.keras.Input((2,))
        model = tf.keras.Model(inputs, tf.keras.layers.Dense(1, name="out")(inputs))
        source, out = str(self.folder / "model"), str(self.folder / "edited")
        with contextlib.redirect_stdout(io.StringIO()):
            model.export(source)
        self.ckpt("edit", source, "-o", out, "--init", "kernel=3", "--init", "bias=1")

        x = [[1.0, 2.0]]
        loaded = tf.saved_model.load(out)
        self.assert_same([loaded.serve(tf.constant(x))], [[[10]]])
        with tf.Graph().as_default(), session() as run:
            signature = v1.saved_model.loader.load(run, ["serve"], out).signature_def["serve"]
            (port,), (result,) = signature.inputs.values(), signature.outputs.values()
            self.assert_same([run.run(result.name, {port.name: x})], [[[10]]])
