"""The checks of a whole job, the list of findings to ignore, and the signature."""

import io
import sys

import pytest

import cemt
from cemt.checks import signature
from cemt.corpus.records import Plural


@pytest.fixture
def job(segment):
    def job(*rows, **options):
        segments = [segment(*row[:2], "en de", **(row[2] if len(row) > 2 else {})) for row in rows]
        return [" ".join(result.flags) for result in cemt.check(iter(segments), **options)]

    return job


def test_one_translation_for_opposite_sources(job):
    on, off = (("Enable backups", "Sicherungen aktivieren"), ("Disable backups", "Sicherungen aktivieren"))
    assert job(off, on) == ["same_translation", ""]
    assert job(("Show icons", "Symbole zeigen"), ("Hide icons", "Symbole zeigen")) == ["same_translation"] * 2
    assert job(("Choose contacts", "Kontakte wählen"), ("Select contacts", "Kontakte wählen")) == ["", ""]


def test_a_translation_pasted_into_another_row(job):
    text = "Ihre Bestellung wurde versandt."
    assert job(("Your order has been shipped.", text), ("Please check the battery.", text)) == ["same_translation"] * 2


def test_two_translations_for_one_source_in_one_context(job):
    save, keep = ("Save draft", "Entwurf speichern"), ("Save draft", "Entwurf sichern")
    assert job(keep, save, save) == ["inconsistent", "", ""]
    assert job((*save, {"key": "menu"}), (*keep, {"key": "button"})) == ["", ""]
    forms = [("%d days", text, {"key": "a", "plural": Plural(str(n))}) for n, text in enumerate(["%d Tag", "%d Tage"])]
    assert job(*forms) == ["", ""]
    sentences = ("It is late.", "Es ist spät."), ("It is late.", "Es ist schon spät.")
    assert job(*sentences) == ["", ""]
    assert job(*((*row, {"key": "late"}) for row in sentences)) == ["", "inconsistent"]


def test_a_word_left_as_it_was_where_the_job_translates_it(job, write):
    left, translated = ("Calendar", "Calendar"), ("Open the calendar", "Kalender öffnen")
    assert job(left) == [""]
    assert job(left, translated) == ["untranslated", ""]
    assert job(left, translated, glossary=write("names.csv", "source,status\nCalendar,keep\n")) == ["", ""]
    assert job(("Bluetooth", "Bluetooth"), ("Bluetooth devices", "Bluetoothgeräte")) == ["", ""]


def test_a_stream_says_what_it_cannot_check(cli, monkeypatch):
    rows = b"source,translation\nShow icons,Symbole zeigen\nHide icons,Symbole zeigen\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(rows))))
    ran = cli("check", "-", "--format", "csv")
    assert ran.status == 0 and "without same_translation, inconsistent, untranslated" in ran.err


def test_one_files_language_is_not_held_against_the_next(cli, write):
    source = "The shop is closed on public holidays."
    texts = "Das Geschäft ist an Feiertagen geschlossen.", "Le magasin est fermé les jours fériés."
    paths = [write(f"{n}.csv", "source,translation\n" + f"{source},{text}\n" * 5) for n, text in enumerate(texts)]
    assert cli("check", *paths).status == 0


def test_findings_to_ignore(job, write):
    rows = ("Settings", "Settings"), ("Take 5 mg.", "15 mg nehmen."), ("Take 6 mg.", "16 mg nehmen.")
    assert job(*rows) == ["copied", "number", "number"]
    table = write("ignore.csv", "Flag;Source;Text\ncopied;Settings;\nnumber;;15\nunit;Take 6 mg.;\n")
    assert job(*rows, ignore=table) == ["", "", "number"]
    usual = write("usual.csv", "False alarms\n\nFlags,Source (en),Target text\ncopied,Settings,Settings\n")
    assert job(*rows, ignore=usual) == ["", "number", "number"]
    with pytest.raises(cemt.InputError, match="line 2: name a text"):
        cemt.Checker(ignore=write("all.csv", "flag,source\nnumber,\n"))


def test_a_list_to_ignore_says_what_is_wrong_with_it(write, caplog, tmp_path):
    cemt.Checker(ignore=write("typo.csv", "flag,source\nnumbers,Take 5 mg.\ncopied,Settings\n"))
    assert "no check has the flag numbers, so" in caplog.text
    (tmp_path / "excel.csv").write_bytes("flag,source\ncopied,Café\n".encode("cp1252"))
    with pytest.raises(cemt.InputError, match=r"line 2: not UTF-8 .* save it as UTF-8$"):
        cemt.Checker(ignore=tmp_path / "excel.csv")


def test_the_signature_follows_the_rules_and_the_list(write, monkeypatch, tmp_path):
    lists = (write(f"{n}.csv", f"flag,source\ncopied,{text}\n") for n, text in enumerate(["OK", "OK", "Wi-Fi"]))
    first, same, other = (cemt.Checker(ignore=path).signature for path in lists)
    assert first == same != other != cemt.Checker().signature

    monkeypatch.setattr(signature, "__file__", str(tmp_path / "signature.py"))
    digests = set()
    for name, rule in (("a.py", "LIMIT = 1"), ("a.py", "LIMIT = 2"), ("words.toml", "no = 'not'")):
        write(name, rule)
        digests.add(signature.rules_digest.__wrapped__())
    assert len(digests) == 3

    checks = (write(f"own{n}.py", f"def own(segment):\n    return [] * {n}\n") for n in range(2))
    assert len({tuple(cemt.Checker(add=[f"{path}:own"]).signature) for path in checks}) == 2
