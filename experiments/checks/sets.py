"""Human translations, each set in two halves: the rules are developed on "dev" and reported on "test"."""

import gettext
import gzip
import random
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from cemt.corpus.records import Hypothesis, Segment
from cemt.data.config import DataConfig
from cemt.data.mqm import BIO_MQM
from cemt.data.wmt import WMT23, WMT24_ESA
from experiments.android import strings
from experiments.data import PAIRS

_PER_LANGUAGE = 400  # software strings in each set, so that no language outweighs the others
_DEV_APPS = ("contacts", "files")


def human_translations(data: Path, locales: Path, half: str) -> dict[str, list[Segment]]:
    """Each set by name. Text is divided by its source, and software by its catalogue."""
    sets = {f"post-edits {pair}": _post_edits(data, pair) for pair in PAIRS}
    sets |= {"WMT22 zh-en": _wmt22(data), "TED en-de": _ted(data, "en", "de"), "TED zh-en": _ted(data, "zh", "en")}
    sets |= {"Tatoeba en-zh": _tatoeba(data), "Tatoeba zh-en": map(_reversed, _tatoeba(data))}
    halves = {
        name: [replace(s, key=None) for s in segments if _half(s.key or "") == half] for name, segments in sets.items()
    }
    return halves | {"software": list(catalogues(locales, half))}


def recent_sets(data: Path, half: str) -> dict[str, list[Segment]]:
    """The apps' strings, the references of WMT23 and WMT24, and the translations in which raters found no error."""
    sets: dict[str, list[Segment]] = defaultdict(list)
    for row in strings(data):
        if (row.pop("app") in _DEV_APPS) == (half == "dev"):
            english, _ = row.pop("en"), row.pop("key")
            sets["Android"] += [_plain(english, text, ("en", tag)) for tag, text in row.items() if text]
    for name, public, folder in (
        ("WMT23", WMT23, "wmt23"),
        ("WMT24", WMT24_ESA, "wmt24-esa"),
        ("Bio-MQM", BIO_MQM, "bio-mqm"),
    ):
        for pair in public.pairs:
            for split, segment in public.splits(DataConfig(root=str(data / folder), pair=pair)):
                if (split == "test") == (half == "test"):
                    source, languages = segment.source, segment.languages
                    faultless = [h.text for h in segment.hypotheses if h.errors == []]
                    sets[f"{name} faultless"] += [_plain(source, text, languages) for text in faultless[:1]]
                    sets[f"{name} references"] += [_plain(source, text, languages) for text in segment.references[:1]]
    return {name: segments for name, segments in sets.items() if segments}


def _plain(source: str | None, text: str, languages: tuple[str, str] | None) -> Segment:
    return Segment(source=source, hypotheses=[Hypothesis(text)], languages=languages)


def _half(key: str) -> str:
    return ("dev", "test")[zlib.crc32(key.encode()) % 2]


def _segment(source: str, text: str, languages: tuple[str, str]) -> Segment:
    return Segment(source=source, hypotheses=[Hypothesis(text)], languages=languages, key=source)


def _reversed(segment: Segment) -> Segment:
    assert segment.languages and segment.source is not None
    turned = _segment(segment.hypotheses[0].text, segment.source, (segment.languages[1], segment.languages[0]))
    turned.key = segment.key
    return turned


def _post_edits(data: Path, pair: str) -> Iterator[Segment]:
    for path in sorted((data / "mlqe-pe/data/post-editing").glob(f"*/{pair}-*.tar.gz")):
        with tarfile.open(path) as archive:
            files = {Path(each.name).suffix: file.read() for each in archive if (file := archive.extractfile(each))}
        sources, edits = (files[suffix].decode().removesuffix("\n").split("\n") for suffix in (".src", ".pe"))
        yield from (_segment(*texts, (pair[:2], pair[3:])) for texts in zip(sources, edits, strict=True))


def _wmt22(data: Path) -> Iterator[Segment]:
    def lines(name: str) -> list[str]:
        return (data / f"wmt22-zh-en/generaltest2022.zh-en.{name}").read_text("utf-8").removesuffix("\n").split("\n")

    for reference in ("ref.A.en", "ref.B.en"):
        yield from (_segment(*texts, ("zh", "en")) for texts in zip(lines("src.zh"), lines(reference), strict=True))


def _ted(data: Path, source: str, target: str) -> Iterator[Segment]:
    table = re.sub("</?v>", "", (data / f"mqm-ted/mqm_ted_{source}{target}.tsv").read_text("utf-8"))
    rows = (line.split("\t") for line in table.split("\n") if line.startswith("ref"))
    for texts in {(row[0], row[3]): (row[5], row[6]) for row in rows}.values():  # the table has a row for each error
        yield _segment(*texts, (source, target))


def _tatoeba(data: Path) -> Iterator[Segment]:
    with gzip.open(data / "tatoeba-zh-en/cmn.tsv.gz", "rt", encoding="utf-8-sig") as file:
        yield from (_segment(row[0], row[1], ("en", "zh")) for line in file if len(row := line.split("\t")) > 1)


def catalogues(folder: Path, half: str | None = None) -> Iterator[Segment]:
    """The messages of the compiled gettext catalogues below a folder, but for lists of names, credits and plurals."""
    by_language = defaultdict(list)
    for path in sorted(folder.glob("**/LC_MESSAGES/*.mo")):
        language = path.parts[-3].replace("_", "-")
        program = re.match(r"pg|[a-z]+", path.stem.lower())  # gtk20 and gtk30 share their strings
        if not program or program[0] == "iso" or "@" in language or language.partition("-")[0] == "en":
            continue
        if half in (None, _half(program[0])):
            by_language[language].append(path)
    for language, paths in by_language.items():
        messages = sorted({message for path in paths for message in _messages(path)})
        for source, text in random.Random(language).sample(messages, min(len(messages), _PER_LANGUAGE)):
            yield _segment(source, text, ("en", language))


def _messages(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with path.open("rb") as file:
            catalogue = gettext.GNUTranslations(file)._catalog  # type: ignore[attr-defined]
    except (ValueError, IndexError):  # a header that gettext cannot read
        return
    for key, text in catalogue.items():
        if isinstance(key, str) and key and not re.search("translator.credits", key):
            yield key.rpartition("\x04")[2], text
