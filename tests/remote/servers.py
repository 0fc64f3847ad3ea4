"""The storages of the tests. Each shows one folder, and every server is on 127.0.0.1."""

import contextlib
import json
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock
from urllib.parse import quote

from range_server import Options, RangeServer

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
CKPT = os.environ["CKPTSCOPE_CKPT"]
MINIO = os.environ.get("CKPTSCOPE_MINIO")
USER, SECRET = "tester", "not-a-real-secret"
SFTP_SERVER = shutil.which("sftp-server", path="/usr/lib/openssh:/usr/libexec/openssh:/usr/lib/ssh")
# It stands in for ssh, and runs the far side's programs here.
SSH = f"""#!/bin/sh
echo "$*" >>"$HOME/ssh.log"
while [ "$1" != -- ]; do shift; done
[ "$2" = locked ] && echo "tester@locked: Permission denied (publickey)." >&2 && exit 255
cd "$HOME/far" || exit 255
[ "$3" = sftp ] && exec {SFTP_SERVER} -R
PATH="$HOME/far" exec /bin/sh -c "$3"
"""


class Isolated(unittest.TestCase):
    """Hides the user's logins and proxies, and points every service at an empty local server."""

    maxDiff = None

    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = self.home / "data"
        for name in ("data", "bin", "far", "empty"):
            (self.home / name).mkdir()
        nowhere = self.enterContext(RangeServer(self.home / "empty")).url
        ours = ("AWS_", "CKPT_", "CURL_", "DASK_", "GOOGLE_", "HF_", "NETRC", "XDG_")
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(ours) and not name.lower().endswith("_proxy")
        }
        self.enterContext(mock.patch.dict(os.environ, kept, clear=True))
        self.set(AWS_ENDPOINT_URL=nowhere, HF_ENDPOINT=nowhere, STORAGE_EMULATOR_HOST=nowhere)
        self.set(HOME=self.home, PATH=f"{self.home}/bin:{kept['PATH']}", CKPT_REMOTE_TRIES=3)
        for name, script in {"aws": "exit 1", "gcloud": "exit 1", "ssh": SSH}.items():
            self.program(name, script)

    def set(self, **variables):
        os.environ.update({name: str(value) for name, value in variables.items()})

    def program(self, name, script):
        (self.home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.home / "bin" / name).chmod(0o755)

    def copy(self, fixture, name=None):
        return shutil.copytree(FIXTURES / fixture, self.data / (name or fixture))

    def ckpt(self, *words, status=(0,)):
        done = subprocess.run([CKPT, *map(str, words)], capture_output=True, text=True, timeout=120)
        self.assertIn(done.returncode, status, done.stderr)
        return done

    def json(self, *words, status=(0, 1)):
        return json.loads(self.ckpt(*words, "--json", status=status).stdout)

    def large_save(self):
        """A random table of 24 MiB, and its two slots."""
        small, out = FIXTURES / "tf1_ctr_run", self.data / "large/model"
        shapes = {each["key"]: each["shape"] for each in self.json("ls", small)["tensors"]}
        rows = (6 << 20) // shapes["embedding/item"][1]
        self.ckpt("edit", small, "-o", out, f"--resize=embedding/item={rows}", "--fill=normal:1")
        return out

    def serve(self, **options):
        return self.enterContext(RangeServer(self.data, Options(**options)))

    def serve_with_tls(self):
        key, certificate = self.home / "key.pem", self.home / "certificate.pem"
        request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=127.0.0.1"
        files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        server = RangeServer(self.data)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = server.url.replace("http:", "https:")
        self.set(SSL_CERT_FILE=certificate)
        return self.enterContext(server)

    def serve_bucket(self):
        """Starts MinIO with the public bucket "runs". Returns a function that uploads the data."""
        if not MINIO:
            self.skipTest("CKPTSCOPE_MINIO does not name MinIO")
        endpoint = self.enterContext(minio(self.home / "minio"))
        self.set(AWS_ENDPOINT_URL=endpoint, STORAGE_EMULATOR_HOST=endpoint)
        self.set(AWS_ACCESS_KEY_ID=USER, AWS_SECRET_ACCESS_KEY=SECRET)
        rule = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
        rule["Resource"] = ["arn:aws:s3:::runs", "arn:aws:s3:::runs/*"]
        policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
        self.assertTrue(curl("-X", "PUT", f"{endpoint}/runs"))
        self.assertTrue(curl("-X", "PUT", "--data-binary", policy, f"{endpoint}/runs?policy="))

        def upload():
            for file in filter(Path.is_file, self.data.rglob("*")):
                target = f"{endpoint}/runs/{quote(str(file.relative_to(self.data)))}"
                self.assertTrue(curl("-X", "PUT", "--data-binary", f"@{file}", target))

        return upload


def curl(*words):
    signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{USER}:{SECRET}"]
    command = ["curl", "-qsf", "-m", "60", *signing, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    return subprocess.run([*command, *words], capture_output=True).returncode == 0


@contextlib.contextmanager
def minio(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": SECRET}
    settings |= dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    command = [MINIO, "server", "--quiet", "--address", address, folder]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 60
            while not curl(f"http://{address}/"):
                assert server.poll() is None and time.monotonic() < deadline, "MinIO did not start"
                time.sleep(0.1)
            yield f"http://{address}"
        finally:
            server.kill()
