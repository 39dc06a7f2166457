"""The rows that the multilingual model learns from. Each has `quality.kept`: 1 if it keeps the meaning, else 0."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import permutations
from pathlib import Path
from typing import Literal

import regex
from msgspec.structs import replace

from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import split_unicode
from cemt.data.config import DataConfig
from cemt.data.mlqe_pe import CRITICAL_ERRORS, MLQE_PE
from cemt.data.mqm import MQM_TED
from cemt.data.public import PublicSet
from experiments.multilingual.planting import Pair, Planter, sound

PLANTED = {  # how often each kind is drawn, among those that a pair has a place for
    **{"number": 5, "name": 2, "lost_negation": 20, "added_negation": 1.5, "contrast": 4, "wrong_word": 4},
    **{"wrong_phrase": 1, "exchange": 2, "omission": 2.5, "addition": 1.5, "placeholder": 10, "unrelated": 0.8},
    **{"repetition": 0.5, "untranslated": 0.6, "fragment": 0.3},
}
SHARES = {"planted": 0.2, "critical": 0.15, "mqm": 0.5, "copies": 0.2}  # that are learned from; of the others, all
PLACEHOLDERS = ("{0}", "{1}", "{name}", "{count}", "%s", "%d", "%1$s")
_COPIED = 0.03  # of the rated rows
_LANGUAGE_PAIRS = 24  # drawn for each paragraph of strings.txt


def rows(root: Path | None, split: str, seed: int = 0) -> list[Segment]:
    """The split's rated translations, then sound ones, each followed by its twin with a planted error."""
    rng = random.Random(seed)
    rated = [*assessed(root, split), *_critical(root, split), *_annotated(root, split)]
    pairs = list(_varied([pair for segment in rated if (pair := _sound_pair(segment, rng))], rng))
    strings, rivals = _strings(split, rng)
    planter = Planter([*pairs, *strings], seed)
    flawed = [row for pair in pairs for row in twins(pair, planter, rng, _is_post_edited(pair))]
    flawed += [row for pair in strings for row in twins(pair, planter, rng, True)]
    found = [
        *(replace(row, references=[], reference_words=None) for row in rated),
        *flawed,
        *rivals,
        *copies(rated, rng),
    ]
    for number, row in enumerate(found):
        row.id = number
        row.hypotheses = [replace(row.hypotheses[0], pieces=None, logprobs=None)]
    return found


def draw(row: Segment) -> float:
    """A random number below 1 that the text fixes, so that a smaller sample lies within a larger one."""
    return random.Random(f"{row.source}\n{row.hypotheses[0].text}").random()


def sample(rows: Iterable[Segment], share: float) -> Iterator[Segment]:
    """This share of what `SHARES` takes of each set. Twins stay together."""
    taken = True
    for row in rows:
        if not row.meta:
            taken = draw(row) < share * SHARES.get(row.dataset or "", 1)
        if taken:
            yield row


def is_rated(row: Segment) -> bool:
    return row.dataset not in ("planted", "strings", "copies", "apps")


def read(data_set: PublicSet, root: Path | None, split: str, pairs: Iterable[str] = ()) -> Iterator[Segment]:
    """A split of one of the data sets in `cemt.data`: for these pairs, or for all."""
    folder = str(root / ("mqm-ted" if data_set is MQM_TED else "mlqe-pe")) if root else None
    for pair in pairs or data_set.pairs:
        yield from (segment for found, segment in data_set.splits(DataConfig(pair=pair, root=folder)) if found == split)


def _labelled(segment: Segment, dataset: str, kept: bool) -> Segment:
    return replace(segment, dataset=dataset, hypotheses=[replace(segment.hypotheses[0], quality={"kept": float(kept)})])


def assessed(root: Path | None, split: str) -> Iterator[Segment]:
    """MLQE-PE's seven pairs, each as a data set of its name."""
    return (replace(row, dataset=pair) for pair in MLQE_PE.pairs for row in read(MLQE_PE, root, split, [pair]))


def _critical(root: Path | None, split: str) -> Iterator[Segment]:
    """Only rows that the raters passed to a one, or that most of them failed."""
    for segment in read(CRITICAL_ERRORS, root, split):
        quality = segment.hypotheses[0].quality or {}
        if not quality["kept"] or not quality["objections"]:
            yield replace(segment, dataset="critical")


def _annotated(root: Path | None, split: str) -> Iterator[Segment]:
    for segment in read(MQM_TED, root, split):
        for hypothesis in {hypothesis.text: hypothesis for hypothesis in segment.hypotheses}.values():
            yield replace(segment, hypotheses=[hypothesis], dataset="mqm")


def _sound_pair(segment: Segment, rng: random.Random) -> Pair | None:
    """A post-edit, unless it changed too little to mend a poor translation; or some of the faultless translations."""
    (hypothesis,), source = segment.hypotheses, _source_words(segment)
    assert hypothesis.quality and hypothesis.words is not None and segment.languages
    if segment.reference_words:
        mended = hypothesis.quality["da_raw"] + 100 * hypothesis.quality["hter"] >= 75
        return Pair(source, segment.reference_words[0], segment.languages) if mended else None
    faultless = not hypothesis.quality.get("mqm") and hypothesis.quality["kept"]
    return Pair(source, hypothesis.words, segment.languages) if faultless and rng.random() < 0.5 else None


def _source_words(segment: Segment) -> list[str]:
    return segment.source_words or split_unicode(segment.source or "")


def _varied(pairs: list[Pair], rng: random.Random) -> Iterator[Pair]:
    """Some pairs are reversed, so that every language is also a target; some are joined, or given a placeholder."""
    earlier = defaultdict(list)
    for pair in filter(_translated, pairs):
        earlier[pair.languages].append(pair)
        draw = rng.random()
        if draw < 0.06:
            parts = [pair, *rng.choices(earlier[pair.languages], k=rng.randint(1, 2))]
            pair = Pair([w for p in parts for w in p.source], [w for p in parts for w in p.target], pair.languages)
        elif draw < 0.14 and (shared := [w for w in pair.source if w[0].isalnum() and len(w) > 3 and w in pair.target]):
            word, placeholder = rng.choice(shared), rng.choice(PLACEHOLDERS)
            source, target = ([placeholder if w == word else w for w in side] for side in pair[:2])
            pair = Pair(source, target, pair.languages)
        yield pair.reversed() if rng.random() < (0.5 if pair.languages[1] == "en" else 0.3) else pair


def _translated(pair: Pair) -> bool:
    """Some post-edits are empty, or leave the source as it was."""
    words = {word for word in pair.target if word.isalpha()}
    return len(words - set(pair.source)) > len(words) / 4


def _is_post_edited(pair: Pair) -> bool:
    """Other languages have only raw MT, whose tags would teach that all its words are right."""
    return any(set(pair.languages) == set(name.split("-")) for name in MLQE_PE.pairs)


def _untagged(row: Segment) -> Segment:
    return replace(row, hypotheses=[replace(row.hypotheses[0], tags=None, source_tags=None)])


def twins(pair: Pair, planter: Planter, rng: random.Random, tagged: bool) -> Iterator[Segment]:
    """The sound twin has no tags. The flawed one says as much, and more would outweigh the tags of real edits."""
    yield _labelled(_untagged(sound(pair)), "planted", True)
    for kind in sorted(PLANTED, key=lambda kind: rng.expovariate(PLANTED[kind])):
        in_source = rng.random() < (0.7 if kind == "contrast" else 0.25)
        if twin := planter.plant(pair, kind, in_source):
            yield _labelled(replace(twin if tagged else _untagged(twin), meta=kind), "planted", False)
            return


def twin_rows(pair: Pair, flawed: Segment) -> tuple[Segment, Segment]:
    return _labelled(_untagged(sound(pair)), "planted", True), _labelled(flawed, "planted", False)


def copies(rated: Iterable[Segment], rng: random.Random) -> Iterator[Segment]:
    """Some sources in place of their translation, which an encoder takes for the best match of all."""
    for segment in rated:
        if segment.source and rng.random() < _COPIED:
            words = _source_words(segment)
            copy = Hypothesis(segment.source, words=words, tags=["BAD"] * len(words), quality={"kept": 0.0})
            yield Segment(source=segment.source, hypotheses=[copy], languages=segment.languages, dataset="copies")


def _strings(split: str, rng: random.Random) -> tuple[list[Pair], list[Segment]]:
    """Sound pairs of short strings; and rows of each with its own translation, then with that of a rival."""
    head, *paragraphs = Path(__file__).with_name("strings.txt").read_text("utf-8").strip().split("\n\n")
    languages = head.splitlines()[1].split("|")
    pairs, rivals = [], []
    for number, paragraph in enumerate(paragraphs):
        if ("dev" if number % 6 == 1 else "train") != split:
            continue
        lines = [dict(zip(languages, map(_words, line.split("|")), strict=True)) for line in paragraph.splitlines()]
        others = rng.sample(list(permutations(languages, 2)), _LANGUAGE_PAIRS - len(languages) + 1)
        for source, target in [*(("en", language) for language in languages[1:]), *others]:
            for line in lines:
                pair = Pair(line[source], line[target], (source, target))
                rival = rng.choice([other for other in lines if other is not line])
                wrong = sound(pair._replace(target=rival[target]))
                wrong.hypotheses[0].tags = differences(rival[target], line[target])
                wrong.hypotheses[0].source_tags = differences(line[source], rival[source])
                rivals += [_labelled(sound(pair), "strings", True), _labelled(wrong, "strings", False)]
                rivals[-1].meta = "rival"
                pairs += [pair] * (rng.random() < 0.5)
    return pairs, rivals


def _words(text: str) -> list[str]:
    parts = regex.split(r"(\{\w+\}|%[sd])", text)
    return [word for n, part in enumerate(parts) for word in ([part] if n % 2 else split_unicode(part))]


def differences(words: list[str], other: list[str]) -> list[Literal["OK", "BAD"]]:
    blocks = SequenceMatcher(None, words, other).get_matching_blocks()
    return ["OK" if any(b.a <= n < b.a + b.size for b in blocks) else "BAD" for n in range(len(words))]
