"""In random XLIFF and tables, all but cemt's own additions stays. PO and workbooks have files of their own."""

import csv
import io
import random
import re

import pytest

import cemt
from cemt.decisions.verdict_files import table_of
from cemt.formats.documents.notes import Note
from cemt.formats.documents.spreadsheet import table_bytes
from cemt.formats.documents.xliff import with_verdicts

ACCEPT, REVIEW = Note(True, 0.9), Note(False, 0.1, ["<你>"], ["tag"], findings=["It has ]]> & \x0b."])
TEXTS = ["a", " é ", "&#233;&amp;", "<![CDATA[<b>]]>", "<!-- c -->d", "<?pi x?>e", "\r\n\tf", "<ph id='1'/>g"]
SPACES = ["", " ", "\n  ", "\r\n\t", "<!-- between -->"]
NAMESPACES = 'xmlns:sdl="urn:sdl" xmlns:mq="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0" m:level="2"'
NOTES = r'\s*<notes>(<note category="cemt"[^>]*>[^<]*</note>)+</notes>|\s*<note \w+="cemt"[^>]*>[^<]*</note>'
STATES = r""" (state|subState|conf|mq:status|m:confirmed) ?= ?("[^"]*"|'[^']*')"""


def random_unit(rng, number, version):
    def text():
        return "".join(rng.choices(TEXTS, k=rng.randint(0, 3)))

    def maybe(*choices):
        return rng.choice(["", *choices])

    if version == "2.0":
        states = (' state="initial"', " state = 'final'")
        parts = [
            maybe("<notes><note>theirs</note></notes>"),
            maybe('<originalData><data id="d">x</data></originalData>'),
        ]
        parts += [
            f"<segment{maybe(*states)}><source>{text()}</source><target>{text()}</target></segment>"
            for _ in range(rng.randint(1, 3))
        ]
        return f"<unit id='{number}'>" + "".join(rng.choice(SPACES) + part for part in parts) + "</unit>"
    dialect = maybe(
        ' mq:status="MachineTranslated"', " m:confirmed='0'", ' m:confirmed="1" m:locked="true"', ' translate="no"'
    )
    marks = [f'<mrk mtype="seg" mid="{mid}">{text()}</mrk>' for mid in (1, 2)]
    trados = '<sdl:seg-defs><sdl:seg id="1" conf="Draft"/><sdl:seg id="2" locked="true" /></sdl:seg-defs>'
    plain = ["", "<target/>", f"<target{maybe(' state=' + repr('new'))} >{text()}</target>"]
    targets = rng.choice([*plain, f"<seg-source>{''.join(marks)}</seg-source><target>{''.join(marks)}</target>"])
    parts = [f"<source>{text()}</source>", targets, maybe("<note>theirs</note>"), maybe(trados)]
    return (
        f'<trans-unit id="{number}"{dialect}>' + "".join(rng.choice(SPACES) + part for part in parts) + "</trans-unit>"
    )


@pytest.mark.parametrize("version", ["1.2", "2.0"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_xliff_gains_only_notes_and_states(write, version, encoding):
    rng = random.Random(version + encoding)
    units = "".join(random_unit(rng, number, version) + rng.choice(SPACES) for number in range(300))
    xliff = f'<?xml version="1.0" encoding="{encoding}"?><xliff {NAMESPACES}><file>{units}</file></xliff>'
    original = xliff.encode(encoding)
    segments = list(cemt.read(write("a.xlf", original)))
    notes = [rng.choice([ACCEPT, REVIEW])._replace(segment=segment) for segment in segments]
    marked = with_verdicts(original, notes)
    assert re.sub(NOTES, "", marked.decode(encoding)) == xliff
    assert marked.decode(encoding).count('="cemt"') == len(segments)
    assert list(cemt.read(write("a.xlf", marked))) == segments
    assert with_verdicts(marked, [Note(None, None)] * len(segments)) == original
    confirmed = with_verdicts(original, notes, set_state=True).decode(encoding)
    assert "confirmed by cemt" in confirmed
    assert re.sub(f"{NOTES}|{STATES}", "", confirmed) == re.sub(STATES, "", xliff)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_table_of_verdicts_has_every_cell_of_its_input(write, tmp_path, suffix):
    rng, pieces = random.Random(0), ["a", " ", "é", '"', ",", ";", "\t", "\n", "=1", "-", "'", "007", "NA", "<b>"]
    rows = [
        [
            "x" + "".join(rng.choices(pieces, k=2)),
            *("".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in range(3)),
        ]
        for _ in range(500)
    ]
    csv.writer(text := io.StringIO()).writerows([["source", "translation", "Client", "Due"], *rows])
    notes = [REVIEW._replace(segment=segment) for segment in cemt.read(write("a.csv", text.getvalue()))]
    (tmp_path / f"b.{suffix}").write_bytes(table_bytes(table_of(notes), suffix))
    again = cemt.read(tmp_path / f"b.{suffix}")
    assert [[s.source, s.hypotheses[0].text, s.row.cells["Client"], s.row.cells["Due"]] for s in again] == rows
