"""The forms for programs that build a graph load exactly what is ticked."""

import contextlib
import json
import re
import unittest

from support import (
    HAS_ESTIMATOR,
    Case,
    mirrored,
    np,
    rename,
    session,
    tf,
    tick,
    untick,
    v1,
    values_of,
)

CODE_FORMS = ["warm-start", "assignment-map", "saver"]
SLOTS = ["", "/Adam", "/Adam_1"]


def model(scope, parts=1, rows=6, classes=3):
    """Returns the loss. `dense` is a prefix of `dense_1`, and they have one shape."""
    init = v1.random_normal_initializer()
    partitioner = v1.fixed_size_partitioner(parts) if parts > 1 else None
    with v1.variable_scope(scope, initializer=init, use_resource=True):
        x = tf.convert_to_tensor(v1.get_variable("embedding", [rows, 4], partitioner=partitioner))
        for name, width in [("dense", 4), ("dense_1", 4), ("head", classes)]:
            x = x @ v1.get_variable(name + "/kernel", [4, width])
        x -= v1.get_variable("norm/moving_mean", [classes], trainable=False)
    return tf.reduce_sum(x * x)


def program(*arguments, optimizer=v1.train.AdamOptimizer, strategy=None, **options):
    def build():
        loss = model(*arguments, **options)
        return optimizer(0.1).minimize(loss, v1.train.get_or_create_global_step())

    return strategy.extended.call_for_each_replica(build) if strategy else build()


class GraphCase(Case):
    def save(self, name, build, seed=None):
        """With a seed, every variable holds values that no initializer gives."""
        with tf.Graph().as_default(), session() as s:
            build()
            s.run(v1.global_variables_initializer())
            random = np.random.RandomState(seed)
            for variable in v1.global_variables() if seed else []:
                variable.load(random.uniform(10, 100, variable.shape.as_list()), s)
            return v1.train.Saver().save(s, str(self.folder / name / "model.ckpt"))

    def start(self, plan, form, build, source, is_mirrored=False):
        """Starts the program as the form says, and returns what it then holds."""
        exported = self.export(plan, form)
        with tf.Graph().as_default(), contextlib.ExitStack() as stack:
            strategy = mirrored() if is_mirrored else None
            if strategy:
                stack.enter_context(strategy.scope())
            build(strategy=strategy)
            s = stack.enter_context(session())
            if form == "patterns":
                v1.train.warm_start(source, exported)
            elif form in ("warm-start", "assignment-map"):
                exported["warm_start"]()
            s.run(v1.global_variables_initializer())
            if form == "saver":
                exported["warm_start"](s)
            elif form == "checkpoint":
                v1.train.Saver().restore(s, exported)
            for variable in v1.global_variables() if strategy else []:
                first, second = s.run(strategy.experimental_local_results(variable))
                np.testing.assert_array_equal(first, second, err_msg=variable.name)
            return values_of(v1.train.Saver().save(s, str(self.folder / "result")))


class Ticks(GraphCase):
    def setUp(self):
        super().setUp()
        self.source = self.save("source", lambda: program("old", parts=2), seed=1)
        self.values = values_of(self.source)

    def test_same_names_in_every_form(self):
        def build(**more):
            program("old", parts=3, **more)

        rules = [tick("old"), untick("old/dense"), untick("old/head")]
        keys = ["old/embedding", "old/dense_1/kernel", "old/norm/moving_mean"]
        target = self.save("target", build)
        for form in CODE_FORMS + ["patterns", "checkpoint"]:
            for is_mirrored in (False, True):
                with self.subTest(form=form, is_mirrored=is_mirrored):
                    plan = self.plan([self.source], target, rules)
                    got = self.start(plan, form, build, self.source, is_mirrored)
                    self.assert_loaded(got, {key: self.values[key] for key in keys}, [self.values])

    def test_renamed_with_the_optimizer_and_one_key_for_two(self):
        def build(**more):
            program("new", parts=3, classes=5, **more)

        rules = [rename("old", "new"), rename("old/dense", "new/dense_1")]
        rules += [tick("new/embedding"), tick("new/dense"), tick("new/dense_1")]
        pairs = [("embedding",) * 2, ("dense/kernel",) * 2, ("dense_1/kernel", "dense/kernel")]
        wanted = {"new/" + a + s: self.values["old/" + b + s] for a, b in pairs for s in SLOTS}
        wanted.update({key: self.values[key] for key in ("beta1_power", "beta2_power")})
        plan = self.plan([self.source], self.save("target", build), rules, optimizer="carried")
        for form in CODE_FORMS + ["checkpoint"]:
            for is_mirrored in (False, True):
                with self.subTest(form=form, is_mirrored=is_mirrored):
                    got = self.start(plan, form, build, self.source, is_mirrored)
                    self.assert_loaded(got, wanted, [self.values])

    def test_two_sources(self):
        def build(**more):
            program("old", **more)

        other = self.save("other", build, seed=2)
        rules = [tick("old/embedding"), tick("old/head", source=1)]
        plan = self.plan([self.source, other], self.save("target", build), rules)
        wanted = {"old/embedding": self.values["old/embedding"]}
        wanted["old/head/kernel"] = values_of(other)["old/head/kernel"]
        for form in CODE_FORMS + ["checkpoint"]:
            with self.subTest(form=form):
                got = self.start(plan, form, build, None)
                self.assert_loaded(got, wanted, [self.values, values_of(other)])

    def test_a_vocabulary_with_its_slots(self):
        def build(**more):
            program("old", parts=2, rows=5, **more)

        (self.folder / "a.txt").write_bytes(b"\xef\xbb\xbfash\r\nelm\r\nfir\r\noak\r\nyew\r\n\r\n")
        (self.folder / "b.txt").write_bytes(b"yew\nlime\nash\nfir")
        remap = dict(action="vocabulary", subject="old/embedding")
        rules = [tick("old/embedding"), dict(remap, old_vocabulary="a.txt", new_vocabulary="b.txt")]
        plan = self.plan([self.source], self.save("target", build), rules, optimizer="carried")
        wanted = {key: self.values[key] for key in ("beta1_power", "beta2_power")}
        for key in ("old/embedding" + slot for slot in SLOTS):
            wanted[key] = np.vstack([self.values[key], np.zeros([1, 4])])[[4, -1, 0, 2, -1]]
        for form in ("warm-start", "checkpoint"):
            for is_mirrored in (False, True):
                with self.subTest(form=form, is_mirrored=is_mirrored):
                    got = self.start(plan, form, build, None, is_mirrored)
                    self.assert_loaded(got, wanted, [self.values])

    def test_code_refuses_a_program_that_has_changed(self):
        plan = self.plan([self.source], None, [tick("old/head")])
        for form in CODE_FORMS:
            with self.subTest(form=form), self.assertRaisesRegex(ValueError, "old/head/kernel"):
                self.start(plan, form, lambda **_: program("old", classes=5), None)
            with self.subTest(form=form), self.assertRaisesRegex(ValueError, "no variable"):
                self.start(plan, form, lambda **_: program("new"), None)

    def test_a_graph_alone_gives_slots_their_own_initial_values(self):
        def build(**_):
            program("old", parts=3, optimizer=lambda rate: v1.train.AdagradOptimizer(rate, 0.25))

        with tf.Graph().as_default():
            build()
            v1.train.export_meta_graph(str(self.folder / "alone.meta"))
        plan = self.plan([self.source], self.folder / "alone.meta", [dict(action="all_weights")])
        got = self.start(plan, "checkpoint", build, None)
        np.testing.assert_array_equal(got["old/embedding"], self.values["old/embedding"])
        np.testing.assert_array_equal(got["old/embedding/Adagrad"], np.full([6, 4], 0.25))
        self.assertEqual(got["global_step"], 0)

    @unittest.skipUnless(HAS_ESTIMATOR, "TensorFlow 2.16 dropped Estimators")
    def test_an_estimator(self):
        def model_fn(features, labels, mode):
            loss = model("new", parts=3)
            step = v1.train.AdamOptimizer(0.0).minimize(loss, v1.train.get_global_step())
            return v1.estimator.EstimatorSpec(mode, loss=loss, train_op=step)

        def train(folder, **options):
            estimator = v1.estimator.Estimator(model_fn, str(folder), **options)
            estimator.train(lambda: ({}, None), steps=1)
            return tf.train.latest_checkpoint(str(folder))

        rules = [rename("old", "new"), dict(action="all_weights"), untick("new/head")]
        plan = self.plan([self.source], train(self.folder / "first").replace("t-1", "t-0"), rules)
        keys = ["embedding", "dense/kernel", "dense_1/kernel", "norm/moving_mean"]
        wanted = {"new/" + key: self.values["old/" + key] for key in keys}
        settings = self.export(plan, "estimator")["SETTINGS"]
        got = values_of(train(self.folder / "second", warm_start_from=settings))
        self.assert_loaded(got, wanted, [self.values])
        self.export(plan, "checkpoint")
        self.assert_loaded(values_of(train(self.folder / "warm")), wanted, [self.values])


class Oddities(GraphCase):
    def test_a_saver_loads_a_hash_table(self):
        from tensorflow.python.ops.lookup_ops import MutableHashTable

        def build(**_):
            v1.get_variable("w", [2])
            return MutableHashTable(tf.int64, tf.float32, -1.0, name="prices")

        with tf.Graph().as_default(), session() as s:
            s.run(build().insert(np.int64([7, 9]), [0.5, 1.5]))
            s.run(v1.global_variables_initializer())
            source = v1.train.Saver().save(s, str(self.folder / "source"))
        got = self.start(self.plan([source], None, [tick("prices")]), "saver", build, None)
        self.assertEqual(dict(zip(got["prices-keys"], got["prices-values"])), {7: 0.5, 9: 1.5})
        self.assertFalse(np.array_equal(got["w"], values_of(source)["w"]))

    def test_keys_stay_text(self):
        keys = ['say "hi"\n{x}%s', "it's \U0001f600 \u202e", "ends in \\", '"""']

        def build(**_):
            return [v1.get_variable("w.%d" % i, [3]) for i in range(len(keys))]

        with tf.Graph().as_default(), session() as s:
            saver = v1.train.Saver(dict(zip(keys, build())))
            s.run(v1.global_variables_initializer())
            source = saver.save(s, str(self.folder / 'od"d'), write_meta_graph=False)
        rules = [rename(key, "w.%d" % i) for i, key in enumerate(keys)] + [tick("")]
        plan = self.plan([source], self.save("target", build), rules)
        wanted = {"w.%d" % i: values_of(source)[key] for i, key in enumerate(keys)}
        for form in CODE_FORMS:
            with self.subTest(form=form):
                self.assert_loaded(self.start(plan, form, build, None), wanted, [])

    def test_patterns_mean_what_they_do_in_python(self):
        names = ["a", "aa", "aaa", "a.b", "A/Adam", "A/Adam_1", "b1", "p", "ab/ab", "x-y"]
        source = self.save("source", lambda: [v1.get_variable(name, [1]) for name in names])
        patterns = r"""a{,2}:0 a{2} a{2,}: a{ a|b (?i)a/ (?i:a)/ (?x)a\ ?:#c [[:alpha:]] [:alpha:]
            []a] [^]a] \w+\Z .*0\Z \u0061: \x61a \141: (a)\1: (?P<n>ab)/(?P=n) (?a)\w\d
            (a)?(?(1)a|b)
            .*(?<!Adam):0 .*(?<=Adam|m_1a):0 .*(?<!Adam|Adam_1):0 .*(?<=a+) (?<n>a) \k<n> a\z \Qa\E
            \p{L} a\K \h \R \G \e \x{61} (?U)a (?|a) (a)(?1) (*FAIL) \1(a) a** ^* (a a) [a [z-a] a\
            a{3,1} x\-y x[\-.]y (?#note)p (?P<n>a)(?P<n>b) a{2}{2} \8 [\d]?b\d""".split()
        for pattern in patterns:
            with self.subTest(pattern=pattern):
                settings = self.folder / "settings.json"
                settings.write_text(json.dumps({"vars_to_warm_start": [pattern]}))
                try:
                    wanted = {name for name in names if re.match(pattern, name + ":0")}
                except re.error:
                    wanted = None
                command = ["warm-start", "explain", "--source", source, "--settings", settings]
                got = json.loads(self.ckpt(*command, "--json", status=int(wanted is None)))
                self.assertEqual(set(got["loaded"]), wanted or set())
