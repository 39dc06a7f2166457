import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import cemt
from cemt.checks.checker import BUILT_IN, JOB_CHECKS, name_of

CASES = Path(__file__).parent / "cases"
OWN = """
from cemt import Finding

def shouting(segment):
    if segment.hypotheses[0].text.endswith("!"):
        yield Finding("shouting", "We do not shout.")
"""
ROWS = "source,translation\nThe dose is 1.5 mg.,Die Dosis beträgt 15 mg.\nGood day.,Guten Tag!\n"


def lines(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def test_serious_errors_are_each_named(cli):
    ran = cli("check", CASES / "serious.csv", "--languages", "en,de")
    expected = [
        "negation",
        "number",
        "repetition",
        "chatter",
        "language",
        "placeholder",
        "chatter",
        "too_short",
        "empty_source",
    ]
    assert ran.status == 1
    assert all(flag in line["flags"] for flag, line in zip(expected, lines(ran), strict=True))
    assert "9 of 9 segments flagged" in ran.err


def test_without_languages_the_rows_before_show_a_wrong_one(cli):
    ran = cli("check", CASES / "serious.csv")
    assert all(line["flags"] for line in lines(ran)) and lines(ran)[4]["flags"] == ["language"]
    assert "give --languages" in ran.err


def test_a_file_of_several_languages_is_flagged_only_where_a_long_run_ends():
    source = "The shop is closed on public holidays."
    german, french = (
        cemt.Segment(source=source, hypotheses=[cemt.Hypothesis(text)])
        for text in ("Das Geschäft ist an Feiertagen geschlossen.", "Le magasin est fermé les jours fériés.")
    )
    checker = cemt.Checker()

    def flagged(segments):
        return [n for n, result in enumerate(cemt.check(segments, checker=checker)) if result.flags]

    assert flagged([german] * 20 + [french] * 20) == [20, 21, 22]
    assert flagged([german, french] * 20) == []


def test_sound_translations_pass_with_or_without_their_languages(cli):
    ran = cli("check", CASES / "sound.csv")
    assert (ran.status, [line["flags"] for line in lines(ran)]) == (0, [[]] * 12)
    segments = list(cemt.read(CASES / "sound.csv"))
    for segment in segments:
        segment.languages = None
    assert not any(result.flags for result in cemt.check(segments))


def test_a_documents_codes_and_limits(cli):
    found = {line["id"]: line["flags"] for line in lines(cli("check", CASES / "lost-tag.xlf", "--flagged"))}
    assert found == {"lost": ["tag"], "only-tag": ["tag"], "too-long": ["max_length"]}


def test_the_library_gives_what_the_command_writes(cli, write, tmp_path):
    path = write("rows.csv", ROWS)
    cli("check", path, "-o", tmp_path / "out.jsonl")
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()]
    assert written == [result.to_dict() for result in cemt.check(cemt.read(path))]
    assert written[0]["findings"][0].keys() == {"flag", "message", "side", "start", "end"}


def test_checks_are_switched_off_and_added(cli, write):
    arguments = "--skip-checks", "number,too-long", "--add-checks", f"{write('own.py', OWN)}:shouting"
    assert [line["flags"] for line in lines(cli("check", write("rows.csv", ROWS), *arguments))] == [[], ["shouting"]]


def test_a_check_of_ones_own_is_a_function(segment):
    def brief(segment):
        return cemt.Finding("brief", "Too brief.") if len(segment.hypotheses[0].text) < 5 else None

    results = cemt.check([segment("Yes.", "Ja."), segment("Thanks.", "Danke.")], add=[brief])
    assert [result.flags for result in results] == [["brief"], []]
    changes = set(cemt.Checker(add=[brief], skip=["unit"]).signature) ^ set(cemt.Checker().signature)
    assert {change.partition(":")[0] for change in changes} == {"brief", "unit"}
    with pytest.raises(cemt.InputError, match="gave 'no'"):
        cemt.Checker(add=[lambda segment: "no"])(segment("Yes.", "Ja."))


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--skip-checks", "numbers"], "no check 'numbers' to skip; the checks are empty,"),
        (["--add-checks", "own.py"], "FILE.py:FUNCTION"),
        (["--add-checks", "absent.py:f"], "cannot load"),
        (["--add-checks", "os.absent"], "os has no function absent"),
        (["--add-checks", "os.sep"], "is no check"),
        (["--glossary", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_arguments(cli, write, arguments, cause):
    assert cause in cli("check", write("rows.csv", ROWS), *arguments).error


def test_the_list_and_the_docs_name_every_check(cli, capsys):
    with pytest.raises(SystemExit):
        cli("check", "--list")
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    docs = (Path(__file__).parents[2] / "docs" / "checks.md").read_text("utf-8")
    assert listed == [*map(name_of, BUILT_IN + JOB_CHECKS), "glossary"]
    assert [name for name in listed if f"| `{name}` |" not in docs] == []


def test_the_command_imports_nothing_heavy():
    program = (
        "import sys; from cemt.cli.main import main; main(sys.argv[1:]);"
        " print({'torch', 'numba', 'scipy', 'hydra'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", program, "check", CASES / "sound.csv"], capture_output=True, text=True)
    assert ran.stdout.splitlines()[-1] == "set()"


def test_a_first_line_of_stars_is_no_preamble(flags):
    assert flags("Open the door", "***\nTür öffnen", "en de") == []


def test_any_text_gives_spans_within_it(segment, write):
    checker = cemt.Checker(glossary=write("terms.csv", "source,target,status\nfile,Datei,\n,三,forbidden\nC++,,keep\n"))
    parts = [
        *"0123456789 ..,,:/%%{}<>$#@-\n\0\u0301\ufffc\ud800İßﬁ½²٣万三十分月°'\"", " , ", "000", "9" * 45, " pm", " km",
        " million", "{n, plural, ", "other {", "%s", "%1$", "</b>", "<b>", "http://", "a.com", " not ", "file", "C++",
        "Note:", "XIV", "é", " two ", " hundred ", " ft ", " March ", " a ", "**", "[b]", "[/b]", "Да", " h ",
        "{ $n ->\n*[other] ", "{ -a }", "{0}", "</>", "](", "&", "(", "-20X", "{n, select, other {a}}",
    ]  # fmt: skip
    rng = random.Random(0)
    for _ in range(800):
        source, text = ("".join(rng.choices(parts, k=rng.randint(0, 12))) for _ in range(2))
        languages = rng.choice([None, "en de", "zh en", "en zh-TW", "und ar", "x-private q"])
        for finding in checker(segment(source, text, languages)):
            assert finding.message.endswith(".")
            if finding.side:
                assert 0 <= finding.start <= finding.end <= len(source if finding.side == "source" else text)
