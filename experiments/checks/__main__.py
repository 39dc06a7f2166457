"""python -m experiments.checks DATA [--half dev] [--no-languages] [--most N]"""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from cemt.checks import Checker
from cemt.corpus.records import Hypothesis, Segment
from experiments.checks.faults import FAULTS
from experiments.checks.sets import human_translations, recent_sets

_PLANTED = 25  # of each fault in each set


def main() -> None:
    parser = argparse.ArgumentParser(description="False alarms and catches of each check.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--locales", type=Path, default=Path("/usr/share/locale"), help="compiled gettext catalogues")
    parser.add_argument("--half", choices=("dev", "test"), default="test")
    parser.add_argument("--no-languages", action="store_true", help="as if the files stated none")
    parser.add_argument(
        "--most", type=int, help="segments of each set, and ten times as many of Android (default: all)"
    )
    args = parser.parse_args()
    sets = recent_sets(args.data, args.half) | human_translations(args.data, args.locales, args.half)
    checker = Checker()

    def flags(segment: Segment, checker: Checker = checker) -> set[str]:
        return {found.flag for found in checker(replace(segment, languages=None) if args.no_languages else segment)}

    alarms: dict[str, Counter[str]] = defaultdict(Counter)  # by check and set
    sizes = {name: len(s[: args.most and args.most * (10 if name == "Android" else 1)]) for name, s in sets.items()}
    print(
        "| set | segments | flagged | and equal to the source | by check, % | µs a segment |\n|---|--:|--:|--:|---|--:|"
    )
    for name, segments in sets.items():
        random.Random(0).shuffle(segments)
        start, of_job = time.process_time(), checker.for_job(segments)
        sample = sorted(segments[: sizes[name]], key=lambda segment: segment.languages or ())
        found = [flags(segment, of_job) for segment in sample]
        micros = 1e6 * (time.process_time() - start) / len(found)
        counts = Counter(flag for each in found for flag in each).most_common()
        for flag, count in counts:
            alarms[flag][name] = count
        shares = ", ".join(f"{flag} {100 * count / len(found):.2f}" for flag, count in counts)
        flagged = sum(map(bool, found)) / len(found)
        same = sum(s.source == s.hypotheses[0].text for s, each in zip(sample, found, strict=True) if each)
        print(f"| {name} | {len(found):,} | {flagged:.2%} | {same / len(found):.2%} | {shares} | {micros:.0f} |")

    print(f"\n| check | false alarms in {sum(sizes.values()):,} | in its worst set |\n|---|--:|---|")
    for flag, by_name in alarms.items():
        share, worst = max((count / sizes[name], name) for name, count in by_name.items())
        print(f"| {flag} | {by_name.total()} | {share:.2%}, {worst} |")

    tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for name, segments in sets.items():
        for fault, check, segment in _planted(segments):
            caught = flags(segment)
            kind = name.split()[0]
            tallies[fault, check].update(["planted", kind, *["own"] * (check in caught)])
            tallies[fault, check].update(["any", f"{kind} caught"] if caught else [])
    print("\n| fault | planted | check | caught by it | by any | by set |\n|---|--:|---|--:|--:|---|")
    kinds = dict.fromkeys(name.split()[0] for name in sets)
    for (fault, check), n in tallies.items():
        by_set = ", ".join(f"{kind} {n[f'{kind} caught'] / n[kind]:.0%}" for kind in kinds if n[kind])
        own, by_any = (f"{n[key] / n['planted']:.1%}" for key in ("own", "any"))
        print(f"| {fault} | {n['planted']:,} | {check} | {own} | {by_any} | {by_set} |")


def _planted(segments: list[Segment]) -> Iterator[tuple[str, str, Segment]]:
    rng = random.Random(0)
    for name, (check, fault) in FAULTS.items():
        texts = ((segment, fault(segment.source or "", segment.hypotheses[0].text, rng)) for segment in segments)
        applicable = ((segment, text) for segment, text in texts if text is not None)
        for _, (segment, text) in zip(range(_PLANTED), applicable, strict=False):
            yield name, check, replace(segment, hypotheses=[Hypothesis(text)])
    for segment, neighbour in pairwise(segments[: _PLANTED + 1]):
        if segment.languages == neighbour.languages:
            yield "another segment's translation", "none", replace(segment, hypotheses=neighbour.hypotheses)
    yield from (("another language", "language", segment) for segment in _mislabelled(segments, rng))


def _mislabelled(segments: list[Segment], rng: random.Random) -> Iterator[Segment]:
    """Translations into one widely used language, where another was asked for."""
    languages = ["de", "en", "es", "fr", "it", "ja", "nl", "pl", "pt", "ru", "zh"]
    stated = [(segment, segment.languages) for segment in segments if segment.languages]
    for segment, pair in [each for each in stated if each[1][1] in languages][:_PLANTED]:
        yield replace(segment, languages=(pair[0], rng.choice([each for each in languages if each not in pair])))


if __name__ == "__main__":
    main()
