"""The Python package. The tests of Dask are skipped where it is not installed."""

import importlib.util
import multiprocessing
import os
import pickle
import signal
import threading
import time
import unittest

import ckptscope
import numpy as np
from range_server import Options
from servers import FIXTURES, SECRET, Isolated

RUN = FIXTURES / "tf1_ctr_diverged"
TABLE = "embedding/item"
DATA = ".data-00000-of-00001"


def norm_of_table(checkpoint):
    return checkpoint.stats()[TABLE]["l2"], float(checkpoint[TABLE].sum())


class Package(Isolated):
    def test_version_is_that_of_ckpt(self):
        self.assertEqual(self.ckpt("--version").stdout.split()[1], ckptscope.__version__)

    def test_arrays_are_those_that_ckpt_exports(self):
        for path in ("tf1_partitioned", "pytorch/views.pt", "keras/model.keras", "v1_single"):
            checkpoint = ckptscope.open(FIXTURES / path)
            self.ckpt("export", FIXTURES / path, "-o", self.home / "all.npz")
            with np.load(self.home / "all.npz") as exported:
                self.assertGreater(len(exported), 1)
                for key, wanted in exported.items():
                    is_text = wanted.dtype.kind == "S"
                    np.testing.assert_array_equal(checkpoint[key], wanted, key, strict=not is_text)

    def test_a_slice_is_what_numpy_would_give(self):
        checkpoint = ckptscope.open(FIXTURES / "tf1_ctr_run")
        tensor, whole = checkpoint.tensors[TABLE], checkpoint[TABLE]
        at = np.s_
        for index in (3, -1, at[2:9:3], at[::-2, 1], at[..., -2:], at[5:5], at[1, 2], at[9:2:-3]):
            np.testing.assert_array_equal(tensor[index], whole[index], str(index), strict=True)
        for index in (len(whole), (0, 0, 0)):
            self.assertRaises(IndexError, tensor.__getitem__, index)

    def test_strings_are_bytes(self):
        checkpoint = ckptscope.open(FIXTURES / "tf219_dtypes")
        keys = [key for key, tensor in checkpoint.tensors.items() if tensor.dtype == "string"]
        self.assertEqual({type(each) for key in keys for each in checkpoint[key].flat}, {bytes})

    def test_results_are_those_of_ckpt(self):
        a, b = RUN / "model.ckpt-50", ckptscope.open(RUN)
        self.assertEqual(ckptscope.diff(a, b), self.json("diff", a, RUN))
        self.assertEqual(ckptscope.drift(a, b, TABLE), self.json("drift", a, RUN, TABLE))
        self.assertEqual(ckptscope.history(RUN), self.json("history", RUN))
        self.assertEqual(b.findings(), self.json("check", RUN)["findings"])
        self.assertEqual(list(b.stats(f"^{TABLE}$")), [TABLE])

    def test_errors_name_their_cause(self):
        self.assertRaisesRegex(ckptscope.Error, "absent does not exist", ckptscope.open, "absent")
        self.assertRaisesRegex(ckptscope.Error, "^-x does not exist", ckptscope.history, "-x")
        run = self.copy("tf1_ctr_run")
        checkpoint = ckptscope.open(run)
        self.assertRaises(KeyError, checkpoint.__getitem__, "absent")
        data = run / f"model.ckpt-200{DATA}"
        data.write_bytes(data.read_bytes()[::-1])
        self.assertRaisesRegex(ckptscope.Error, "checksum", checkpoint.__getitem__, TABLE)
        self.assertRaisesRegex(ckptscope.Error, "has changed", checkpoint.stats)

    def test_a_remote_checkpoint_pickles_without_its_password_and_survives_a_fork(self):
        local = ckptscope.open(self.large_save())
        remote = ckptscope.open(self.serve().url.replace("//", f"//user:{SECRET}@") + "/large")
        self.assertNotIn(SECRET.encode(), pickle.dumps(remote))
        self.assertEqual(norm_of_table(remote), norm_of_table(local))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(
                pool.apply_async(norm_of_table, [remote]).get(60), norm_of_table(local)
            )

    def test_ctrl_c_ends_a_stalled_read_and_the_checkpoint_still_works(self):
        # A shell starts its background jobs with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        local = ckptscope.open(self.large_save())
        self.set(CKPT_REMOTE_TIMEOUT=600)
        web = self.serve()
        remote = ckptscope.open(f"{web.url}/large")
        web.reset(Options(fault="stall", times=1000))

        def interrupt():
            while web.counts.faults == 0:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        self.assertRaises(KeyboardInterrupt, remote.__getitem__, TABLE)
        web.reset()
        np.testing.assert_array_equal(remote[TABLE], local[TABLE])


@unittest.skipUnless(importlib.util.find_spec("distributed"), "Dask is not installed")
class Dask(Isolated):
    def setUp(self):
        super().setUp()
        import ckptscope.dask
        import distributed

        self.scan = ckptscope.dask.scan
        cluster = distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=self.home,
            silence_logs=50,
        )
        self.client = self.enterContext(distributed.Client(self.enterContext(cluster)))
        self.copy(RUN.name, "run")
        self.out = self.home / "summaries"

    def statuses(self, url):
        return [save["status"] for save in self.scan(url, self.out, self.client)["saves"]]

    def test_a_failure_costs_only_its_stretch(self):
        web = self.serve()
        url = f"{web.url}/run"
        web.reset(Options(fault="deny", match=r"200\.data"))
        self.assertRaisesRegex(ckptscope.Error, "403", self.statuses, url)
        web.reset()
        self.assertEqual(self.statuses(url), ["current"] * 2 + ["scanned"] * 2)
        saves = ckptscope.history(url, summaries=self.out)["checkpoints"]
        self.assertTrue(all(save["from_summary"] for save in saves))

    def test_the_scan_outlives_a_worker(self):
        web = self.serve(delay=100)
        address, worker = next(iter(self.client.run(os.getpid).items()))

        def kill():
            while not self.client.processing()[address]:
                time.sleep(0.01)
            os.kill(worker, signal.SIGKILL)

        killer = threading.Thread(target=kill)
        killer.start()
        self.assertEqual(self.statuses(f"{web.url}/run"), ["scanned"] * 4)
        killer.join()
