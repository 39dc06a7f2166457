"""Decode the bundled sample again, from the sources and references in its own files.

python experiments/make_sample.py [FOLDER]
"""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cemt.cli.main import main as cemt
from cemt.corpus.records import Segment
from cemt.data.splits import SAMPLE
from cemt.formats.reading import read
from cemt.formats.writing import write_records

MODEL = "google-t5/t5-small"
OPTIONS = ["--prompt", "translate English to German: {source}", "--nbest", "16", "--batch-size", "96"]
DECIMALS = 3


def rounded(segment: Segment) -> Segment:
    """With shorter log-probabilities, which still add up to the score."""
    for hypothesis in segment.hypotheses:
        hypothesis.logprobs = [round(value, DECIMALS) + 0.0 for value in hypothesis.logprobs or ()]  # no -0.0
        hypothesis.score = round(sum(hypothesis.logprobs), DECIMALS)
    segment.hypotheses.sort(key=lambda hypothesis: -(hypothesis.score or 0))
    return segment


def write(segments: Iterable[Segment], path: Path) -> None:
    write_records(map(rounded, segments), path)


def decode(old: Path, new: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        decoded = Path(folder) / "decoded.jsonl"
        if status := cemt(["translate", MODEL, str(old), *OPTIONS, "-o", str(decoded)]):
            raise SystemExit(status)
        write(read(decoded), new)


def main() -> None:
    parser = argparse.ArgumentParser(description="Decode the bundled sample again.")
    parser.add_argument("folder", nargs="?", type=Path, default=SAMPLE, help="where to write (default: in place)")
    folder = parser.parse_args().folder
    for split in ("train", "dev", "test"):
        decode(SAMPLE / f"{split}.jsonl.gz", folder / f"{split}.jsonl.gz")


if __name__ == "__main__":
    main()
