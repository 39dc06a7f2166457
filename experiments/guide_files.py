"""The files of docs/guide.md: small model-written jobs, and the bundled sample as a localisation team would have it.

Run: python -m experiments.guide_files FOLDER
"""

import csv
import sys
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from xml.sax.saxutils import escape

import cemt
from cemt.data.splits import SAMPLE
from cemt.formats.documents.spreadsheet import write_table

_XLIFF = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
  <file original="{}" source-language="en" target-language="{}" datatype="plaintext">
    <body>{}
    </body>
  </file>
</xliff>
"""
_UNIT = """
      <trans-unit id="{}">
        <source>{}</source>
        <target>{}</target>
      </trans-unit>"""

# In each file the first two are sound. The others have a wrong number, another meaning or a lost tag.
JOB = {
    "manual": [
        (
            "Close the lid before you switch on the machine.",
            "Schließen Sie den Deckel, bevor Sie das Gerät einschalten.",
        ),
        ("Clean the filter once a month.", "Reinigen Sie den Filter einmal im Monat."),
        ("The tank holds 1.5 litres of water.", "Der Tank fasst 15 Liter Wasser."),
        ("Keep the cable away from hot surfaces.", "Halten Sie den Hund in der Nähe kalter Getränke."),
    ],
    "shop": [
        ("Your order was shipped yesterday.", "Ihre Bestellung wurde gestern versandt."),
        (
            'Click <g id="1">Save</g> to keep your changes.',
            'Klicken Sie auf <g id="1">Speichern</g>, um Ihre Änderungen zu behalten.',
        ),
        ('Read our <g id="1">terms of sale</g> first.', "Lesen Sie zuerst unsere Verkaufsbedingungen."),
        ("You can return the goods free of charge.", "Sie können die Götter ohne Anklage umdrehen."),
    ],
}


def write_xliff(path: Path, original: str, pairs: Iterable[tuple[str, str]], language: str = "de") -> None:
    """Each pair is a source and its target, as XML."""
    units = "".join(_UNIT.format(number, *pair) for number, pair in enumerate(pairs, 1))
    path.write_text(_XLIFF.format(original, language, units), encoding="utf-8")


def releases() -> list[dict[str, str]]:
    """The rows of guide_releases.tsv: two jobs in two languages, with what a reviewer should say of each segment."""
    with Path(__file__).with_name("guide_releases.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def main(folder: Path) -> None:
    for release, language in product(("march", "april"), ("de", "fr")):
        (folder / release).mkdir(parents=True, exist_ok=True)
        pairs = [(row["en"], row[language]) for row in releases() if row["release"] == release]
        write_xliff(folder / release / f"{language}.xlf", release, pairs, language)
    (folder / "job").mkdir(parents=True, exist_ok=True)
    for name, pairs in JOB.items():
        write_xliff(folder / "job" / f"{name}.xlf", name, pairs)
    train, dev, test = (list(cemt.read(SAMPLE / f"{split}.jsonl.gz")) for split in ("train", "dev", "test"))
    rows = [(s.source, s.hypotheses[0].text, s.references[0], "en-de") for s in train + dev]
    with (folder / "edits.csv").open("wb") as file:
        write_table([("source", "translation", "post-edit", "languages"), *rows], file)
    write_xliff(folder / "next.xlf", "next", [(escape(s.source or ""), escape(s.hypotheses[0].text)) for s in test])
    write_xliff(folder / "next-edited.xlf", "next", [(escape(s.source or ""), escape(s.references[0])) for s in test])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
