"""The whole path of a judge against a real server: a dry run, `cemt judge`, the cache, and triage.

Start a server, such as `llama-server -m MODEL.gguf --port 8080` or `transformers serve --port 8080`.
Run: python -m experiments.judge_server NAME http://127.0.0.1:8080/v1
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import cemt
from cemt.cli.main import main as cemt_main

JOB = """source,translation,languages
Take one tablet every other day.,Nehmen Sie jeden Tag eine Tablette ein.,en-de
Keep the door closed.,Halten Sie die Tür geschlossen.,en-de
You may cancel at any time.,Sie müssen jederzeit kündigen.,en-de
The order has 3 items.,Die Bestellung hat 4 Artikel.,en-de
"""
_QUICK_MODEL = ["features=text", "word=none", "detector=none", "trainer.epochs=1", "trainer.resamples=0"]


def run(*arguments: str | Path) -> None:
    print(f"\n$ cemt {' '.join(Path(each).name if isinstance(each, Path) else each for each in arguments)}", flush=True)
    cemt_main([str(each) for each in arguments])


def main(name: str, url: str) -> None:
    judge = ["--judge", name, "--judge-url", url, "--judge-concurrency", "1", "--judge-timeout", "600"]
    judge += ["--judge-parameters", '{"max_tokens": 200}']
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["CEMT_CACHE"] = str(folder / "cache")
        job, judged, verdicts = folder / "job.csv", folder / "judged.jsonl", folder / "verdicts.jsonl"
        job.write_text(JOB, encoding="utf-8")
        cemt.train(_QUICK_MODEL, folder / "run")
        run("judge", job, *judge, "--dry-run")
        run("judge", job, *judge, "-o", judged)
        run("triage", folder / "run", job, "--confidence", "0", *judge, "-o", verdicts)
        for verdict in map(json.loads, verdicts.read_bytes().splitlines()):
            print(verdict["verdict"], verdict["flags"], verdict["text"], verdict.get("judge", "not asked"))
            if verdict["verdict"] == "accept" and verdict["judge"].get("score") is None:
                sys.exit("a segment was accepted without the judge's verdict")


if __name__ == "__main__":
    main(*sys.argv[1:])
