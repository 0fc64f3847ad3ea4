"""A TF1 program restores the result of every step, and trains on from it."""

import re
import shutil
import signal
import subprocess
import time

from support import CKPT, FIXTURES, Case, np, session, tf, v1, values_of


def program(
    scope="net",
    channels=3,
    words=6,
    pieces=0,
    slices=1,
    dtype=tf.float32,
    trains=True,
    teacher=False,
):
    """Builds the graph, and returns its training op."""
    step = v1.train.get_or_create_global_step()
    partitioner = v1.fixed_size_partitioner(slices) if slices > 1 else None
    with v1.variable_scope(scope):
        conv = v1.get_variable("conv", [2, 2, channels, 4], dtype)
        if pieces:
            table = [v1.get_variable(f"table_{i}", [words // pieces, 4]) for i in range(pieces)]
        else:
            table = v1.get_variable("table", [words, 4], partitioner=partitioner)
    if teacher:
        v1.get_variable("teacher/net/conv", [2, 2, 3, 4], trainable=False)
    rows = v1.nn.embedding_lookup(table, list(range(words)), name="rows")
    tf.identity(rows, name="looked_up")
    loss = tf.reduce_sum(tf.square(tf.cast(conv, tf.float32) - 1)) + tf.reduce_sum(rows**2)
    averaging = v1.train.ExponentialMovingAverage(0.5).apply([conv])
    if not trains:
        return tf.no_op()
    return tf.group(v1.train.AdamOptimizer(0.1).minimize(loss, step), averaging)


class Graphs(Case):
    def setUp(self):
        super().setUp()
        self.saves = []
        with tf.Graph().as_default():
            train, saver = program(), v1.train.Saver()
            with session() as run:
                run.run(v1.global_variables_initializer())
                for number in range(2):
                    run.run(train)
                    self.saves.append(saver.save(run, str(self.folder / "run/model"), number))
        self.was = values_of(self.saves[-1])

    def edit(self, *steps, source=None):
        out = self.folder / f"edit{len(list(self.folder.iterdir()))}/model"
        self.ckpt("edit", source or self.saves[-1], "-o", out, *steps)
        return tf.train.latest_checkpoint(str(out.parent))

    def restored(self, prefix, **options):
        """What the program holds after a full restore, once it has shown that it can go on."""
        with tf.Graph().as_default():
            train, saver = program(**options), v1.train.Saver()
            with session() as run:
                saver.restore(run, prefix)
                held = values_of(saver.save(run, str(self.folder / "held/model")))
                self.assertEqual(set(held), set(values_of(prefix)))
                held["rows"] = run.run("looked_up:0")
                run.run(train)
                step, *all_values = run.run(v1.global_variables())
        self.assertEqual(step, held["global_step"] + options.get("trains", True))
        self.assertTrue(all(np.isfinite(each).all() for each in all_values))
        return held

    def assert_holds(self, held, wanted):
        for key, values in wanted.items():
            np.testing.assert_array_equal(held[key], values, err_msg=key)

    def test_training_goes_on_as_if_nothing_had_been_renamed(self):
        results = []
        for prefix, scope in [(self.saves[-1], "net"), (self.edit("--rename", "net=a/b"), "a/b")]:
            with tf.Graph().as_default():
                train = program(scope)
                with session() as run:
                    v1.train.Saver().restore(run, prefix)
                    for _ in range(3):
                        run.run(train)
                    results.append(run.run(v1.trainable_variables()))
        for plain, renamed in zip(*results):
            np.testing.assert_array_equal(plain, renamed)

    def test_strip_reset_and_averages(self):
        held = self.restored(self.edit("--strip-optimizer", "--use-averages"), trains=False)
        self.assert_holds(held, {"net/conv": self.was["net/conv/ExponentialMovingAverage"]})
        held = self.restored(self.edit("--reset-optimizer", "--set-step", 0))
        self.assert_holds(held, {"net/table/Adam_1": 0, "global_step": 0})
        self.assert_holds(held, {"beta2_power": np.float32(0.999)})

    def test_drop_and_keep(self):
        for steps in [("--drop", "table|beta|global"), ("--keep", "conv$")]:
            with tf.Graph().as_default():
                program()
                kept = v1.global_variables("net/conv")
                prefix = self.edit(*steps)
                with session() as run:
                    v1.train.Saver(kept).restore(run, prefix)
                    self.assert_holds(self.was, run.run({each.op.name: each for each in kept}))
            self.assertEqual(len(values_of(prefix)), len(kept))

    def test_values(self):
        array = np.arange(24.0).reshape(4, 6).T
        np.save(str(self.folder / "table.npy"), array)
        prefix = self.edit(
            *("--load", f"net/table={self.folder}/table.npy", "--init", "conv$=uniform:0.001"),
            *("--set", "net/table=nan", "--cells", "2", "--replace-non-finite", "-1"),
        )
        array[2] = -1
        held = self.restored(prefix)
        self.assert_holds(held, {"rows": array, "net/conv/Adam": 0})
        self.assertTrue(0 < np.abs(held["net/conv"]).max() <= 0.001)

    def test_a_meta_graph_that_is_kept_restores(self):
        prefix = self.edit("--set", "net/table=2", "--partition", "table$=2")
        with tf.Graph().as_default(), session() as run:
            v1.train.import_meta_graph(prefix + ".meta").restore(run, prefix)
            np.testing.assert_array_equal(run.run("looked_up:0"), 2)

    def test_cast(self):
        prefix = self.edit("--strip-optimizer", "--cast", "conv$=float16")
        held = self.restored(prefix, dtype=tf.float16, trains=False)
        self.assert_holds(held, {"net/conv": self.was["net/conv"].astype(np.float16)})

    def test_a_fourth_channel_and_a_new_vocabulary(self):
        (self.folder / "old").write_text("a\nb\nc\nd\ne\nf\n")
        (self.folder / "new").write_text("f\nnew\na\n")
        prefix = self.edit(
            *("--resize", "net/conv=4", "--axis", 2, "--remap", "net/table"),
            *("--from", self.folder / "old", "--to", self.folder / "new"),
        )
        held = self.restored(prefix, channels=4, words=3)
        for key in ["net/conv", "net/conv/Adam"]:
            wider = np.pad(self.was[key], [(0, 0), (0, 0), (0, 1), (0, 0)], "constant")
            self.assert_holds(held, {key: wider})
        moments = self.was["net/table/Adam"]
        self.assert_holds(held, {"net/table/Adam": [moments[5], np.zeros(4), moments[0]]})

    def test_pieces_look_up_the_same_rows(self):
        split = self.edit("--split", "net/table=3", "--interleaved")
        self.assert_holds(self.restored(split, pieces=3), {"rows": self.was["net/table"]})
        joined = self.edit("--join", "net/table", "--interleaved", source=split)
        self.assert_holds(self.restored(joined), self.was)

    def test_partitions(self):
        prefix = self.edit("--partition", "table$=4")
        for slices in (4, 1):
            self.assert_holds(self.restored(prefix, slices=slices), self.was)

    def test_import_and_average(self):
        first = values_of(self.saves[0])
        bare = self.edit("--strip-optimizer", "--drop", "Average", source=self.saves[0])
        both = self.edit("--import", bare, "--only", "conv", "--prefix", "teacher")
        held = self.restored(both, teacher=True)
        self.assert_holds(held, dict(self.was, **{"teacher/net/conv": first["net/conv"]}))
        self.ckpt("average", *self.saves, "--weights", "1,3", "-o", self.folder / "mean")
        mean = (first["net/table"].astype(float) + 3 * self.was["net/table"].astype(float)) / 4
        held = self.restored(str(self.folder / "mean"))
        self.assert_holds(held, {"rows": mean.astype(np.float32), "global_step": 2})

    def test_a_moved_run_goes_on_from_its_rewritten_state_file(self):
        moved = self.folder / "moved"
        shutil.move(str(self.folder / "run"), str(moved))
        self.ckpt("state", moved / "model-0", "--write")
        self.assertEqual(self.restored(tf.train.latest_checkpoint(str(moved)))["global_step"], 1)

    def test_a_saved_model_serves_the_new_values(self):
        with tf.Graph().as_default():
            program()
            rows = v1.get_default_graph().get_tensor_by_name("looked_up:0")
            with session() as run:
                v1.train.Saver().restore(run, self.saves[-1])
                inputs = {"x": v1.placeholder(tf.float32)}
                v1.saved_model.simple_save(run, str(self.folder / "model"), inputs, {"y": rows})
        self.ckpt("edit", self.folder / "model", "-o", self.folder / "out", "--set", "net/table=3")
        with tf.Graph().as_default(), session() as run:
            v1.saved_model.loader.load(run, ["serve"], str(self.folder / "out"))
            np.testing.assert_array_equal(run.run("looked_up:0"), 3)

    def test_a_signal_at_a_random_moment(self):
        """TensorFlow finds the output whole or not at all, and Ctrl+C leaves nothing behind."""
        rows, random = 2_000_000, np.random.RandomState(0)
        for number in range(12):
            out, how = self.folder / f"cut{number}", [signal.SIGKILL, signal.SIGINT][number % 2]
            command = [CKPT, "edit", self.saves[-1], "-o", str(out / "model")]
            command += ["--strip-optimizer", "--resize", f"net/table={rows}"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE) as job:
                time.sleep(random.uniform(0, 0.08))
                job.send_signal(how)
            if (out / "model.index").exists():
                self.assertEqual(len(values_of(out / "model")["net/table"]), rows)
            elif how == signal.SIGINT:
                self.assertFalse(out.exists())
            shutil.rmtree(str(out), ignore_errors=True)
        self.assert_holds(values_of(self.saves[-1]), self.was)


class KeyedTables(Case):
    """DeepRec is not at hand, but a lookup table has the same keys and values."""

    def test_eviction_and_repair(self):
        for steps, kept in [(["--evict-l2", 2], [0, 2, 3]), (["--repair-tables"], [1, 2, 3])]:
            with tf.Graph().as_default(), session() as run:
                kind = tf.lookup.experimental
                if not hasattr(kind, "MutableHashTable"):
                    kind = tf.contrib.lookup
                table = kind.MutableHashTable(tf.int64, tf.float32, [0.0], name="t")
                ids, saver = tf.constant([7, -8, 9], tf.int64), v1.train.Saver()
                run.run(table.insert(ids, [[1.0], [2.0], [3.0]]))
                source = saver.save(run, str(self.folder / "in"))
                self.ckpt("edit", source, "-o", self.folder / "out", "--force", *steps)
                run.run(table.insert(ids, [[5.0]] * 3))
                saver.restore(run, str(self.folder / "out"))
                self.assertEqual(run.run(table.lookup(ids)).ravel().tolist(), kept)

    def test_deeprec_steps_against_numpy(self):
        source = FIXTURES / "keyed/stage2"
        steps = ["--evict-steps", 200, "--evict-frequency", 2, "--repartition", 3]
        self.ckpt("edit", source, "-o", self.folder / "out", *steps)
        was = values_of(max(source.glob("*.index")).with_suffix(""))
        now = values_of(self.folder / "out")

        def rows(values, slot):
            for stem in [key[:-5] for key in values if re.search(rf"part_\d+{slot}-keys$", key)]:
                columns = [
                    values[stem + each] for each in ("-keys", "-versions", "-freqs", "-values")
                ]
                for id_, version, count, row in zip(*columns):
                    yield stem.split("/part_")[0], id_, version, count, row.tobytes()

        for slot in ("", "/Adam", "/Adam_1"):
            step = was["global_step"]
            wanted = {row for row in rows(was, slot) if step - row[2] <= 200 and row[3] >= 2}
            self.assertTrue(0 < len(wanted) < len(list(rows(was, slot))))
            self.assertEqual(
                {row for row in rows(now, slot) if row[2] < step},
                {row for row in wanted if row[2] < step},
            )
