import openpyxl
import pytest

from cemt.checks import Checker
from cemt.errors import InputError

TABLE = """source,target,status
file,Datei,
file,Akte,forbidden
house,Haus,
hard disk,Festplatte,
disk,Datenträger|Laufwerk,
log in,anmelden,
Apple,,keep
Acme Turbo,Acme Turbo,
,Handy,forbidden
"""
TBX_2 = """<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd">
<martif type="TBX" xml:lang="en"><text><body><termEntry id="1">
<langSet xml:lang="de-DE"><tig><term>Datei</term></tig><ntig><termGrp><term>Akte</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termGrp></ntig></langSet>
<langSet xml:lang="en-US"><tig><term>file</term></tig></langSet></termEntry></body></text></martif>"""
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min" xml:lang="en"><text><body>
<conceptEntry id="1"><langSec xml:lang="en"><termSec><term>file</term></termSec></langSec>
<langSec xml:lang="de"><termSec><term>Datei</term></termSec><termSec><term>Akte</term>
<min:administrativeStatus>deprecatedTerm-admn-sts</min:administrativeStatus></termSec></langSec>
</conceptEntry></body></text></tbx>"""


@pytest.fixture
def messages(write, segment):
    def messages(glossary, *texts, name="terms.csv"):
        return [finding.message for finding in Checker(glossary=write(name, glossary))(segment(*texts))]

    return messages


@pytest.mark.parametrize("languages", ["en de", None])
@pytest.mark.parametrize(
    "source, text",
    [
        ("Open the files.", "Öffne die Dateien."),
        ("Open the text file.", "Öffne die Textdatei."),
        ("The houses are old.", "Die Häuser sind alt."),
        ("Use the filter in your profile.", "Nutze den Filter in deinem Profil."),
        ("Wipe the hard disk.", "Lösche die Festplatte."),
        ("Wipe the disk.", "Lösche das Laufwerk."),
        ("Please log in now.", "Bitte melden Sie sich jetzt an."),
        ("Eat an apple.", "Iss einen Apfel."),
        ("This is Apple's shop.", "Das ist Apples Laden."),
        ("Acme Turbo", "Acme Turbo"),
        ("Read the record.", "Lies die Akte."),
    ],
)
def test_inflected_forms_and_other_words_set_nothing_off(messages, source, text, languages):
    assert messages(TABLE, source, text, languages) == []


@pytest.mark.parametrize(
    "source, text, expected",
    [
        (
            "Open the files.",
            "Öffne die Ordner.",
            "The glossary translates “file” as “Datei”, which the translation lacks.",
        ),
        ("Open the file.", "Öffne Datei oder Akten.", "The glossary forbids “Akte” for “file”."),
        ("Buy some phones.", "Kaufe ein paar Handys.", "The glossary forbids “Handy”."),
        ("Buy from Apple.", "Kaufe bei Apfel.", "“Apple” is not to be translated, and the translation lacks it."),
    ],
)
def test_each_kind_of_term(messages, source, text, expected):
    assert messages(TABLE, source, text, "en de") == [expected]


@pytest.mark.parametrize(
    "languages, terms, source, right, wrong",
    [
        ("en ru", "window,окно", "Many windows.", "Много окон.", "Много дверей."),
        ("en pl", "book,książka", "In the book.", "W tej książce.", "W tym tomie."),
        ("en fi", "file,tiedosto", "In the file.", "Tiedostossa.", "Kansiossa."),
        ("en fi", "city,kaupunki", "In the cities.", "Kaupungeissa.", "Kylissä."),
        ("en tr", "book,kitap", "Read the book.", "Kitabı oku.", "Dergiyi oku."),
        ("en fr", "hard disk,disque dur", "Two hard disks.", "Deux disques durs.", "Deux disques."),
        ("en fr", "horse,cheval", "The horses.", "Les chevaux.", "Les juments."),
        ("en pt", "option,opção", "The options.", "As opções.", "As escolhas."),
        ("en de", "cancel,abbrechen", "It was cancelled.", "Es wurde abgebrochen.", "Es wurde beendet."),
        ("en es", "save,guardar", "Save it now.", "Guárdelo ahora.", "Sálvelo ahora."),
        ("en ar", "file,ملف", "Open the files.", "افتح الملفات.", "افتح الأبواب."),
        ("en ko", "file,파일", "Open the file.", "파일을 여세요.", "문서를 여세요."),
        ("zh en", "文件,file", "打开这些文件。", "Open the files.", "Open the papers."),
        ("en ja", "save,保存する", "It was saved.", "保存されました。", "セーブされました。"),
        ("ru en", "папка,folder", "Он в папках.", "It is in the folders.", "It is in the boxes."),
    ],
)
def test_other_languages(messages, languages, terms, source, right, wrong):
    assert messages(f"source,target\n{terms}\n", source, right, languages) == []
    assert len(messages(f"source,target\n{terms}\n", source, wrong, languages)) == 1


@pytest.mark.parametrize("languages", ["en de", "en-GB de-AT", None])
@pytest.mark.parametrize(
    "name, glossary",
    [
        ("a.csv", "\ufeffOur terms;;\r\n\r\nSource term;Target term;Forbidden\r\n;;\r\nfile;Datei;Akte\r\n"),
        ("a.csv", "id,en,de,forbidden,note\n1,file,Datei,no,\n2,file,Akte,yes,old\n"),
        ("a.tsv", "English\tGerman\tStatus\nfile\tDatei\tPreferred\nfile\tAkte\tDo not use\n"),
        ("a.csv", "English (US),German (notes),German (Germany),Forbidden\nfile,Ordner,Datei,Akte\n"),
        ("a.csv", "English（US）,German (target),Forbidden\nfile,Datei,Akte\n"),
        ("a.tbx", TBX_2),
        ("a.tbx", TBX_3),
    ],
)
def test_each_form_of_file_says_the_same(messages, name, glossary, languages):
    assert messages(glossary, "Open the file.", "Öffne die Akte.", languages, name=name) == [
        "The glossary translates “file” as “Datei”, which the translation lacks.",
        "The glossary forbids “Akte” for “file”.",
    ]


@pytest.mark.parametrize(
    "rows, source, flagged",
    [
        ("SETTINGS,Einstellungen", "Open the settings.", True),
        ("FILE,Datei\nfile,Akte", "Open the file.", True),
        ("IT,EDV", "Open it.", False),
        ("IT,EDV", "Call IT.", True),
    ],
)
def test_only_an_acronym_needs_its_capitals(messages, rows, source, flagged):
    assert bool(messages(f"source,target\n{rows}\n", source, "Mach das auf.", "en de")) == flagged


def test_many_languages_go_by_the_segment(messages, caplog):
    table = "en,de,fr\nfile,Datei,fichier\n"
    assert len(messages(table, "Öffne die Datei.", "Ouvrez le dossier.", "de fr")) == 1
    assert messages(table, "Open the file.", "Abra la carpeta.", "en es") == []
    assert "no terms for en to es" in caplog.text
    with pytest.raises(InputError, match="give --languages"):
        messages(table, "Open the file.", "Öffne die Datei.")


@pytest.mark.parametrize(
    "name, glossary, cause",
    [
        ("a.csv", "file,Datei\n", "no header"),
        ("a.csv", "source,target\n", "no terms"),
        ("a.csv", "source,target\rfile,Datei\r", "CR alone"),
        ("a.csv", "source,target,status\nfile,Datei,maybe\n", "line 2: the status 'maybe'"),
        ("a.csv", "source,target\nfile,Datei,Akte\n", "line 2: 3 fields"),
        ("a.csv", 'source,target\n"file,Datei\n', "line 2: a quote"),
        ("a.tbx", TBX_2[:-20], "malformed XML"),
        ("a.tbx", "<tmx/>", "is a <tmx>"),
    ],
)
def test_bad_files_name_the_cause(write, name, glossary, cause):
    with pytest.raises(InputError, match=cause):
        Checker(glossary=write(name, glossary))


def test_a_separable_verb_beside_a_word_that_ends_like_a_participles_prefix(messages):
    found = messages("source,target\nlog in,anmelden\n", "Log in now", "Jetzt zur Anzeige", "en de")
    assert found == ["The glossary translates “log in” as “anmelden”, which the translation lacks."]


def test_the_signature_follows_the_terms(write):
    rows = ["file,Datei\n", "house,Haus\n"]
    first, reordered, fewer = (
        Checker(glossary=write("a.csv", "".join(["source,target\n", *each]))).signature
        for each in (rows, rows[::-1], rows[:1])
    )
    assert first == reordered != fewer != Checker().signature


def test_a_workbook_with_a_sheet_for_each_locale(tmp_path, flags):
    book = openpyxl.Workbook()
    for heading, term in (("Portuguese (Brazil)", "arquivo"), ("Portuguese (pt-PT)", "ficheiro")):
        sheet = book.create_sheet(term)
        for row in (["Our terms"], ["English (UK)", heading], ["file", term]):
            sheet.append(row)
    book.save(tmp_path / "terms.xlsx")
    checker = Checker(glossary=tmp_path / "terms.xlsx")
    found = [flags("Open the file.", "Abra o arquivo.", f"en {tag}", checker=checker) for tag in ("pt-BR", "pt-PT")]
    assert found == [[], ["glossary"]]


def test_a_glossary_has_its_own_encoding(cli, write, tmp_path):
    (tmp_path / "terms.csv").write_bytes("en,de\ndoor,Tür\n".encode("cp1252"))
    job = write("job.csv", "source,translation\nOpen the door.,Öffne die Tür.\n")
    assert "--glossary-encoding" in cli("check", job, "--glossary", tmp_path / "terms.csv").error
    assert cli("check", job, "--glossary", tmp_path / "terms.csv", "--glossary-encoding", "cp1252").status == 0
