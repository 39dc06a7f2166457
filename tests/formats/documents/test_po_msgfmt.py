"""PO against gettext's own compiler: cemt reads what msgfmt reads, and what compiled before still compiles."""

import gettext
import io
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import cemt
from cemt.formats.documents.notes import Note
from cemt.formats.documents.po import with_verdicts

pytestmark = pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext's msgfmt is not installed")

CASES = Path(__file__).parents[1] / "cases" / "documents"
ACCEPT, REVIEW = Note(True, 0.9), Note(False, 0.1, findings=["It lacks 你 and C:\\"])
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset={}\\n"\n"Plural-Forms: nplurals=2; plural=n != 1;\\n"\n'
COMMENTS = [
    *("# theirs", "#theirs", "#", '#msgid "x"', "#. note", "#: a.c:1", "#, fuzzy", "#,fuzzy,no-wrap", "#, no-wrap"),
    *("#, no-wrap, fuzzy", "  # indented", "", "# joined \\\nto this", "#\tx", "#~", "#- x", "# \udcff"),
    '#, fuzzy\n#~| msgid "older"\n#~ msgid "old@"\n#~ msgstr "alt"',
]
STRINGS = ['"a"', '"é # b"', '"\\"c\\" \\\\"', '""\n"d"', '"e" "f"', '"\\t\\101\\x41 "', '"g\\\nh"', '"\u2028"']
DIRECTIVES = {
    "c": ["%s", "%d", "%1$s", "%2$d", "%2$s", "%ld", "%%", "%", "%.2f", "%*d", "%m", "%<PRIu64>", "% d"],
    "python": ["%s", "%d", "%r", "%(a)s", "%(a)d", "%(b)s", "%1$s", "%%", "%", "%(a"],
    "python-brace": ["{a}", "{b}", "{0}", "{}", "{a:>3}", "{{", "}}", "{", "}", "{a:{b}}"],
    "csharp": ["{0}", "{1}", "{0:N}", "{{", "}}", "{", "}"],
    "php": ["%s", "%d", "%1$s", "%2$d", "%%", "%", "%'x5s"],
    "javascript": ["%s", "%d", "%1$s", "%2$d", "%j", "%%", "%"],
    "qt": ["%1", "%2", "%L1", "%", "%10"],
    "qt-plural": ["%n", "%Ln", "%"],
    "kde": ["%1", "%2", "%3", "%"],
    "java": ["{0}", "{1}", "'"],
    "sh": ["$a", "${b}", "$"],
    "lisp": ["~A", "~D", "~"],
}


def compiled(po, *options):
    """The translations that a program would show."""
    done = subprocess.run(["msgfmt", "--check", *options, "-o", "-", "-"], input=po, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
    catalogue = gettext.GNUTranslations(io.BytesIO(done.stdout))._catalog if done.stdout else {}
    return {key: text for key, text in catalogue.items() if key}


def random_po(rng, charset):
    messages = []
    for number in range(40):
        comments = (
            each.replace("@", f"{number}-{n}") for n, each in enumerate(rng.choices(COMMENTS, k=rng.randint(0, 3)))
        )
        space, string = rng.choice([" ", "", "\t"]), rng.choice(STRINGS)
        messages.append(
            "".join(f"{comment}\n" for comment in comments)
            + f'msgid{space}"{number}"{rng.choice([" ", chr(10)])}msgstr{space}{string}'
            + rng.choice(["\n", "\n\n", " # trailing\n", " "])
        )
    text = HEADER.format(charset) + "".join(messages).replace(" #~", "\n#~") + "\n"
    text = text if charset == "UTF-8" else text.replace("\u2028", "-")
    return text.encode(charset, "surrogateescape")


@pytest.mark.parametrize("seed", range(12))
def test_notes_change_nothing_else_and_states_switch_the_right_messages(write, seed):
    rng = random.Random(seed)
    po = random_po(rng, rng.choice(["UTF-8", "ISO-8859-1"]))
    segments = list(cemt.read(write("a.po", po)))
    texts = {s.source: s.hypotheses[0].text for s in segments}
    assert texts == compiled(po, "--use-fuzzy")
    assert {s.source for s in segments if not s.meta} == set(compiled(po))
    notes = rng.choices([ACCEPT, REVIEW], k=len(segments))
    marked = with_verdicts(po, notes, "a.po")
    assert re.subn(rb"# cemt: .*\n", b"", marked) == (po, len(segments))
    assert compiled(marked) == compiled(po) and with_verdicts(marked, notes, "a.po") == marked
    switched = with_verdicts(po, notes, "a.po", set_state=True)
    accepted = {s.source for s, note in zip(segments, notes, strict=True) if note.accept}
    assert accepted & set(compiled(po)) <= set(compiled(switched)) <= accepted
    assert compiled(switched, "--use-fuzzy") == texts
    additions = rb"# cemt: .*\n|#, ?fuzzy\n|(?<=#,) ?fuzzy,|, fuzzy| "
    assert re.sub(additions, b"", switched) == re.sub(additions, b"", po)


@pytest.mark.parametrize("language", DIRECTIVES)
def test_no_message_that_breaks_the_build_is_switched_on(write, language):
    rng, messages = random.Random(language), []
    for number in range(600):
        source = rng.choices(DIRECTIVES[language], k=rng.randint(0, 3))
        texts = []
        for _ in range(2):
            own = rng.choice(
                [source, rng.sample(source, len(source)), source[1:], [], rng.choices(DIRECTIVES[language], k=2)]
            )
            texts.append(
                "\\n" * (rng.random() < 0.05)
                + "b "
                + rng.choice([" ", "", " x "]).join(own)
                + rng.choice(["", ".", "\\n", "s"])
            )
        source = f"{number} " + " ".join(source)
        forms = f'msgid_plural "{source}"\nmsgstr[0] "{texts[0]}"\n' + f'msgstr[1] "{texts[1]}"\n' * (
            rng.random() < 0.9
        )
        messages.append(
            f'#, fuzzy, {language}-format\nmsgid "{source}"\n' + rng.choice([forms, f'msgstr "{texts[0]}"\n'])
        )
    po = (HEADER.format("UTF-8") + "".join(messages)).encode()
    assert compiled(po) == {}
    segments = list(cemt.read(write("a.po", po)))
    assert len(compiled(with_verdicts(po, [ACCEPT] * len(segments), "a.po", set_state=True))) > 30


@pytest.mark.parametrize(
    "message",
    [
        '#, fuzzy, c-format\nmsgid "%s has %d"\nmsgstr "%2$d hat %1$s"\n',
        '#, fuzzy, python-format\nmsgid "%(a)s has %(b)d"\nmsgstr "%(b)d hat %(a)s, 100 %%"\n',
        '#, fuzzy, python-brace-format\nmsgid "{a} has {b}"\nmsgstr "{b} hat {a}"\n',
        '#, fuzzy, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] "Eine"\nmsgstr[1] "%d Dateien"\n',
        '#. note\n#: a.c:1\n#, fuzzy, no-c-format\nmsgid "5% off"\nmsgstr "5 % Rabatt"\n',
    ],
)
def test_a_sound_message_is_switched_on(message):
    po = (HEADER.format("UTF-8") + message).encode()
    assert compiled(with_verdicts(po, [ACCEPT] * message.count("msgstr"), "a.po", set_state=True))


@pytest.mark.parametrize(
    ("name", "notes", "live"),
    [
        ("breaks-msgfmt.po", [ACCEPT] * 4, 0),
        ("obsolete-fuzzy.po", [REVIEW], 0),
        ("held-back.po", [ACCEPT, ACCEPT], 1),
        ("held-back.po", [ACCEPT, REVIEW], 0),
        ("comment-without-space.po", [ACCEPT, ACCEPT], 2),
    ],
)
def test_states_change_only_on_request(name, notes, live):
    po = (CASES / name).read_bytes()
    assert compiled(with_verdicts(po, notes, name)) == compiled(po)
    assert len(compiled(with_verdicts(po, notes, name, set_state=True))) == live
