"""When a summary counts, and when it is stale."""

import os
import shutil

from servers import FIXTURES, Isolated

RUN = "tf1_ctr_diverged"
DATA = ".data-00000-of-00001"


def flip_a_bit(file):
    content, later = bytearray(file.read_bytes()), file.stat().st_mtime + 10
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    os.utime(file, (later, later))


class Summaries(Isolated):
    def setUp(self):
        super().setUp()
        self.saves, self.out = self.copy(RUN), self.home / "summaries"

    def scan(self, *words):
        saves = self.json("scan", self.saves, "-o", self.out, *words)["saves"]
        return [save["status"] for save in saves]

    def recalled(self, run=None):
        """Which saves come from summaries. The history must be the same as without them."""
        history = self.json("history", run or self.saves, "--summaries", self.out)
        sources = [save.pop("from_summary") for save in history["checkpoints"]]
        self.assertEqual(history, self.json("history", run or self.saves))
        return sources

    def test_parts_look_back_past_a_damaged_save(self):
        flip_a_bit(self.saves / f"model.ckpt-100{DATA}")
        self.assertEqual(self.scan("--part", "2/2"), ["scanned"] * 2)
        self.assertEqual(self.scan("--part", "1/2"), ["scanned"] * 2)
        self.assertEqual(self.scan(), ["current"] * 4)
        self.assertEqual(self.recalled(), [True] * 4)
        self.ckpt("scan", self.saves, "-o", self.out, status=(1,))
        self.ckpt("scan", self.saves, "-o", self.out, "--part", "3/2", status=(2,))

    def test_a_change_costs_that_save_and_the_next(self):
        self.scan()
        flip_a_bit(self.saves / f"model.ckpt-100{DATA}")
        self.assertEqual(self.recalled(), [True, False, False, True])
        self.assertEqual(self.scan("--dry-run"), ["current", "unscanned", "unscanned", "current"])
        self.scan()
        flip_a_bit(self.out / "model.ckpt-200.summary")
        self.assertEqual(self.recalled(), [True, True, True, False])

    def test_a_rolling_run_keeps_the_updates_of_deleted_saves(self):
        self.scan()
        whole = self.json("history", self.out)
        for file in self.saves.glob("model.ckpt-50.*"):
            file.unlink()
        self.assertEqual(self.scan(), ["current"] * 3)
        self.assertEqual(self.recalled(), [True] * 3)
        self.assertEqual(self.json("history", self.out), whole)

    def test_a_save_that_is_thinned_out_keeps_its_place(self):
        self.scan()
        whole = self.json("history", self.out)
        for file in self.saves.glob("model.ckpt-100.*"):
            file.unlink()
        self.assertEqual(self.scan(), ["current", "scanned", "current"])
        self.assertEqual(self.recalled(), [True] * 3)
        self.assertEqual(self.json("history", self.out), whole)

    def test_two_runs_do_not_share_a_folder(self):
        self.scan()
        other = self.ckpt("scan", self.copy("tf1_ctr_run"), "-o", self.out, status=(2,))
        self.assertIn("give each run its own folder", other.stderr)

    def test_a_copy_counts_only_if_its_index_has_checksums(self):
        self.scan()
        self.assertEqual(self.recalled(self.copy(RUN, "copy")), [True] * 4)
        self.assertEqual(self.recalled(self.copy("tf1_ctr_run"))[-1], False)
        self.saves, self.out = self.copy("safetensors/run"), self.home / "more"
        self.scan()
        self.assertEqual(self.recalled(), [True] * 2)
        self.assertEqual(self.recalled(self.copy("safetensors/run", "other")), [False] * 2)

    def test_statistics_are_kept_exactly(self):
        for fixture in ("tf219_dtypes", "keyed/baseline", "pytorch/trainer", "keras/run"):
            self.saves = self.copy(fixture)
            shutil.rmtree(self.out, ignore_errors=True)
            self.scan()
            read = self.json("stats", self.saves)
            self.assertEqual(self.json("stats", self.saves, "--summaries", self.out), read)
            self.assertEqual(self.json("stats", self.out)["tensors"], read["tensors"])
        self.assertIn("holds no values", self.ckpt("check", self.out, status=(2,)).stderr)

    def test_version_1_still_opens(self):
        kept = self.json("history", FIXTURES / "summaries/version_1")
        read = self.json("history", self.saves)
        self.assertEqual(kept["first_bad"]["variable"], read["first_bad"]["variable"])
        for old, new in zip(kept["checkpoints"], read["checkpoints"], strict=True):
            self.assertEqual(old["non_finite"], new["non_finite"])
            self.assertAlmostEqual(old.get("update", 0), new.get("update", 0))
