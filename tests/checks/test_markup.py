import pytest

from cemt.checks import Checker
from cemt.checks.text.markup import placeholder_spans
from cemt.corpus.records import Code

FILES = "{n, plural, one {# file} other {# files}}"
GENDER = "{g, select, female {She left} other {They left}}"


@pytest.mark.parametrize(
    "source, text",
    [
        ("%s sent %d files", "%2$d Dateien kamen von %1$s"),
        ("%(user)s sent %(count)d files", "%(count)d Dateien kamen von %(user)s"),
        ("Open %1 with %2", "Mit %2 öffnen: %1"),
        ("Hello {name}, hello {name}", "Hallo und guten Tag, {name}"),
        ("Hello {{ name }}", "Hallo {{name}}"),
        ("It is 100% safe", "Es ist 100%ig sicher"),
        ("A 20% discount", "20%-os kedvezmény"),
        ("%m/%d/%y at %l:%M %p", "%d.%m.%Y um %H:%M"),
        ("It costs $5", "Cela coûte 5 $US"),
        (FILES, "{n, plural, other {#個のファイル}}"),
        (FILES, "{n, plural, one {eine Datei} other {{n} Dateien}}"),
        (GENDER, "{g, select, female {Elle est partie} other {Ils sont partis}}"),
        ("Usage: cat <file>", "Aufruf: cat <Datei>"),
        ("If a < b and c > d", "Falls a < b und c > d"),
        ("<b>Red</b> <i>wine</i>", "<i>Vin</i> <b>rouge</b>"),
        ("ends here</b> and<br>more", "endet hier</b> und<br/>mehr"),
        ("See https://example.org/a?b=1.", "详见https://example.org/a?b=1。"),
        ('<img src="a.png" alt="A dog"/> Look', '<img src="a.png" alt="Ein Hund"/> Schau'),
        ('<a href="/x" title="Home">Go</a> now', "Jetzt <a title=\"Start\" href='/x'>los</a>"),
        ("Visit example.com today", "Besuche heute beispiel.com"),
        ("Such as name@example.com", "Etwa vorname@firma.de"),
        ("{} sent {} files", "{1} Dateien kamen von {0}"),
        ("%v sent %d files", "%[2]d Dateien kamen von %[1]v"),
        ("Welcome to { -brand }", 'Willkommen bei { -brand(case: "dative") }'),
        ("See $t(common.help) now", "Siehe jetzt $t(common.help)"),
        (GENDER, "{g, select, other {Hän lähti}}"),
        ("{who} has " + FILES, "{n, plural, one {{who} hat eine Datei} other {{who} hat # Dateien}}"),
        ("Hello :) see you", "Hallo :) bis dann"),
        ("Use a[i] and b[i] here.", "Verwende hier a[i] und b[i]."),
        ("Write to (help@example.org).", "Schreiben Sie an help@example.org!"),
    ],
)
def test_markup_that_came_through(flags, source, text):
    assert flags(source, text) == []


@pytest.mark.parametrize(
    "flag, source, text",
    [
        ("placeholder", "The file {0} is gone", "Die Datei ist weg"),
        ("placeholder", "The file {0} is gone", "Die Datei {0 ist weg"),
        ("placeholder", "The file {name} is gone", "Die Datei {Name} ist weg"),
        ("placeholder", "The file {{name}} is gone", "Die Datei {name} ist weg"),
        ("placeholder", "The file {} is gone", "Die Datei ist weg"),
        ("placeholder", "The file %s is gone", "Die Datei % s ist weg"),
        ("placeholder", "The file %s is gone", "Die Datei %d ist weg"),
        ("placeholder", "The file %@ is gone", "Die Datei ist weg"),
        ("placeholder", "The file %1 is gone", "Die Datei ist weg"),
        ("placeholder", "The file is gone", "Die Datei %s ist weg"),
        ("placeholder", "The file $file is gone", "Die Datei $Datei ist weg"),
        ("placeholder", "The file ${file} is gone", "Die Datei {file} ist weg"),
        ("placeholder", "%s sent %d files", "%d Dateien kamen von %s"),
        ("placeholder", FILES, "{n, Plural, eins {# Datei} andere {# Dateien}}"),
        ("placeholder", FILES, "{n, plural, eins {# Datei} other {# Dateien}}"),
        ("placeholder", FILES, "{n, plural, one {# Datei} other {# Dateien}"),
        ("placeholder", FILES, "{n, plural, one {Datei} other {Dateien}}"),
        ("placeholder", FILES, "{n, plural, one {# Datei} other {Dateien}}"),
        ("placeholder", GENDER, "{g, select, weiblich {Sie ging} other {Sie gingen}}"),
        ("placeholder", '<a href="%s">Open</a> it', '<a href="">Öffne</a> es'),
        ("tag", "Press <b>Save</b> now", "Jetzt <b>Speichern drücken"),
        ("tag", "Press <b>Save</b> now", "Jetzt </b>Speichern<b> drücken"),
        ("tag", "Press <b><i>Save</i></b>", "Drücke <b><i>Speichern</b></i>"),
        ("tag", "Press Save now", "Jetzt <b>Speichern</b> drücken"),
        ("tag", "Press<br>Save now", "Jetzt Speichern drücken"),
        ("address", "See https://example.org/help now", "Siehe jetzt https://example.org/hilfe"),
        ("address", '<a href="https://a.org">Open</a> it', '<a href="https://b.org">Öffne</a> es'),
        ("placeholder", "Hello $x, welcome!", "Hallo, willkommen!"),
        ("placeholder", "Hello :name, welcome back!", "Hallo, willkommen zurück!"),
        ("placeholder", "Hello %name%, welcome!", "Hallo %Name%, willkommen!"),
        ("placeholder", "Hello [[name]], welcome!", "Hallo [[Nutzer]], willkommen!"),
        ("placeholder", "Hello __NAME__, welcome!", "Hallo, willkommen!"),
        ("placeholder", "Hello {user-name}, welcome!", "Hallo, willkommen!"),
        ("placeholder", "Hello <%= name %>, welcome!", "Hallo, willkommen!"),
        ("placeholder", "Progress: %.2f%%", "Fortschritt: %.2f%"),
        ("placeholder", "Hello {name}!", "Hallo {name}}!"),
        ("tag", 'Click <a href="/x">here</a>.', 'Klicke <a href="/y">hier</a>.'),
        ("tag", 'Click <a href="/x">here</a>.', "Klicke <a>hier</a>."),
        (
            "tag",
            'Click <g id="1">here</g> or <g id="2">there</g>.',
            'Klicke <g id="1">hier</g> oder <g id="1">dort</g>.',
        ),
        ("tag", "Click <b>here</b> now.", "Klicke <b></b> jetzt hier."),
        ("tag", "Click [b]here[/b].", "Klicke [b]hier."),
        ("tag", "Click **here** now.", "Klicke jetzt **hier."),
        ("address", "Read [the guide](docs/guide.md) now.", "Lies jetzt [die Anleitung](docs/anleitung.md)."),
        ("address", "Go to acme.io now.", "Allez sur acme.fr maintenant."),
        ("address", "Write to help@example.org", "Schreibe an hilfe@example.org"),
        ("address", "Write to help@example.org", "Schreibe an uns"),
        ("address", "Visit example.com today", "Besuche heute example.org"),
        ("placeholder", "The file %[1]v is gone", "Die Datei %[2]v ist weg"),
        ("placeholder", "It costs %.2f now", "Es kostet jetzt %2f"),
        ("placeholder", "You have { $n } mails", "Sie haben { $n Mails"),
        ("placeholder", "You have { $n } mails", "{ $m ->\n [one] Eine Mail\n *[other] { $n } Mails\n}"),
        ("placeholder", GENDER, "{g, select, female {Sie ging} female {Er ging} other {Sie gingen}}"),
        ("tag", "Click **here** now.", "Klicke jetzt ** hier **."),
        ("tag", "A <color=red>rare</> sword", "Ein </>seltenes<color=red> Schwert"),
    ],
)
def test_broken_markup(flags, flag, source, text):
    assert flag in flags(source, text)


def test_codes_go_by_id_and_must_nest(flags):
    def found(*codes):
        source_codes = [Code(0, "1", "open"), Code(3, "1", "close"), Code(4, "2")]
        return flags("Red wine", "Vin rouge", source_codes=source_codes, codes=list(codes))

    assert found(Code(0, "2"), Code(4, "1", "open"), Code(9, "1", "close")) == []
    assert found(Code(4, "1", "open"), Code(9, "1", "close")) == ["tag"]
    assert found(Code(0, "2"), Code(4, "1", "close"), Code(9, "1", "open")) == ["tag"]


def test_a_placeholder_may_be_a_code_on_one_side_and_text_on_the_other(flags):
    code = [Code(6, "1", text="{0}")]
    assert flags("Hello !", "Guten Tag {0}!", source_codes=code) == []
    assert flags("Hello !", "Guten Tag!", source_codes=code) == ["placeholder"]


def test_a_lost_placeholder_is_marked_in_the_source(segment):
    (finding,) = Checker()(segment("%s sent %d files", "%d Dateien kamen an"))
    assert (finding.side, finding.start, finding.end) == ("source", 0, 2)


def test_placeholder_spans():
    text = '<a href="%s">{0}</a> at www.example.org &amp; 5% off'
    assert [text[start:end] for start, end in placeholder_spans(text)] == ['<a href="%s">', "{0}", "</a>"]


@pytest.mark.parametrize(
    "language, cases, is_flagged",
    [
        ("de", "=1 {eine} other {# x}", False),
        ("de", "other {# x}", True),
        ("fr", "one {# x} other {# x}", False),  # `many` starts at a million
        ("ru", "one {# ф} few {# ф} many {# ф} other {# ф}", False),
        ("ru", "one {ф} few {# ф} many {# ф} other {# ф}", True),  # `one` serves 21 too
        ("ru", "=1 {ф} few {# ф} many {# ф} other {# ф}", True),
        ("ar", "zero {م} one {م} two {م} few {# م} many {# م} other {# م}", False),
    ],
)
def test_the_plural_forms_that_a_language_needs(flags, language, cases, is_flagged):
    assert ("placeholder" in flags(FILES, f"{{n, plural, {cases}}}", f"en {language}")) == is_flagged


@pytest.mark.parametrize(
    "formats, source, text, is_flagged",
    [
        (["c-format"], "%s and %d", "%2$d und %1$s", False),
        (["python-format"], "%s and %d", "%2$d und %1$s", True),
        (["c-format"], "Half price", "Nur 50 %", True),
        (["no-c-format"], "%s is half price", "%s kostet nur 50 %", False),
        (["qt-format"], "%1 is half price", "%1 kostet nur 50 %", False),
        (["go-format"], "Cannot open %q", "Kann %s nicht öffnen", True),
        (["x-icu"], "Photos of {name}", "Photos d'{name}", True),
        (None, "Photos of {name}", "Photos d'{name}", False),
        (["javapropertyresourcebundle"], "The author is {0}", "L'auteur est {0}", True),
        (["javapropertyresourcebundle"], "The author is {0}", "L''auteur est {0}", False),
    ],
)
def test_the_stated_format_decides(flags, formats, source, text, is_flagged):
    assert ("placeholder" in flags(source, text, string_formats=formats)) == is_flagged
