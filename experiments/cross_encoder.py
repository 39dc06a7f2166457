"""A tuned MiniLM on MLQE-PE: beside the frozen one, or telling a translation from another sentence's.

Run: python -m experiments.cross_encoder DATA {tuned,frozen,features,mismatch} [OVERRIDE ...]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import cemt
from cemt import Hypothesis, Segment
from experiments import data

PAIR = "ro-en"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TUNED = ["model=cross_encoder", f"model.encoder={MINILM}", "features=none", "trainer.epochs=3"]
SYSTEMS = {
    "tuned": TUNED,
    "frozen": ["model=bilingual", f"features.encoder={MINILM}", "features=none", "trainer.epochs=3"],
    "features": ["preset=encoder"],
}


def mismatched(segments: list[Segment]) -> list[Segment]:
    """Every second source gets the translation of the second after it. No text stands in both classes."""
    texts = [segment.hypotheses[0].text for segment in segments]
    hypotheses = (
        Hypothesis(texts[(n + n % 2 * 2) % len(texts)], quality={"kept": 1 - n % 2}) for n in range(len(texts))
    )
    return [Segment(source=s.source, hypotheses=[h]) for s, h in zip(segments, hypotheses, strict=True)]


def tell_mismatches(splits: dict[str, list[Segment]], overrides: list[str], run: Path) -> dict[str, float]:
    train, dev, test = (mismatched(splits[name][:size]) for name, size in (("train", 800), ("dev", 200), ("test", 400)))
    model = cemt.train([*TUNED, "sentence=kept", "word=none", *overrides], run, train=train, dev=dev, test=test)
    figures = {split: model.metrics["sentence"][split]["iroc"] for split in ("dev", "test")}
    return figures | {"test, loaded": cemt.load(run).evaluate(test, resamples=0)["sentence"]["iroc"]}


def estimate_quality(splits: dict[str, list[Segment]], overrides: list[str], run: Path) -> dict[str, float]:
    labels = ["sentence=given", "sentence.name=hter", "word=given"]
    metrics = cemt.train([*labels, *overrides], run, **splits).metrics
    figures = ("sentence", "pearson"), ("word", "mcc"), ("word", "nce")
    return {f"{s} {level} {name}": metrics[level][s][name] for s in ("dev", "test") for level, name in figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mlqe-pe")
    parser.add_argument("system", choices=[*SYSTEMS, "mismatch"])
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--train", type=int, help="use only so many training rows")
    parser.add_argument("--dev", type=int, help="and so many of dev")
    args = parser.parse_args()
    splits = data.splits(data.mlqe_pe(args.data, PAIR))
    splits |= {"train": splits["train"][: args.train], "dev": splits["dev"][: args.dev]}
    overrides = [*SYSTEMS.get(args.system, ()), "detector=none", *args.overrides]
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        figures = (tell_mismatches if args.system == "mismatch" else estimate_quality)(splits, overrides, run)
        figures["model, MB"] = sum(path.stat().st_size for path in (run / "model").iterdir()) / 1e6
    print(json.dumps(figures | {"CPU minutes": time.process_time() / 60}, indent=1))


if __name__ == "__main__":
    main()
