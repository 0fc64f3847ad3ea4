"""The benchmark's group for remote storage. The server adds 30 ms to each request."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

HERE = Path(__file__).parent
PIECE = 8 << 20


@contextlib.contextmanager
def served(folder):
    command = [sys.executable, "-B", HERE.parent / "remote/range_server.py", folder, "--delay=30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def plain_download(url, size):
    """The same requests as a scan's, and the bytes are thrown away."""
    words = ["curl", "--parallel", "--parallel-immediate", "--parallel-max", "16"]
    for start in range(0, size, PIECE):
        words += ["-sf", "-r", f"{start}-{start + PIECE - 1}", "-o", os.devnull, url, "--next"]
    subprocess.run([*words[:-1], "--no-progress-meter"], check=True)


def write_hollow_model(folder):
    """16 shards of 1 GiB, whose values are holes."""
    size, owners = 32 << 20, {}
    for shard in range(16):
        name = f"model-{shard + 1:05}-of-00016.safetensors"
        header = {
            f"layers.{shard}.weight_{i}": {
                "dtype": "BF16",
                "shape": [4096, 4096],
                "data_offsets": [i * size, (i + 1) * size],
            }
            for i in range(32)
        }
        owners |= dict.fromkeys(header, name)
        text = json.dumps(header).encode()
        (folder / name).write_bytes(len(text).to_bytes(8, "little") + text)
        os.truncate(folder / name, 8 + len(text) + 32 * size)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": owners}))


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def scans(bench, url):
    data = "dense/a.data-00000-of-00001"
    for name in ("dense/a", "dense.safetensors", "dense.pt"):
        file = data if name == "dense/a" else name
        size = (bench.data / file).stat().st_size
        jobs = [
            lambda name=name: bench.run("stats", f"{url}/{name}"),
            lambda file=file, size=size: plain_download(f"{url}/{file}", size),
        ]
        ours, plain = map(min, zip(*[map(seconds_of, jobs) for _ in range(4)], strict=True))
        bench.report(f"remote stats {name}", ours, "s")
        bench.report(f"remote stats {name}: time over a download", ours / plain, "x", most=1.3)
        bench.report(f"remote stats {name}: memory", jobs[0](), "MiB", most=256)


def remote(bench):
    bench.dense_copies()
    run = bench.run_of(300, 0.01)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"CKPT_CACHE_MB": "0", "no_proxy": "*"}
        write_hollow_model(Path(scratch))
        with served(scratch) as url:
            bench.run("ls", url)
            share = json.load(urlopen(f"{url}/.counts"))["bytes"] / (16 << 30)
        bench.report("remote ls of 16 shards: share of their bytes", 100 * share, "%", most=0.1)
    with served(bench.data) as url:
        scans(bench, url)
        command = [os.environ["CKPTSCOPE_DASK_PYTHON"], HERE / "dask_scan.py", f"{url}/{run.name}"]
        package = os.environ | {"PYTHONPATH": str(bench.programs.parent / "python")}
        one, two = (float(subprocess.check_output([*command, n], env=package)) for n in "12")
        bench.report("Dask: two workers, times as fast as one", one / two, "x", least=1.7)
        del os.environ["CKPT_CACHE_MB"]
        command = [bench.programs / "window_bench", "reopen", f"{url}/{run.name}"]
        first, again = map(float, subprocess.check_output(command).split())
        bench.report("window: a remote run of 300 saves", first, "s")
        bench.report("window: reopening it, times as fast", first / again, "x", least=20)
