"""Prints the seconds that Dask takes to scan a run: dask_scan.py RUN WORKERS"""

import os
import sys
import tempfile
import time

import ckptscope.dask
import distributed


def use_one_core(dask_worker):
    cores = sorted(os.sched_getaffinity(0))
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), {cores[dask_worker.name % len(cores)]})


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        distributed.LocalCluster(
            n_workers=int(sys.argv[2]),
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.run(use_one_core)
        start = time.perf_counter()
        ckptscope.dask.scan(sys.argv[1], f"{folder}/summaries", client)
        print(time.perf_counter() - start)
