"""One suite for every storage: each answer must be the one for the same files on disk."""

import json
import os
import shutil
import time
from urllib.parse import quote, unquote

from servers import FIXTURES, Isolated

RUN = "tf1_ctr_diverged"
DATA = ".data-00000-of-00001"


class OnAnyStorage:
    def start(self):
        """Starts the storage, and returns the address of the data folder."""
        raise NotImplementedError

    def publish(self):
        """Makes changes to the data folder visible."""

    def setUp(self):
        super().setUp()
        self.root = self.start()

    def url(self, path):
        return f"{self.root}/{quote(path) if self.root.startswith('http') else path}"

    def agrees(self, command, path, *words):
        here = self.ckpt(command, self.data / path, *words, "--json", status=(0, 1))
        there = self.ckpt(command, self.url(path), *words, "--json", status=(here.returncode,))
        text = there.stdout.replace(self.root, str(self.data))
        plain = unquote(text) if self.root.startswith("http") else text
        self.assertEqual(json.loads(plain), json.loads(here.stdout), (command, path))

    def test_every_format_reads(self):
        folders = [RUN, "tf1_saved_model", "v1_single", "v1_sharded", "safetensors/sharded"]
        for folder in [*folders, "pytorch", "keras", "frozen"]:
            self.copy(folder)
        self.publish()
        files = ["pytorch/epoch_1.pt", "pytorch/legacy.ckpt", "pytorch/distributed"]
        for path in [*folders, *files, "keras/model.keras", "keras/legacy.h5", "frozen/graph.pb"]:
            for command in ("ls", "stats", "check"):
                self.agrees(command, path)
        for run in (RUN, "pytorch/trainer", "keras/run"):
            self.agrees("history", run)

    def test_odd_names_read(self):
        self.copy("tf1_odd_names", "lr=0.1 a+b/é&?#('x')")
        self.publish()
        self.agrees("stats", "lr=0.1 a+b/é&?#('x')")

    def test_a_large_save_is_scanned_compared_and_copied(self):
        save = self.large_save()
        self.ckpt("edit", save, "-o", self.data / "large.pt", "--format", "pytorch")
        self.publish()
        for path in ("large/model", "large.pt"):
            self.agrees("stats", path)
            self.agrees("cat", path, "embedding/item", "--slice", "300000:300002")
        self.ckpt("diff", self.url("large/model"), save)
        self.ckpt("edit", self.url("large/model"), "-o", self.home / "copy/model")
        self.assertEqual(
            (self.home / f"copy/model{DATA}").read_bytes(), save.with_suffix(DATA).read_bytes()
        )

    def test_damage_is_still_damage(self):
        run = self.copy(RUN)
        os.truncate(run / f"model.ckpt-100{DATA}", 1000)
        (run / f"model.ckpt-150{DATA}").unlink()
        self.publish()
        for step in (100, 150):
            self.agrees("check", f"{RUN}/model.ckpt-{step}")
        self.assertIn(self.url("absent"), self.ckpt("ls", self.url("absent"), status=(2,)).stderr)

    def test_summaries_outlive_their_saves(self):
        self.copy(RUN)
        self.publish()
        out = self.home / "summaries"
        for status in ("scanned", "current"):
            saves = self.json("scan", self.url(RUN), "-o", out)["saves"]
            self.assertEqual([save["status"] for save in saves], [status] * 4)
        alone, read = self.json("history", out), self.json("history", self.url(RUN))
        self.assertTrue(all(save.pop("from_summary") for save in alone["checkpoints"]))
        self.assertEqual(alone, read)

    def test_a_plan_connects_only_where_the_user_allows(self):
        self.copy(RUN)
        self.publish()
        plan = self.home / "plan.json"
        rules = [{"action": "all_weights"}]
        stored = {"warm_start_plan_version": 1, "sources": [self.url(RUN)], "rules": rules}
        plan.write_text(json.dumps(stored))
        explain = ["warm-start", "explain", "--plan", plan]
        self.assertIn("--allow", self.ckpt(*explain, status=(2,)).stderr)
        local = self.json("warm-start", "explain", "--source", FIXTURES / RUN)
        self.assertEqual(self.json(*explain, "--allow", self.root)["loaded"], local["loaded"])


class Http(OnAnyStorage, Isolated):
    def start(self):
        return self.serve().url


class Https(OnAnyStorage, Isolated):
    def start(self):
        return self.serve_with_tls().url

    def test_an_unknown_certificate_is_refused(self):
        del os.environ["SSL_CERT_FILE"]
        self.assertIn("certificate", self.ckpt("ls", self.root, status=(2,)).stderr)


class Hub(OnAnyStorage, Isolated):
    def start(self):
        self.set(HF_ENDPOINT=self.serve(hub=True).url)
        return "hf://org/model"

    def test_a_wrong_repository_or_revision_is_named(self):
        self.assertIn("RepoNotFound", self.ckpt("ls", "hf://org/other", status=(2,)).stderr)
        self.assertIn("RevisionNotFound", self.ckpt("ls", "hf://org/model@v9", status=(2,)).stderr)


class S3(OnAnyStorage, Isolated):
    scheme = "s3"

    def start(self):
        self.publish = self.serve_bucket()
        return f"{self.scheme}://runs"


class Google(S3):
    scheme = "gs"


class Ssh(OnAnyStorage, Isolated):
    def start(self):
        return f"ssh://tester@host:2222{self.data}"

    def log(self):
        return (self.home / "ssh.log").read_text().splitlines()

    def test_one_login_serves_a_whole_scan(self):
        self.large_save()
        self.ckpt("stats", self.url("large"))
        self.assertEqual(self.log(), ["-s -p 2222 -- tester@host sftp"])

    def test_a_refused_login_is_told_and_not_repeated(self):
        refusal = self.ckpt("ls", "ssh://locked/run", status=(2,)).stderr
        self.assertIn("ssh://locked/run: tester@locked: Permission denied", refusal)
        self.assertEqual(len(self.log()), 1)

    def test_a_host_is_never_an_option(self):
        self.ckpt("ls", "ssh://-oProxyCommand=false/absent", status=(2,))
        self.assertEqual(self.log(), ["-s -- -oProxyCommand=false sftp"])

    def test_a_file_that_is_written_twice_in_a_second_is_not_cached(self):
        file, soon = self.data / "model.pt", time.time() + 5
        for name in ("epoch_1.pt", "epoch_2.pt"):
            shutil.copy(FIXTURES / "pytorch" / name, file)
            os.utime(file, (soon, soon))
            self.agrees("cat", file.name, "model/head.bias")

    def test_links_and_the_home_folder_are_followed(self):
        (self.home / "far/latest").symlink_to(self.copy(RUN))
        self.assertEqual(
            self.json("ls", "ssh://host/~/latest")["prefix"], "ssh://host/~/latest/model.ckpt-200"
        )

    def test_the_far_ckpt_does_the_scanning(self):
        name = "it's $(a) run"
        self.copy(RUN, name)
        (self.home / "far/ckpt").symlink_to(os.environ["CKPTSCOPE_CKPT"])
        self.agrees("history", name)
        self.assertEqual(len(list((self.home / "far").rglob("*.summary"))), 4)
        out = self.home / "summaries"
        self.json("scan", self.url(name), "-o", out)
        saves = self.json("history", self.url(name), "--summaries", out)["checkpoints"]
        # With an empty folder, only the host can have made the summaries.
        of_host = self.json("history", self.url(name), "--summaries", self.home / "empty")
        self.assertEqual(of_host["checkpoints"], saves)
        self.assertTrue(all(save["from_summary"] for save in saves))
