import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cemt.data import download
from cemt.errors import InputError

CONTENT = b"the whole file"


class Flaky(BaseHTTPRequestHandler):
    """Fails in each way that its server lists, and then answers."""

    def do_GET(self):
        failure = self.server.failures.pop(0) if self.server.failures else None
        if isinstance(failure, int):
            self.send_error(failure)
        elif failure != "hang up":
            self.send_response(200)
            if failure != "cut, unannounced":
                self.send_header("Content-Length", len(CONTENT))
            self.end_headers()
            self.wfile.write(CONTENT[:5] if failure else CONTENT)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fetch(write, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_CHECKSUMS", write("sums", f"{hashlib.sha256(CONTENT).hexdigest()}  set/file"))
    monkeypatch.setattr(download, "_WAITS", [0] * len(download._WAITS))
    monkeypatch.setenv("CEMT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def fetch(*failures):
            server.failures = list(failures)
            return download.fetch("set", "file", f"http://127.0.0.1:{server.server_port}")

        yield fetch
        server.shutdown()


@pytest.mark.parametrize("failures", [(503, 429, 500), ("hang up", "cut", "cut, unannounced")])
def test_a_failure_that_may_pass_is_tried_again(fetch, failures, caplog):
    path = fetch(*failures)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (CONTENT, [path])
    assert caplog.text.count("trying again") == 3


@pytest.mark.parametrize("failures", [(404,), (503,) * 4])
def test_a_lasting_failure_is_an_error(fetch, failures):
    with pytest.raises(InputError, match=f"cannot download .*{failures[0]}"):
        fetch(*failures)


@pytest.mark.parametrize("failure", ["hang up", "cut", "cut, unannounced"])
def test_a_download_that_keeps_breaking_off_is_an_error_and_leaves_nothing(fetch, failure, tmp_path):
    with pytest.raises(InputError, match=r"cannot download .*set data\.root"):
        fetch(*[failure] * 4)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_download_has_the_mode_of_any_other_file(fetch, write):
    assert fetch().stat().st_mode == write("other", "").stat().st_mode
