"""Runs the manual's examples and follows its links. CKPTSCOPE_CKPT names the program."""

import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CKPT = Path(os.environ["CKPTSCOPE_CKPT"])


def shell(command, folder=None):
    path = f"{CKPT.parent}:{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )


def examples_in(page):
    """Each command of a console block, with the output that is shown for it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
            yield example.split("\n", 1)


def is_part_of(shown, real):
    if isinstance(shown, dict) and isinstance(real, dict):
        return all(key in real and is_part_of(shown[key], real[key]) for key in shown)
    if isinstance(shown, list) and isinstance(real, list):
        rest = iter(real)
        has_all = all(any(is_part_of(item, each) for each in rest) for item in shown)
        return has_all and bool(shown) == bool(real)
    if isinstance(shown, float) and isinstance(real, int | float):
        return math.isclose(shown, real, rel_tol=1e-3)
    return shown == real


def missing_lines(shown, real):
    def plain(line):
        return " ".join(line.split())

    lines = list(map(plain, real.splitlines()))
    return [
        line
        for line in map(plain, shown.splitlines())
        if not any(
            each.startswith(line[:-2]) if line.endswith(" …") else each == line for each in lines
        )
    ]


def commands():
    listed = shell("ckpt --help").stdout.split("\nCommands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z-]+(?: [a-z]+)?)(?:  |$)", listed, re.M)


def anchors_in(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class Manual(unittest.TestCase):
    def test_a_wrong_example_would_be_noticed(self):
        self.assertTrue(is_part_of({"a": [{"b": 1.0}]}, {"a": [{"b": 2}, {"b": 1.0001}], "c": 0}))
        for shown in {"a": []}, {"a": [3]}, {"a": [2, 1]}, {"b": [1]}, {"a": [1.1]}:
            self.assertFalse(is_part_of(shown, {"a": [1, 2]}), shown)
        self.assertEqual(missing_lines("a  b\nc …\nc\n", "a b\nc d\n"), ["c"])

    def test_examples_give_what_is_shown(self):
        count = 0
        for page in PAGES:
            with tempfile.TemporaryDirectory() as scratch:
                samples = shutil.copytree(ROOT / "resources/samples", Path(scratch, "samples"))
                for command, shown in examples_in(page):
                    count += 1
                    with self.subTest(page=page.name, command=command):
                        done = shell(command, samples)
                        self.assertIn(done.returncode, (0, 1), done.stderr)
                        if command.endswith("--json"):
                            real = json.loads(done.stdout)
                            self.assertTrue(is_part_of(json.loads(shown), real), done.stdout[:2000])
                        else:
                            self.assertEqual(missing_lines(shown, done.stdout), [], done.stdout)
        self.assertGreater(count, 30)

    def test_each_command_has_a_json_example(self):
        shown = [command for command, _ in examples_in(ROOT / "docs/json.md")]
        self.assertIn("warm-start audit", commands())
        for command in commands():
            self.assertTrue(any(each.startswith(f"ckpt {command} ") for each in shown), command)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_in(target))

    def test_completion_offers_commands_and_their_options(self):
        def offered(*words):
            script = f"""source '{ROOT}/packaging/completion.bash'
                COMP_WORDS=(ckpt {" ".join(f"'{word}'" for word in words)})
                COMP_CWORD={len(words)}
                _ckptscope_complete ckpt '{words[-1]}'
                echo "${{COMPREPLY[@]}}" """
            return shell(script).stdout.split()

        self.assertEqual(offered("st"), ["stats", "state"])
        self.assertEqual(offered("warm"), ["warm-start"])
        self.assertEqual(offered("warm-start", "ex"), ["explain", "export"])
        self.assertEqual(offered("warm-start", "audit", "--cl"), ["--close"])
        self.assertEqual(offered("diff", "a", "--out"), ["--output"])
        self.assertEqual(offered("ls", ""), [])
