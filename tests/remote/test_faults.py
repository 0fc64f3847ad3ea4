"""What requests cost, what faults do, and where credentials go."""

import json
import time
from pathlib import Path

from range_server import PASSING_FAULTS, Handler, Options
from servers import FIXTURES, SECRET, USER, Isolated

RUN = "tf1_ctr_run"
MIB = 1 << 20


class Costs(Isolated):
    def test_looking_reads_little_and_scanning_reads_in_parallel(self):
        self.large_save()
        web = self.serve()
        url = f"{web.url}/large"
        self.ckpt("cat", url, "embedding/item", "--slice", "300000:300002")
        self.assertLess(web.counts.bytes, MIB)
        web.reset(Options(delay=500))
        self.ckpt("stats", url)
        self.assertLess(web.counts.bytes, 76 * MIB)
        self.assertLess(web.counts.requests, 30)
        self.assertGreaterEqual(web.counts.most_at_once, 8)

    def test_history_downloads_each_save_once(self):
        save, run = self.large_save(), self.data / "run"
        for step in range(3):
            fill = ["--init", "embedding/item=normal:1", "--seed", step]
            self.ckpt("edit", save, "--strip-optimizer", *fill, "-o", run / f"model-{step}")
        web = self.serve()
        remote = self.json("history", f"{web.url}/run")["checkpoints"]
        self.assertLess(web.counts.bytes, 3 * 25 * MIB)
        local = self.json("history", run)["checkpoints"]
        self.assertEqual(*([save["update"] for save in each[1:]] for each in (remote, local)))

    def test_the_cache_is_private_and_bounded_and_may_be_damaged(self):
        self.large_save()
        web, cache = self.serve(), self.home / "cache"
        self.set(CKPT_CACHE_DIR=cache, CKPT_CACHE_MB=2)

        def row(number):
            return self.json("cat", f"{web.url}/large", "embedding/item", "--slice", number)

        first = row(0)
        web.reset()
        self.assertEqual(row(0), first)
        self.assertLess(web.counts.bytes, 10_000)
        for file in filter(Path.is_file, cache.rglob("*")):
            file.write_bytes(file.read_bytes()[::-1])
        self.assertEqual(row(0), first)
        for number in range(0, 350_000, 20_000):
            row(number)
        self.assertLessEqual(sum(file.stat().st_size for file in cache.rglob("*/*")), 2 * MIB)
        self.assertEqual(cache.stat().st_mode & 0o777, 0o700)

    def test_a_long_run_opens_in_few_requests(self):
        for step in range(100):
            (self.data / f"epoch_{step}.ckpt").symlink_to(FIXTURES / "pytorch/epoch_1.pt")
        web = self.serve()
        self.assertEqual(self.json("ls", web.url)["prefix"], f"{web.url}/epoch_99.ckpt")
        self.assertLessEqual(web.counts.requests, 12)

    def test_a_server_without_listings_is_asked_for_known_names(self):
        self.copy(RUN)
        self.copy("safetensors/sharded")
        url = self.serve(listing=False).url
        self.assertEqual(len(self.json("history", f"{url}/{RUN}")["checkpoints"]), 4)
        self.assertEqual(len(self.json("stats", f"{url}/safetensors/sharded")["tensors"]), 21)


class Faults(Isolated):
    def test_passing_faults_are_outlasted(self):
        wanted = self.json("stats", self.large_save())["tensors"]
        self.set(CKPT_REMOTE_TIMEOUT=2, CKPT_CACHE_MB=0)
        for fault in PASSING_FAULTS:
            web = self.serve(fault=fault, match=r"\.data-")
            self.assertEqual(self.json("stats", f"{web.url}/large")["tensors"], wanted, fault)
            self.assertGreater(web.counts.faults, 0)

    def test_a_lasting_fault_is_never_damage_in_any_format(self):
        save = self.large_save()
        self.ckpt("edit", save, "-o", self.data / "large.pt", "--format", "pytorch")
        self.ckpt("edit", save, "-o", self.data / "large.safetensors")
        self.copy("keras")
        causes = {
            "deny": "403",
            "replace": "changed",
            "replace-unchecked": "changed",
            "busy": "503",
        }
        for fault, cause in causes.items():
            times = 1000 if fault == "busy" else 1
            for path in ("large/model", "large.pt", "large.safetensors", "keras/legacy.h5"):
                web = self.serve(fault=fault, match="data-|[.](pt|safe|h5)", times=times)
                url = f"{web.url}/{path}"
                done = self.ckpt("check", url, status=(2,))
                self.assertIn(url, done.stderr)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_a_refused_graph_is_not_an_absent_one(self):
        self.copy(RUN)
        url = f"{self.serve(fault='deny', match='meta$').url}/{RUN}"
        self.assertIn("403", self.ckpt("ls", url, status=(2,)).stderr)

    def test_two_queries_are_never_one_file(self):
        url = f"{self.serve().url}/model.pt?version="
        self.assertIn(
            "only in the query", self.ckpt("diff", url + "1", url + "2", status=(2,)).stderr
        )

    def test_wrong_ranges_are_refused(self):
        self.large_save()
        for fault, cause in {"ignore-range": "no ranges", "wrong-range": "other bytes"}.items():
            url = f"{self.serve(fault=fault, match='data-').url}/large"
            words = ["cat", url, "embedding/item", "--slice", "300000"]
            self.assertIn(cause, self.ckpt(*words, status=(2,)).stderr)

    def test_an_unknown_scheme_and_a_remote_output_are_refused(self):
        self.assertIn("it reads http", self.ckpt("ls", "ftp://127.0.0.1/run", status=(2,)).stderr)
        refusal = self.ckpt("edit", FIXTURES / RUN, "-o", "s3://runs/copy", status=(2,)).stderr
        self.assertIn("not on this machine", refusal)


class Credentials(Isolated):
    def serve_checked(self, refusal_of):
        """`refusal_of` gets each request, and gives the arguments of a refusal or None."""

        class Checking(Handler):
            def do_GET(self):
                refusal = refusal_of(self)
                return self.answer(*refusal) if refusal else super().do_GET()

        web = self.serve()
        web.RequestHandlerClass = Checking
        return web

    def assert_secret_is_kept(self, *texts):
        files = [file for file in self.home.rglob("*") if file.is_file()]
        for content in [*(text.encode() for text in texts), *map(Path.read_bytes, files)]:
            self.assertNotIn(SECRET.encode(), content)

    def test_a_password_reaches_only_its_server(self):
        self.copy(RUN)
        far = self.serve()
        near = self.serve(fault="redirect", match="data-", redirect_to=far.url)
        url = f"{near.url.replace('//', f'//{USER}:{SECRET}@')}/{RUN}"
        saving = ["-o", self.home / "out/model", "--save-recipe", self.home / "recipe.json"]
        results = [
            self.ckpt("edit", url, "--import", url, "--prefix", "again", *saving),
            self.ckpt("scan", url, "-o", self.home / "summaries", "--json"),
            self.ckpt("report", url, "-o", self.home / "report.html"),
            self.ckpt("ls", url, url, status=(2,)),
            self.ckpt("history", url, "--scope", "absent", status=(2,)),
        ]
        self.assertEqual(near.counts.with_credentials, near.counts.requests)
        self.assertEqual((far.counts.with_credentials, far.counts.requests > 0), (0, True))
        self.assert_secret_is_kept(*(each.stdout + each.stderr for each in results))

    def test_a_signed_url_keeps_its_query_in_memory(self):
        self.copy("pytorch")
        web = self.serve_checked(
            lambda request: None if SECRET in request.path and request.command == "GET" else (403,)
        )
        done = self.ckpt("stats", f"{web.url}/pytorch/epoch_1.pt?signature={SECRET}", "--json")
        self.assertEqual(json.loads(done.stdout)["prefix"], f"{web.url}/pytorch/epoch_1.pt")
        self.assert_secret_is_kept(done.stdout, done.stderr)

    def test_no_scheme_shows_a_password(self):
        for scheme in ("ssh", "s3", "gs"):
            done = self.ckpt("ls", f"{scheme}://me:{SECRET}@host/absent", status=(2,))
            self.assert_secret_is_kept(done.stderr)

    def test_a_login_page_and_a_refused_object_are_named(self):
        page = 200, {"Content-Type": "text/html"}, b"Log in"
        web = self.serve_checked(
            lambda request: page if request.path == "/login/" else (302, {"Location": "/login/"})
        )
        self.assertIn("ask for a login", self.ckpt("ls", f"{web.url}/m.pt", status=(2,)).stderr)
        empty = 200, {}, b"<ListBucketResult><Name>runs</Name></ListBucketResult>"
        web = self.serve_checked(lambda request: empty if "list-type" in request.path else (403,))
        self.set(AWS_ENDPOINT_URL=web.url)
        self.assertIn("403", self.ckpt("ls", "s3://runs/m.pt", status=(2,)).stderr)

    def test_netrc_logs_in(self):
        self.copy(RUN)
        web = self.serve_checked(
            lambda request: None if request.headers["Authorization"] else (401,)
        )
        self.assertIn("~/.netrc", self.ckpt("ls", f"{web.url}/{RUN}", status=(2,)).stderr)
        (self.home / ".netrc").write_text(f"machine 127.0.0.1 login {USER} password {SECRET}\n")
        self.ckpt("ls", f"{web.url}/{RUN}")

    def test_s3_learns_the_region_and_renews_a_login(self):
        self.copy("pytorch", "runs")
        keys = '{"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b", "SessionToken": "%s"}'
        count = '"$(echo >>"$HOME/logins"; wc -l <"$HOME/logins")"'
        self.program("aws", f"[ \"$AWS_EC2_METADATA_DISABLED\" = true ] && printf '{keys}' {count}")

        def refusal_of(request):
            if "/eu-west-3/" not in request.headers["Authorization"]:
                return 301, {"x-amz-bucket-region": "eu-west-3"}
            if request.headers["x-amz-security-token"] == "1":
                time.sleep(2.1)  # A login that is refused at once has not expired.
                return (403,)
            return (403,) if "list-type" in request.path else None

        self.set(AWS_ENDPOINT_URL=self.serve_checked(refusal_of).url)
        self.assertEqual(
            self.json("stats", "s3://runs/epoch_1.pt")["tensors"],
            self.json("stats", self.data / "runs/epoch_1.pt")["tensors"],
        )

    def test_settings_read_however_they_were_saved(self):
        self.copy("pytorch", "runs")
        token = "t" * 1500
        web = self.serve_checked(
            lambda request: (
                None
                if request.headers["x-amz-security-token"] == token
                and "list-type" not in request.path
                else (403,)
            )
        )
        self.set(AWS_ENDPOINT_URL=web.url, AWS_PROFILE="lab")
        (self.home / ".aws").mkdir()
        text = (
            f"[lab]\naws_access_key_id=a\naws_secret_access_key = b\naws_session_token = {token} \n"
        )
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            (self.home / ".aws/credentials").write_text(text, encoding, newline="\r\n")
            self.ckpt("ls", "s3://runs/epoch_1.pt")
