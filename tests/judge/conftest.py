import json
import math
import random
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import cemt
from cemt.judge import server as judge_server


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer, headers = self.server.respond(self.path, self.headers, body)
        payload = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


class MockServer(ThreadingHTTPServer):
    """A chat-completions server on the loopback. `answer(question, attempt)` gives a list of errors, the text of a
    reply, or a whole response as (status, body, headers)."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--judge", "mock", "--judge-url", self.url]
        self.answer = lambda question, attempt: []
        self.bodies, self.keys, self.times = [], [], []
        self.attempts, self.paid = Counter(), Counter()  # by translation; paid are those answered with 200
        self.asked, self.closing, self._lock = threading.Event(), threading.Event(), threading.Lock()

    @staticmethod
    def completion(content, finish_reason="stop", **message):
        choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return {"object": "chat.completion", "choices": [choice | {"finish_reason": finish_reason}], "usage": usage}

    @staticmethod
    def error(text, severity="major", side="translation", reason="It says something else."):
        return {"text": text, "side": side, "severity": severity, "category": "mistranslation", "reason": reason}

    @property
    def questions(self):
        return [json.loads(body["messages"][-1]["content"]) for body in self.bodies]

    def respond(self, path, headers, body):
        assert path == "/v1/chat/completions"
        question = json.loads(body["messages"][-1]["content"])
        with self._lock:
            self.bodies.append(body)
            self.keys.append(headers["Authorization"])
            self.times.append(time.monotonic())
            self.attempts[question["translation"]] += 1
            attempt = self.attempts[question["translation"]]
        self.asked.set()
        answer = self.answer(question | {"body": body}, attempt)
        if not isinstance(answer, tuple):
            answer = 200, self.completion(answer if isinstance(answer, str) else json.dumps({"errors": answer})), {}
        with self._lock:
            self.paid[question["translation"]] += answer[0] == 200
        return answer

    def handle_error(self, *_):
        """A client that has timed out is gone."""


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("CEMT_CACHE", str(tmp_path / "cache"))
    for name in ("CEMT_JUDGE_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(judge_server, "FIRST_PAUSE", 0.001)
    with MockServer() as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.closing.set()
        mock.shutdown()


@pytest.fixture
def jsonl(write):
    return lambda records, name="job.jsonl": write(name, "".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture(scope="session")
def rated():
    """Records of a hidden quality, which `metric` sees, `cost` sees reversed on a wild scale, and `noise` does not."""

    def record(name, rng):
        quality, word = rng.gauss(0, 1), "".join(rng.choices("bdfgklmnprst", k=9))
        scores = {
            "metric": quality + rng.gauss(0, 1),
            "cost": math.exp(3 * rng.gauss(-quality, 1)),
            "noise": rng.random(),
        }
        kept = int(quality + rng.gauss(0, 0.4) > -0.4)
        hypothesis = {"text": f"Öffnen Sie die Datei {word}.", "features": scores, "quality": {"kept": kept}}
        return {"id": name, "source": f"Open the file {word}.", "languages": ["en", "de"], "hypotheses": [hypothesis]}

    def rated(name, count):
        rng = random.Random(name)
        return [record(f"{name}-{n}", rng) for n in range(count)]

    return rated


@pytest.fixture(scope="session")
def layer(rated, tmp_path_factory):
    """The run folder of preset=judges, from 500 labels, of which every fifth lacks `metric`."""
    folder, records = tmp_path_factory.mktemp("layer"), rated("train", 500)
    for record in records[::5]:
        del record["hypotheses"][0]["features"]["metric"]
    (folder / "marked.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    data = ["data=files", f"data.train={folder / 'marked.jsonl'}", "sentence=kept", "word=none"]
    cemt.train(["preset=judges", *data, "trainer.resamples=0"], folder / "run")
    return folder / "run"
