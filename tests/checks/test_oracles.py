"""Mutated format strings: none that Python, msgfmt or ICU rejects may pass."""

import random
import re
import shutil
import subprocess

import pytest
from icu4py.messageformat import MessageFormat

import cemt

PRINTF = [
    ("%s sent %d photos", "%s hat %d Fotos gesendet", ("Ann", 3)),
    ("Progress: %.1f%% of %r", "Fortschritt: %.1f%% von %r", (2.5, "a")),
    ("%(user)s has %(count)d mails", "%(count)d Mails hat %(user)s", {"user": "Ann", "count": 3}),
    ("Name: %-*s now", "Titel: %-*s jetzt", (9, "Ann")),
]
BRACES = [
    ("{} sent {} photos", "{} hat {} Fotos gesendet", ("Ann", 3), {}),
    ("{0} has {1:,d} mails", "{1:,d} Mails hat {0}", ("Ann", 3), {}),
    ("{user!r} pays {sum:.2f} in {{cash}}", "{user!r} zahlt {sum:.2f} in {{cash}}", (), {"user": "Ann", "sum": 2.5}),
]
ICU = [
    ("{n, plural, =0 {No file} one {# file} other {# files}}", "{n, plural, one {# Datei} other {# Dateien}}"),
    (
        "{who, select, cat {{n, plural, offset:1 one {# cat} other {# cats}}} other {Pets of {name}}}",
        "{who, select, cat {{n, plural, offset:1 one {# Katze} other {# Katzen}}} other {Tiere von {name}}}",
    ),
    ("{name} has read {n, number, percent}", "{name} hat {n, number, percent} gelesen"),
]
C = [
    ("c", "%s sent %lu photos", "%2$lu Fotos kamen von %1$s"),
    ("c", "Wrote %.*s at %d%%\n", "Schrieb %.*s bei %d%%\n"),
    ("objc", "%@ has %ld mails", "%@ hat %ld Mails"),
    ("java-printf", "%1$s has %2$,d points", "%1$s hat %2$,d Punkte"),
    ("java", "{0} has {1,number} points", "{0} hat {1,number} Punkte"),
    ("qt", "Open %1 with %2", "Mit %2 öffnen: %1"),
    ("python-brace", "{user} has {count} mails", "{count} Mails hat {user}"),
    *(("python", source, text) for source, text, _ in PRINTF),
]


def mutants(text, count):
    """One or two characters are deleted, replaced, added or swapped, mostly within the syntax."""
    rng, signs = random.Random(text), "%%{}{}()'#$*.,:!= \xa0\n-012sdrxlZé"
    for _ in range(count):
        letters = list(text)
        for _ in range(rng.choice([1, 1, 2])):
            near = [at for at in range(len(letters)) if set(letters[max(at - 5, 0) : at + 2]) & set("%{}")]
            at = rng.choice(near or range(len(letters)))
            sign, here = rng.choice(signs), letters[at : at + 2]
            letters[at : at + 2] = rng.choice([here[1:], [sign, *here[1:]], [sign, *here], here[::-1]])
        yield "".join(letters)


@pytest.fixture
def passes(segment):
    names = {check.partition(":")[0] for check in cemt.Checker().signature}
    checker = cemt.Checker(skip=names - {"rules", "placeholder", "spacing"})
    return lambda source, text, **fields: not checker(segment(source, text, "en de", **fields))


def rejected(texts, format):
    found = []
    for text in texts:
        try:
            format(text)
        except Exception:
            found.append(text)
    assert len(found) > 30
    return found


@pytest.mark.parametrize("formats", [None, ["python-format"]])
@pytest.mark.parametrize("source, text, arguments", PRINTF)
def test_pythons_percent(passes, source, text, arguments, formats):
    assert passes(source, text, string_formats=formats)
    broken = rejected(mutants(text, 400), lambda each: each % arguments)
    assert [each for each in broken if passes(source, each, string_formats=formats)] == []


@pytest.mark.parametrize("source, text, arguments, names", BRACES)
def test_pythons_format(passes, source, text, arguments, names):
    assert passes(source, text)
    broken = rejected(mutants(text, 400), lambda each: each.format(*arguments, **names))
    assert [each for each in broken if passes(source, each)] == []


@pytest.mark.parametrize("source, text", ICU)
def test_icu(passes, source, text):
    def format(message):
        for n, who in ((1, "cat"), (2, "cat"), (7, "cat"), (7, "dog")):
            assert not re.search("[{}]", MessageFormat(message, "de").format({"n": n, "who": who, "name": "Ann"}))

    assert passes(source, text)
    assert [each for each in rejected(mutants(text, 400), format) if passes(source, each)] == []


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("is_plural", [False, True])
@pytest.mark.parametrize("format, source, text", C)
def test_msgfmt(write, tmp_path, format, source, text, is_plural):
    def string(text):
        return '"' + text.replace("\n", "\\n") + '"'

    def message(number, text):
        forms = f"msgid_plural {string(source)}\nmsgstr[0] {string(text)}\nmsgstr[1] {string(sound)}"
        end = forms if is_plural else f"msgstr {string(text)}\n\n"
        return f'#, {format}-format\nmsgctxt "{number}"\nmsgid {string(source)}\n{end}\n\n'

    sound, texts = text, [text, *mutants(text, 100)]
    header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n'
    header += '"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n'
    path = write("de.po", header + "".join(message(*each) for each in enumerate(texts)))
    errors = subprocess.run(["msgfmt", "--check-format", "-o", tmp_path / "de.mo", path], capture_output=True).stderr
    refused = {(int(line) - 5) // 7 for line in re.findall(rb"de\.po:(\d+):", errors)}
    results = cemt.check(cemt.read(path), skip=["language", "number", "chatter", "garbled"])
    flagged = {int(result.key) for result in results if {"placeholder", "spacing"} & set(result.flags)}
    assert len(refused) > 10 and 0 not in refused | flagged
    assert [texts[number] for number in refused - flagged] == []
