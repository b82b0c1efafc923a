"""moto's S3 server on loopback."""

import logging
import threading
import uuid
from urllib.parse import parse_qs

import boto3
import pytest
import typer
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import create_backend_app
from werkzeug.serving import make_server

from crossgate.cli.commands import app


class Storage:
    """`requests` has each one's method and path, and `before` is called with it."""

    def __init__(self):
        self.requests, self.before, self._app = [], None, create_backend_app("s3")
        self.only_under = None
        self.server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.endpoint = f"http://127.0.0.1:{self.server.port}"
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=self.endpoint,
            aws_access_key_id="dummy",
            aws_secret_access_key="dummy",
        )

    def _serve(self, environ, respond):
        self.requests.append(request := (environ["REQUEST_METHOD"], environ["PATH_INFO"]))
        if (self.before and self.before(*request)) or self._is_outside_prefix(environ):
            respond("403 Forbidden", [("Content-Length", "0")])
            return []
        return self._app(environ, respond)

    def _is_outside_prefix(self, environ):
        """As S3 treats a policy that allows the objects under a prefix, and listing them."""
        if self.only_under is None:
            return False
        key = environ["PATH_INFO"].removeprefix(f"/{self.bucket}").removeprefix("/")
        listed = parse_qs(environ["QUERY_STRING"]).get("prefix", [""])[0]
        if key and environ["REQUEST_METHOD"] in ("GET", "HEAD"):
            # Whoever may not list the whole bucket is not told that a key is absent.
            keys = s3_backends[DEFAULT_ACCOUNT_ID]["aws"].get_bucket(self.bucket).keys
            if key not in keys:
                return True
        return not (key or listed).startswith(self.only_under)

    def new_bucket(self):
        self.requests, self.before, self.bucket = [], None, uuid.uuid4().hex
        self.only_under = None
        self.client.create_bucket(Bucket=self.bucket)
        self.url = f"s3://{self.bucket}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.bucket, Key=key, Body=content)

    def put_folder(self, key, folder):
        for file in filter(lambda path: path.is_file(), folder.rglob("*")):
            self.put(f"{key}/{file.relative_to(folder)}", file.read_bytes())

    def get(self, key):
        return self.client.get_object(Bucket=self.bucket, Key=key)["Body"].read()

    def take(self, method, part=""):
        """The paths of such requests since the last call."""
        seen, self.requests = self.requests, []
        return [path for verb, path in seen if verb == method and part in path]


def _isolate(patch, folder):
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        patch.delenv(name, raising=False)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(folder / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
        "no_proxy": "127.0.0.1",
    }.items():
        patch.setenv(name, value)


@pytest.fixture(scope="session")
def storage(tmp_path_factory):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("aws"))
        storage = Storage()
    threading.Thread(target=storage.server.serve_forever, daemon=True).start()
    yield storage
    storage.server.shutdown()


@pytest.fixture(autouse=True)
def s3(storage, monkeypatch, tmp_path):
    """With an empty bucket. No test here can reach any other server."""
    _isolate(monkeypatch, tmp_path)
    monkeypatch.setenv("AWS_ENDPOINT_URL", storage.endpoint)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    storage.new_bucket()
    return storage


@pytest.fixture
def run(capsys):
    """A command in this process. Gives what it printed."""
    program = typer.main.get_command(app)

    def command(*words):
        capsys.readouterr()
        assert not program.main(list(map(str, words)), standalone_mode=False)
        return capsys.readouterr().out

    return command
