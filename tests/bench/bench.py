"""Measures ckpt and the window against their goals, and exits with 1 if one is missed.

    bench.py BIN_FOLDER DATA_FOLDER [GROUP]...

The workloads take about 55 GB in DATA_FOLDER, and are made on the first run. The machine should be
otherwise idle. docs/performance.md says how each figure is taken.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
import zipfile
from functools import partial
from pathlib import Path
from statistics import median

import h5py
from remote_bench import remote
from safetensors.numpy import load_file

HERE = Path(__file__).parent
BLOCK = 256 << 10
MIB = 1 << 20


def best_seconds(work, runs=6):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_seconds(command):
    """On all cores together."""
    words = list(map(str, command))
    job = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = job.stderr.read()
    _, status, usage = os.wait4(job.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{command} failed: {errors.decode()}")
    return usage.ru_utime + usage.ru_stime


def growth_of(small, large):
    """The median of three rounds. The small job runs five times before and after the large one:
    its best run would find a quiet moment on a shared machine, which the large one cannot."""
    rounds = []
    for _ in range(3):
        times = [cpu_seconds(command) for command in [small] * 5 + [large] + [small] * 5]
        after = times.pop(5)
        rounds.append((after / (sum(times) / len(times)), after))
    return sorted(rounds)[1]


def data_file(prefix):
    return Path(f"{prefix}.data-00000-of-00001")


def plain_read(prefixes):
    cores = len(os.sched_getaffinity(0))
    for file in map(data_file, prefixes):
        share = file.stat().st_size // BLOCK // cores + 1
        dd = ["dd", f"if={file}", "of=/dev/null", f"bs={BLOCK}", f"count={share}", "status=none"]
        for reader in [subprocess.Popen([*dd, f"skip={i * share}"]) for i in range(cores)]:
            reader.wait()


def cold_seconds(work, prefixes):
    for prefix in prefixes:
        with data_file(prefix).open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return best_seconds(work, 1)


class Bench:
    def __init__(self, programs, data):
        self.programs, self.data = programs, data
        self.out = data / "out/model"
        self.missed = []

    def workload(self, name, scale=1):
        home = self.data if scale == 1 else self.data / f"scale_{scale}"
        if not (home / name / ".complete").exists():
            make = [sys.executable, HERE / "make_large.py", home, name, "--scale", str(scale)]
            subprocess.run(make, check=True, stdout=sys.stderr)
            if name == "wide":
                model = home / name / "model"
                self.run("edit", model, "-o", f"{model}-other", "--init", ".=normal:1")
            (home / name / ".complete").touch()
        return home / name

    def report(self, what, figure, unit, least=None, most=None):
        is_met = (least is None or figure >= least) and (most is None or figure <= most)
        goal = f"at least {least}" if least else f"at most {most}" if most else ""
        print(
            f"{what:<58}{figure:9.2f} {unit:<4}{goal:<14}{'' if is_met else 'MISSED'}", flush=True
        )
        if not is_met:
            self.missed.append(what)

    def run(self, *words, cap=None):
        """Returns the peak memory in MiB."""

        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

        # A child of this process would start its peak at ours.
        command = ["time", "--format=%M", self.programs / "ckpt", *map(str, words)]
        job = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=cap and limit
        )
        if job.returncode != (1 if words[0] in ("diff", "drift") else 0):
            sys.exit(f"{command} failed with {job.returncode}: {job.stderr.decode()}")
        return int(job.stderr.split()[-1]) / 1024

    def seconds(self, *words, runs=6):
        return best_seconds(lambda: self.run(*words), runs)

    def peer(self, *words):
        command = [sys.executable, HERE / "peer.py", *words]
        done = subprocess.run(command, capture_output=True, check=True)
        return json.loads(done.stderr.splitlines()[-1])["work_s"], done.stdout

    def against_the_peer(self):
        dense, giant, wide = map(self.workload, ("dense", "giant", "wide"))
        for command, prefixes, speed_up, reads in [
            ("stats", [dense / "a"], 45, 2.5),
            ("stats", [giant / "model"], 75, 2.8),
            ("stats", [wide / "model"], 110, None),
            ("ls", [wide / "model"], 25, None),
            ("diff", [dense / "a", dense / "b"], 14, 1.5),
        ]:
            name = f"{command} {prefixes[0].parent.name}"
            ours = self.seconds(command, *prefixes, "--json")
            self.report(name, ours, "s")
            if reads:
                floor = best_seconds(lambda prefixes=prefixes: plain_read(prefixes))
                self.report(f"{name}: time over a plain read", ours / floor, "x", most=reads)
            peer, _ = self.peer(command, *prefixes)
            self.report(f"{name}: times as fast as the peer", peer / ours, "x", least=speed_up)
            self.report(f"{name}: memory", self.run(command, *prefixes, "--json"), "MiB", most=64)

    def cold(self):
        """The two take turns, since the disk's own speed varies."""
        dense, giant = self.workload("dense"), self.workload("giant")
        for command, prefixes in [
            ("stats", [dense / "a"]),
            ("stats", [giant / "model"]),
            ("diff", [dense / "a", dense / "b"]),
        ]:
            jobs = partial(self.run, command, *prefixes, "--json"), partial(plain_read, prefixes)
            rounds = [[cold_seconds(job, prefixes) for job in jobs] for _ in range(5)]
            ours, floor = map(median, zip(*rounds, strict=True))
            title = f"{command} {prefixes[0].parent.name}, cold"
            self.report(title, ours, "s")
            self.report(f"{title}: time over a plain read", ours / floor, "x", most=1.2)

    def history(self):
        run = self.data / "run_dense"
        for step in range(4):
            if not (run / f"model-{step}.index").exists():
                random = ["--init", "kernel|embeddings=normal:0.02", "--seed", step]
                weights = ["edit", self.workload("dense") / "a", "--strip-optimizer"]
                self.run(*weights, *random, "-o", run / f"model-{step}")
        script = ['"$@" >/dev/null; head -n 1 /proc/$$/io', "-", self.programs / "ckpt"]
        read = int(subprocess.check_output(["sh", "-c", *script, "history", run]).split()[1])
        size = sum(file.stat().st_size for file in run.iterdir())
        self.report("history of 4 saves", self.seconds("history", run), "s")
        self.report("history: bytes read over the run's", read / size, "x", most=1.05)
        self.report("history: memory", self.run("history", run), "MiB", most=64)

    def widths(self):
        home = self.workload("widths")
        full = self.seconds("stats", home / "float32")
        for dtype in ("float16", "bfloat16"):
            rate = full / self.seconds("stats", home / dtype)
            self.report(f"stats {dtype}: elements a second over float32's", rate, "x", least=1)

    def safetensors(self):
        """The two take turns, so that a busy moment does not fall on one of them."""
        for name, save in [("dense", "a"), ("giant", "model"), ("wide", "model")]:
            bundle = self.workload(name) / save
            copy = self.data / f"{name}.safetensors"
            if not copy.exists():
                self.run("export", bundle, "-o", copy)
            commands = [("stats", path, "--json") for path in (copy, bundle)]
            rounds = [[self.seconds(*words, runs=1) for words in commands] for _ in range(12)]
            ours, theirs = map(min, zip(*rounds, strict=True))
            title = f"stats {name} as safetensors"
            self.report(f"{title}: time over the bundle's", ours / theirs, "x", most=1.15)
            ours, theirs = (self.run(*words) for words in commands)
            self.report(f"{title}: memory over the bundle's", ours / theirs, "x", most=1.05)

    def keras_copies(self, source):
        weights, archive = self.data / "dense.weights.h5", self.data / "dense.keras"
        if not archive.exists():
            with h5py.File(weights, "w") as file:
                for i, values in enumerate(load_file(source).values()):
                    file[f"layers/dense_{i}/vars/0"] = values
            with zipfile.ZipFile(archive, "w") as out:
                out.writestr("metadata.json", '{"keras_version": "3.8.0"}')
                out.writestr("config.json", '{"class_name": "Sequential", "config": {}}')
                out.write(weights, "model.weights.h5")
        return weights, archive

    def dense_copies(self):
        source, pickled = self.data / "dense.safetensors", self.data / "dense.pt"
        if not source.exists():
            self.run("export", self.workload("dense") / "a", "-o", source)
        if not pickled.exists():
            python = os.environ["CKPTSCOPE_TORCH_PYTHON"]
            subprocess.run([python, HERE / "torch_peer.py", "convert", source, pickled], check=True)
        return source, pickled, *self.keras_copies(source)

    def formats(self):
        torch = [os.environ["CKPTSCOPE_TORCH_PYTHON"], HERE / "torch_peer.py"]
        bundle, (source, *copies) = self.workload("dense") / "a", self.dense_copies()
        for copy in copies:
            turns = [[self.seconds("stats", x, runs=1) for x in (copy, bundle)] for _ in range(12)]
            ours, theirs = map(min, zip(*turns, strict=True))
            self.report(f"stats {copy.name}: time over the bundle's", ours / theirs, "x", most=1.25)
            self.report(f"stats {copy.name}: memory", self.run("stats", copy), "MiB", most=64)
        peer = float(subprocess.check_output([*torch, "stats", source]))
        speed_up = peer / self.seconds("stats", source, "--json")
        self.report("stats dense.safetensors: times as fast as PyTorch", speed_up, "x", least=15)

        if not (self.data / "Q4_K.gguf").exists():
            make = [sys.executable, HERE / "make_gguf.py", self.data, str(1 << 28)]
            subprocess.run(make, check=True)
        plain = self.seconds("stats", self.data / "bfloat16.gguf")
        for name in "Q8_0", "Q4_K":
            rate = plain / self.seconds("stats", self.data / f"{name}.gguf")
            self.report(f"stats {name}: values a second over bfloat16's", rate, "x", least=0.5)

    def shards(self):
        python, model = os.environ["CKPTSCOPE_TORCH_PYTHON"], self.data / "sharded"
        if not (model / "model.safetensors.index.json").exists():
            subprocess.run([python, HERE / "torch_peer.py", "shards", model], check=True)
        start = best_seconds(lambda: subprocess.run([python, "-c", "import torch"], check=True), 3)
        listing = self.seconds("ls", model)
        self.report("ls of 16 GB: time over importing torch", listing / start, "x", most=0.1)
        self.report("stats of 16 GB under 1 GiB", self.run("stats", model, cap=1 << 30), "MiB")

    def health(self):
        dense, wide = self.workload("dense") / "a", self.workload("wide") / "model"
        for path in (dense, wide):
            title = f"check {path.parent.name}"
            ratio = self.seconds("check", path) / self.seconds("stats", path, "--json")
            self.report(f"{title}: time over stats", ratio, "x", most=2)
            self.report(f"{title}: memory", self.run("check", path), "MiB", most=128)
        square = self.data / "square/model"
        if not Path(f"{square}.index").exists():
            grow = ["--resize", "embedding/table=4096", "--resize", "embedding/table=4096"]
            source = self.workload("giant", 0.1) / "model"
            self.run("edit", source, "-o", square, *grow, "--axis", 1, "--init", ".=normal:1")
        seconds = self.seconds("spectrum", square, "embedding/table", runs=2)
        self.report("spectrum of 4096 x 4096", seconds, "s", most=5)

    def seconds_to_write(self, work):
        shutil.rmtree(self.out.parent, ignore_errors=True)
        self.out.parent.mkdir()
        os.sync()
        return best_seconds(work, 1)

    def saving(self):
        bundles = [self.workload("dense") / "a", self.workload("giant") / "model"]
        for source in (*bundles, *self.dense_copies()):
            is_bundle = source in bundles
            name = f"edit {source.parent.name if is_bundle else source.name}"
            edit = ["edit", source, "-o", f"{self.out}{''.join(source.suffixes)}", "--force"]
            cast = [*edit, "--cast", ".=bfloat16"]
            dd = ["dd", f"if={data_file(source) if is_bundle else source}", f"of={self.out}.copy"]
            jobs = [
                lambda dd=dd: subprocess.run(
                    [*dd, "bs=1M", "conv=fsync", "status=none"], check=True
                ),
                lambda edit=edit: self.run(*edit),
                lambda cast=cast: self.run(*cast),
            ]
            rounds = [list(map(self.seconds_to_write, jobs)) for _ in range(3)]
            copy, ours, casting = map(min, zip(*rounds, strict=True))
            self.report(name, ours, "s")
            self.report(f"{name}: time over a copy with fsync", ours / copy, "x", most=1.2)
            self.report(f"{name} --cast: time over that copy", casting / copy, "x", most=1.2)
            self.report(f"{name}: memory", max(self.run(*edit), self.run(*cast)), "MiB", most=64)
        shutil.rmtree(self.out.parent)

    def lora(self):
        torch = [os.environ["CKPTSCOPE_TORCH_PYTHON"], HERE / "lora_peer.py"]
        memory = []
        for depth in 4, 32:
            home = self.data / f"lora_{depth}"
            if not (home / "adapter").exists():
                subprocess.run([*torch, "make", home, str(depth)], check=True)
            merge = ["edit", home / "base", "--merge-lora", home / "adapter", "-o", self.out]
            memory.append(self.run(*merge, "--force"))
        ours = min(self.seconds_to_write(lambda: self.run(*merge)) for _ in range(3))
        peer = min(
            float(subprocess.check_output([*torch, "merge", home, self.out])) for _ in range(3)
        )
        self.report("--merge-lora", ours, "s")
        self.report("--merge-lora: times as fast as peft", peer / ours, "x", least=3)
        self.report("--merge-lora: memory", memory[1], "MiB", most=64)
        self.report("--merge-lora: memory over a model of an eighth", memory[1] / memory[0], "x")
        shutil.rmtree(self.out.parent)

    def tables(self):
        a, b = (self.workload("tables") / name for name in "ab")
        drift = ["drift", a, b, "items", "--json"]
        ours = self.seconds(*drift, runs=2)
        peer, lines = self.peer("drift", a, b, "items")
        wanted = json.loads(lines.splitlines()[0])
        got = json.loads(
            subprocess.run([self.programs / "ckpt", *drift], capture_output=True).stdout
        )
        moved = [int(row["id"]) for row in got["weights"]["moved_most"]]
        if got["common"] != wanted["common"] or set(moved) != set(wanted["moved_most"]):
            sys.exit("drift disagrees with NumPy")
        self.report("drift tables", ours, "s")
        self.report("drift tables: times as fast as the peer", peer / ours, "x", least=5)
        for name, words in [
            ("drift", drift),
            ("rows --neighbours", ["rows", a, "items", "--id", moved[0], "--neighbours", 10]),
            ("check", ["check", a]),
            ("edit --evict-steps", ["edit", a, "-o", self.out, "--force", "--evict-steps", 500]),
        ]:
            start = time.perf_counter()
            memory = self.run(*words)
            if name != "drift":
                self.report(f"{name} tables", time.perf_counter() - start, "s")
            self.report(f"{name} tables: memory", memory, "MiB")
        shutil.rmtree(self.out.parent)

    def run_of(self, saves, scale=0.001):
        """A run whose saves all differ."""
        folder, source = self.data / f"run_{saves}_{scale}", self.workload("wide", scale) / "model"
        for step in range(saves):
            if not (folder / f"model-{step}.index").exists():
                self.run(
                    "edit",
                    source,
                    "-o",
                    folder / f"model-{step}",
                    "--init",
                    ".=normal:1",
                    "--seed",
                    step,
                )
        return folder

    def scaling(self):
        def pair(workload, *names):
            return [[self.workload(workload, scale) / name for name in names] for scale in (0.1, 1)]

        for what, command, (small, large), more in [
            ("tensors, stats", "stats", pair("wide", "model"), []),
            ("tensors, diff", "diff", pair("wide", "model", "model-other"), []),
            ("tensors, edit", "edit", pair("wide", "model"), ["--rename", "model=m", "--dry-run"]),
            ("elements, stats", "stats", pair("giant", "model"), []),
            ("ids, drift", "drift", pair("tables", "a", "b"), ["items"]),
            ("ids, check", "check", pair("tables", "a"), []),
            ("saves, history", "history", [[self.run_of(n)] for n in (100, 1000)], []),
        ]:
            before, after = (self.seconds(command, *each, *more, runs=2) for each in (small, large))
            self.report(f"ten times the {what}", after / before, "x", most=12)

    def growth_commands(self, scale):
        scopes, shuffled, tokens, slices, shards = (
            self.workload(name, scale)
            for name in ("scopes", "shuffled", "tokens", "slices", "shards")
        )
        units = [f"unit_{i}" for i in range(round(20_000 * scale))]
        renames = [
            {"action": "rename", "subject": unit, "new_name": other}
            for unit, other in zip(units, reversed(units), strict=True)
        ]
        plan = {"warm_start_plan_version": 1, "sources": ["model"]}
        for name, content in {
            "plan": plan | {"rules": [*renames, {"action": "all_weights"}]},
            "names": {"vars_to_warm_start": [f"{unit}/w" for unit in units]},
            "map": {"assignment_map": {f"{unit}/": f"{unit}/" for unit in units}},
        }.items():
            (scopes / f"{name}.json").write_text(json.dumps(content))
        explain = ["warm-start", "explain", "--source", scopes / "model"]
        a, b = shuffled / "model-1", shuffled / "model-2"
        out = ["-o", self.out, "--force"]
        words = [tokens / "model", "embedding"]
        remap = ["--remap", "embedding", "--from", tokens / "old.txt", "--to", tokens / "new.txt"]
        there_and_back = ["--split", "embedding=2", "--interleaved"]
        there_and_back += ["--join", "embedding", "--interleaved"]
        small = self.workload("tokens", 0.01) / "model"
        return {
            "rules, a plan of renames": [*explain, "--plan", scopes / "plan.json"],
            "rules, a list of names": [*explain, "--settings", scopes / "names.json"],
            "rules, an assignment map": [*explain, "--settings", scopes / "map.json"],
            "shuffled ids, drift": ["drift", a, b, "items"],
            "shuffled ids, diff": ["diff", a, b],
            "shuffled ids, history": ["history", shuffled],
            "shuffled ids, average": ["average", a, b, *out],
            "shuffled ids, audit": ["warm-start", "audit", "--source", a, "--target", b],
            "shuffled ids, --evict-steps": ["edit", a, "--evict-steps", 500, *out],
            "tokens, --remap": ["edit", words[0], *remap, *out],
            "tokens, rows --labels": ["rows", *words, "--id", 1, "--labels", tokens / "old.txt"],
            "slices, --cast": ["edit", slices / "model", "--cast", "w=float16", *out],
            "partitions, average": ["average", shards / "model-1", shards / "model-2", *out],
            "splits and joins": ["edit", small, *there_and_back * round(40 * scale), *out],
        }

    def growth(self):
        small, large = ({}, {})
        for scale, commands in ((0.1, small), (1, large)):
            for what, words in self.growth_commands(scale).items():
                commands[what] = [self.programs / "ckpt", *words]
            run = self.run_of(round(300 * scale), 0.01)
            commands["saves, the History page"] = [self.programs / "window_bench", "history", run]
        for what in small:
            ratio, after = growth_of(small[what], large[what])
            title = f"ten times the {what} ({after:.2f} s)"
            self.report(title, ratio, "x", most=12)
            if what.startswith("tokens"):
                self.report(f"{what}: memory", self.run(*large[what][1:]), "MiB")
        shutil.rmtree(self.out.parent)

    def beyond_memory(self):
        """One tensor of more than 2^31 elements and 8 GiB, and another stored after it."""
        big, cap = self.data / "beyond/model", 1024 * MIB
        if not Path(f"{big}.index").exists():
            grow = ["--resize", "embedding/table=2200000", "--fill", 1]
            after = ["--import", self.workload("wide", 0.001) / "model", "--prefix", "later"]
            self.run("edit", self.workload("giant") / "model", "-o", big, *grow, *after)
        for name, words in [
            ("stats", ["stats", big]),
            ("edit", ["edit", big, "-o", self.out, "--set", "embedding/table=7", "--cells=-1,-1"]),
            ("diff", ["diff", big, self.out]),
        ]:
            self.report(
                f"{name} of 9 GB under a 1 GiB cap: memory",
                self.run(*words, cap=cap),
                "MiB",
                most=128,
            )
        last = [self.programs / "ckpt", "cat", self.out, "embedding/table", "--slice=-1,-2:"]
        if subprocess.check_output(last).split() != [b"1", b"7"]:
            sys.exit("the last elements are wrong")
        shutil.rmtree(self.out.parent)

    def maps(self):
        rows, ours = self.data / "rows.npy", self.data / "map.npy"
        for name in "noise", "sheets":
            model = self.workload("clusters", 0.04) / "model"
            self.run("export", model, "--match", name, "-o", rows)
            seconds = self.seconds("map", model, name, "-o", ours, runs=2)
            command = [os.environ["CKPTSCOPE_UMAP_PYTHON"], HERE / "umap_peer.py", rows, ours]
            peer = json.loads(subprocess.check_output(command))
            self.report(f"map {name}", seconds, "s")
            speed_up, kept = peer["seconds"] / seconds, peer["ours"] / peer["theirs"]
            self.report(f"map {name}: times as fast as umap-learn", speed_up, "x", least=4)
            self.report(f"map {name}: nearest rows kept", 100 * peer["ours"], "%")
            self.report(f"map {name}: the same over umap-learn's", kept, "x", least=0.9)
        start = time.perf_counter()
        memory = self.run("map", self.workload("clusters") / "model", "noise", "-o", ours)
        self.report("map of 5 million rows", time.perf_counter() - start, "s")
        self.report("map of 5 million rows: memory", memory, "MiB", most=1024)
        tokens = self.workload("tokens")
        words = ["rows", tokens / "model", "embedding", "--id", 1, "--labels", tokens / "old.txt"]
        self.report("10 million labels", self.seconds(*words, runs=2), "s", most=5)
        size = (tokens / "old.txt").stat().st_size / MIB
        self.report("10 million labels: memory over the file's", self.run(*words) / size, "x")
        for scale in 0.04, 1:
            self.scene("map", self.workload("clusters", scale) / "model", memory=1024)

    def scene(self, name, path, memory=400, listing=1):
        goals = {
            "tree": ("x", 0.5),
            "stall": ("ms", 100),
            "cancel": ("ms", 200),
            "picture": ("ms", 2000),
            "memory": ("MiB", memory),
        }
        command = [self.programs / "window_bench", name, path]
        for line in subprocess.check_output(command, text=True).splitlines():
            kind, figure, what = line.split(" ", 2)
            unit, most = goals[kind]
            figure = float(figure) / (listing if kind == "tree" else 1)
            self.report(f"window: {kind} {what}", figure, unit, most=most)

    def window(self):
        wide, giant = self.workload("wide") / "model", self.workload("giant") / "model"
        listing, _ = self.peer("ls", wide)
        for scene in ("giant", "browse", "edit", "compare"):
            self.scene(scene, giant if scene == "giant" else wide, listing=listing)
        self.scene("flat", self.workload("flat"))


GROUPS = {
    "peer": Bench.against_the_peer,
    "cold": Bench.cold,
    "history": Bench.history,
    "widths": Bench.widths,
    "safetensors": Bench.safetensors,
    "formats": Bench.formats,
    "shards": Bench.shards,
    "health": Bench.health,
    "saving": Bench.saving,
    "lora": Bench.lora,
    "tables": Bench.tables,
    "scaling": Bench.scaling,
    "growth": Bench.growth,
    "beyond-memory": Bench.beyond_memory,
    "maps": Bench.maps,
    "window": Bench.window,
    "remote": remote,
}


def main():
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(GROUPS):
        sys.exit(f"{__doc__}\nGroups: {', '.join(GROUPS)}")
    bench = Bench(Path(sys.argv[1]), Path(sys.argv[2]))
    for group in sys.argv[3:] or GROUPS:
        GROUPS[group](bench)
    if bench.missed:
        sys.exit(f"Missed: {'; '.join(bench.missed)}")


if __name__ == "__main__":
    main()
