"""The ready-made model, from text to results, against the same networks over the encoder in single precision."""

from collections.abc import Iterator

import cemt
from cemt.formats.writing import json_lines
from experiments.bench.measuring import Figure, Setup, speed_up, timed
from experiments.bench.process import run_cemt

_MOST_BYTES = 1.5e9


def run(setup: Setup) -> Iterator[Figure]:
    warm_up, segments = setup.neural_split("dev")[:16], setup.neural_split("test")[: setup.count(1000)]
    with (setup.work / "test.jsonl").open("wb") as file:
        file.writelines(json_lines(segments))

    def seconds(runtime: str) -> float:
        model = cemt.load("multilingual", device="cpu")
        model.resources.settings["encoder_runtime"] = runtime
        list(model.score(warm_up))
        return timed(lambda: list(model.score(segments)))[1]

    ours = seconds("int8")
    yield speed_up(f"multilingual on {len(segments):,} segments, against float32", ours, seconds("float32"), 2.5)
    peak = run_cemt("score", "multilingual", setup.work / "test.jsonl", "--device", "cpu").peak_resident
    yield Figure("memory of cemt score multilingual", f"{peak / 1e9:.2f} GB", "1.5 GB", peak <= _MOST_BYTES)
