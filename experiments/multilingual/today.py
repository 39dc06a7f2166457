"""The rows of the second stage of training: today's MT, with a sample of the first stage's rows."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import regex
from msgspec.structs import replace

from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import split_unicode
from cemt.data.config import DataConfig
from cemt.data.mqm import BIO_MQM, MQM_NEWS21, MQM_TED, penalty
from cemt.datasets.sentence_pairs import sentence_starts
from experiments.multilingual import apps, data
from experiments.multilingual.planting import Edit, Pair, Planter, edited

_SETS = {"bio": (BIO_MQM, "bio-mqm"), "news": (MQM_NEWS21, "mqm-news21"), "ted": (MQM_TED, "mqm-ted")}
_DEV_SHARE = 0.06  # of the documents of bio-mqm and of the news
_STRINGS = {"train": (150, 250), "dev": apps.MEASURED}  # for each language: pairs of siblings, and other strings
_REPLAYED = 0.3  # of the first stage's rows; of its strings, all
_PLANTED = 0.3  # of the faultless translations get a twin with a planted error
_NEGATING = {  # prefixes that reverse a word, and the words that take them
    "en": [("un", r"\w{4,}"), ("dis", r"\w{5,}"), ("i[nmrl]", r"\w{3,}(ble|ent|ant|al|ar|ate|ive|ect|ete)(ly)?")],
    "de": [("un", r"(?!ter)\w{5,}")],
    "ru": [("не", r"\w{5,}")],
    **{language: [("i[nm]", r"\w{3,}(ble|vel|bile|ente?|ante?)s?")] for language in ("es", "fr", "it", "pt")},
}


def rows(root: Path, split: str, share: float = 1.0) -> list[Segment]:
    """`dataset` names the rater, or the set where that is not known. `share` scales every set."""
    rng = random.Random(0)
    rated = [row for row in annotated(root, split) if data.draw(row) < share]
    strings = list(apps.rows(root, split, *(round(count * share) + 1 for count in _STRINGS[split])))
    earlier = [row for row in data.rows(root, split) if row.dataset != "mqm"]
    replayed = [*data.sample((row for row in earlier if row.dataset != "strings"), _REPLAYED * share)]
    replayed += data.sample((row for row in earlier if row.dataset == "strings"), share)
    sound = [row for row in (*rated, *strings) if _is_faultless(row)]
    found = [*rated, *strings, *replayed, *planted(sound, earlier, rng), *_untranslatable(sound, rng)]
    return [row for row in found if split != "train" or not _is_paragraph(row)]


def _is_paragraph(row: Segment) -> bool:
    """The networks judge pairs of sentences, and nothing says which of a paragraph's is to blame."""
    return all(len(sentence_starts(text or "")) > 1 for text in (row.source, row.hypotheses[0].text))


def annotated(root: Path, split: str) -> Iterator[Segment]:
    """Each rater's verdict on each distinct translation. Train takes all but a few documents, whatever their split."""
    for name, (data_set, folder) in _SETS.items():
        for pair in data_set.pairs:
            for _, segment in data_set.splits(DataConfig(pair=pair, root=str(root / folder))):
                held_out = name != "ted" and random.Random(segment.file).random() < _DEV_SHARE
                if held_out != (split == "dev"):
                    continue
                for (_, rater), h in {(h.text, h.meta["rater"]): h for h in segment.hypotheses}.items():
                    assert h.quality and h.errors is not None
                    quality = {"kept": h.quality["kept"], "mqm": min(penalty(h.errors), 25)}
                    yield Segment(
                        source=segment.source,
                        hypotheses=[Hypothesis(h.text, errors=h.errors, quality=quality)],
                        languages=segment.languages,
                        dataset=f"{name} {pair} {rater}",
                    )


def _is_faultless(row: Segment) -> bool:
    (hypothesis,) = row.hypotheses
    return hypothesis.errors == [] or (row.dataset == "apps" and (hypothesis.quality or {})["kept"] == 1)


def _pair(row: Segment) -> Pair:
    assert row.languages
    return Pair(split_unicode(row.source or ""), split_unicode(row.hypotheses[0].text), row.languages)


def planted(sound: Sequence[Segment], others: Iterable[Segment], rng: random.Random) -> Iterator[Segment]:
    """Twins of sound rows: with an error of the first stage's kinds, or with a word reversed by its prefix."""
    pairs = [(row, pair) for row in sound if min(len((pair := _pair(row)).source), len(pair.target)) > 3]
    planter = Planter(pair for _, pair in pairs)
    reversals = _reversals(_pair(row) for row in (*sound, *others) if row.languages)
    for row, pair in pairs:
        if rng.random() < (_PLANTED / 3 if row.dataset == "apps" else _PLANTED):
            yield from _spaced_as(row, data.twins(pair, planter, rng, True))
        in_source = rng.random() < 0.5
        _, words, (_, language) = pair.reversed() if in_source else pair
        edits = [Edit(n, n + 1, [reversals[language][w]]) for n, w in enumerate(words) if w in reversals[language]]
        if edits and rng.random() < _PLANTED and (twin := edited(pair, rng.choice(edits), in_source)):
            yield from _spaced_as(row, data.twin_rows(pair, replace(twin, meta="reversal")))


def _spaced_as(row: Segment, twins: Iterable[Segment]) -> Iterator[Segment]:
    """A side whose words are the row's gets its text too, and so need not be encoded again."""
    source, target, _ = _pair(row)
    for twin in twins:
        (hypothesis,) = twin.hypotheses
        hypothesis = replace(hypothesis, text=row.hypotheses[0].text) if hypothesis.words == target else hypothesis
        yield replace(twin, source=row.source if twin.source_words == source else twin.source, hypotheses=[hypothesis])


def _reversals(pairs: Iterable[Pair]) -> dict[str, dict[str, str]]:
    """For each language, the words that occur both with a negating prefix and without, each with the other."""
    vocabularies, found = defaultdict(set), defaultdict(dict)  # type: ignore[var-annotated]
    for pair in pairs:
        vocabularies[pair.languages[0]].update(pair.source)
        vocabularies[pair.languages[1]].update(pair.target)
    for language, patterns in _NEGATING.items():
        for word in sorted(vocabularies[language]):
            for prefix, stem in patterns:
                if (match := regex.fullmatch(f"{prefix}(?<stem>{stem})", word)) and match["stem"] in vocabularies[
                    language
                ]:
                    found[language] |= {word: match["stem"], match["stem"]: word}
    return found


def _untranslatable(sound: Sequence[Segment], rng: random.Random) -> Iterator[Segment]:
    """Numbers, codes and placeholders are rightly copied, and wrong if they change. A copied sentence is wrong too."""

    def code() -> str:
        number, letters = rng.randrange(10 ** rng.randint(1, 6)), "".join(rng.choices("ABCDEFGHKMPRSTUVX", k=3))
        forms = (
            f"{number}",
            f"{number} %",
            f"#{number}",
            f"{letters}-{number}",
            letters,
            f"{number % 24}:{number % 60:02}",
        )
        return rng.choice(
            [*forms, *data.PLACEHOLDERS, f"v{number % 9}.{number % 13}", f"www.{letters.lower()}.org", "…"]
        )

    for _ in range(len(sound) // 40):
        text, other = (
            rng.choice([" ", " / ", " – ", ": "]).join(code() for _ in range(rng.choice([1, 1, 2]))) for _ in "ab"
        )
        yield apps.row({"en": text, "und": text}, ("en", "und"))
        if text != other and rng.random() < 0.5:
            yield apps.row({"en": text, "und": text}, ("en", "und"), {"en": other, "und": other})
    yield from data.copies((row for row in sound if len(_pair(row).source) > 3), rng)
