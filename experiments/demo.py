"""Score a few of the sample's test translations with a trained model, as `make demo` does."""

import sys
from itertools import islice

import cemt
from cemt.formats.data import SAMPLE


def main(model: str) -> None:
    segments = list(islice(cemt.read(SAMPLE / "test.jsonl.gz"), 5))
    print("\nP(correct) of five test translations, and of each word that is more likely wrong than right:\n")
    for segment, result in zip(segments, cemt.load(model).score(segments, top=1), strict=True):
        (best,) = result.hypotheses
        doubtful = ", ".join(f"{word.text} {word.confidence:.2f}" for word in best.words if word.confidence < 0.5)
        print(f"      {segment.source}\n{best.confidence:.2f}  {best.text}\n      doubtful: {doubtful or 'none'}\n")


if __name__ == "__main__":
    main(sys.argv[1])
