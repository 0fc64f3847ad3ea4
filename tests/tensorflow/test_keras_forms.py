"""The forms for Keras 2 and 3 load exactly what is ticked."""

import contextlib
import unittest

from support import IS_TF2, TWO_CPUS, Case, np, rename, session, tf, tick, untick, v1, values_of

ALL = dict(action="all_weights")


def build(head="head", classes=3, words=5, inserts=False, is_sequential=False, dtype="float32"):
    layers = tf.keras.layers
    stack = [layers.Embedding(words, 4, name="words"), layers.Flatten()]
    stack += [layers.Dense(8, name="extra")] if inserts else []
    stack += [layers.Dense(8, name="stem", dtype=dtype), layers.BatchNormalization(name="norm")]
    stack += [layers.Dense(classes, name=head)]
    x = inputs = tf.keras.Input((2,), dtype="int32")
    if is_sequential:
        return tf.keras.Sequential([inputs, *stack])
    for layer in stack:
        x = layer(x)
    return tf.keras.Model(inputs, x)


def variables_of(model):
    """By layer and role, however this Keras names them."""
    return {
        layer.name + "/" + weight.name.split("/")[-1].split(":")[0]: weight
        for layer in model.layers
        for weight in layer.weights
    }


def weights_of(model):
    return {name: np.array(weight.numpy()) for name, weight in variables_of(model).items()}


def with_optimizer(model):
    optimizer = tf.keras.optimizers.Adam()
    optimizer.build(model.trainable_variables)
    return tf.train.Checkpoint(model=model, optimizer=optimizer)


@unittest.skipUnless(IS_TF2, "the form is for TensorFlow 2")
class Keras(Case):
    def trained(self, **options):
        """The prefix and the weights of a model in which no value is an initial one."""
        checkpoint = with_optimizer(build(**options))
        for variable in [*checkpoint.model.weights, *checkpoint.optimizer.variables]:
            values = np.random.uniform(1000, 1e4, tuple(variable.shape))
            variable.assign(tf.cast(values, variable.dtype))
        return checkpoint.write(str(self.folder / "source")), weights_of(checkpoint.model)

    def target(self, model):
        return with_optimizer(model).write(str(self.folder / "target"))

    def test_by_name_although_a_layer_was_put_in(self):
        for is_sequential, is_mirrored in [(False, False), (True, False), (False, True)]:
            with self.subTest(is_sequential=is_sequential, is_mirrored=is_mirrored):
                source, values = self.trained(is_sequential=is_sequential)
                strategy = tf.distribute.MirroredStrategy(TWO_CPUS) if is_mirrored else None
                with strategy.scope() if strategy else contextlib.nullcontext():
                    model = build(classes=5, inserts=True, is_sequential=is_sequential)
                plan = self.plan([source], None, [ALL, dict(action="exclude", subject="head/")])
                self.export(plan, "keras")["warm_start"](model)
                wanted = {name: value for name, value in values.items() if "head/" not in name}
                self.assert_loaded(weights_of(model), wanted, [values])
                for name in wanted if strategy else []:
                    weight = variables_of(model)[name]
                    weight = weight.value if hasattr(weight, "path") else weight
                    replicas = strategy.experimental_local_results(weight)
                    np.testing.assert_array_equal(replicas, [wanted[name]] * 2)

    def test_renamed_remapped_overlapped_and_cast(self):
        source, values = self.trained()
        (self.folder / "a.txt").write_text("ash\nelm\nfir\noak\nyew\n")
        (self.folder / "b.txt").write_text("yew\nlime\nash\n")
        rules = [rename("head", "top"), ALL, untick("norm"), dict(action="cast", subject="stem")]
        rules += [dict(action="overlap", subject="top", fill="initializer")]
        files = dict(old_vocabulary="a.txt", new_vocabulary="b.txt")
        rules += [dict(action="vocabulary", subject="words", **files)]
        for form in ("keras", "checkpoint"):
            with self.subTest(form=form):
                model = build(head="top", classes=5, words=4, dtype="float64")
                wanted = weights_of(model)
                exported = self.export(self.plan([source], self.target(model), rules), form)
                if form == "keras":
                    exported["warm_start"](model)
                else:
                    with_optimizer(model).read(exported).assert_consumed()
                for role in ("/kernel", "/bias"):
                    wanted["stem" + role] = values["stem" + role].astype("float64")
                    wanted["top" + role][..., :3] = values["head" + role]
                rows = np.vstack([values["words/embeddings"], np.zeros([1, 4])])
                wanted["words/embeddings"] = rows[[4, -1, 0, -1]]
                self.assert_loaded(weights_of(model), wanted, [values])

    def test_nothing_changes_if_a_shape_differs(self):
        source, values = self.trained()
        model = build(classes=5)
        with self.assertRaisesRegex(ValueError, "head/"):
            self.export(self.plan([source], None, [ALL]), "keras")["warm_start"](model)
        self.assert_loaded(weights_of(model), {}, [values])

    def test_a_checkpoint_with_no_target_leaves_weights_out(self):
        source, values = self.trained()
        written = self.export(self.plan([source], None, [ALL, untick("head")]), "checkpoint")
        restored = with_optimizer(build(classes=5))
        restored.read(written).expect_partial()
        wanted = {name: value for name, value in values.items() if "head/" not in name}
        self.assert_loaded(weights_of(restored.model), wanted, [values])
        self.assertEqual(int(restored.optimizer.iterations), 0)
        self.assertFalse(any(np.any(each) for each in restored.optimizer.variables[2:]))

    def test_names_cross_between_tf1_and_keras(self):
        def graph():
            v1.get_variable("net/fc/weights", [8, 8], partitioner=v1.fixed_size_partitioner(2))
            v1.get_variable("net/fc/other", [8, 8])

        with tf.Graph().as_default(), session() as s:
            graph()
            s.run(v1.global_variables_initializer())
            tf1 = v1.train.Saver().save(s, str(self.folder / "tf1"))
        model = build()
        rules = [rename("net/fc/weights", "stem/kernel"), tick("stem/kernel")]
        self.export(self.plan([tf1], self.target(model), rules), "keras")["warm_start"](model)
        wanted = {"stem/kernel": values_of(tf1)["net/fc/weights"]}
        self.assert_loaded(weights_of(model), wanted, [values_of(tf1)])

        source, values = self.trained()
        rules = [rename("stem/kernel", "net/fc/weights"), tick("net/fc/weights")]
        with tf.Graph().as_default(), session() as s:
            graph()
            self.export(self.plan([source], tf1, rules), "warm-start")["warm_start"]()
            s.run(v1.global_variables_initializer())
            got = values_of(v1.train.Saver().save(s, str(self.folder / "result")))
        self.assert_loaded(got, {"net/fc/weights": values["stem/kernel"]}, [values])
