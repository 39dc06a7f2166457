import json

import pytest

import cemt
from cemt.estimator.pairs import pair_of
from cemt.formats.values import parse_kept, parse_severity

ANY_LANGUAGE = "--skip-checks", "language"  # the toy's is none


@pytest.fixture
def rows(job):
    """Forty segments as (id, source, translation, whether it is correct)."""
    records, truth = job(40)
    return [(r["id"], r["source"], r["hypotheses"][0]["text"], truth[r["id"]]) for r in records]


@pytest.fixture
def table(write):
    return lambda name, header, rows: write(name, "".join(f"{','.join(row)}\n" for row in [header.split(","), *rows]))


@pytest.fixture
def found(cli, text_model):
    def found(*data):
        ran = cli("threshold", text_model, *data, "--precision", 0.3, "--json", *ANY_LANGUAGE)
        assert ran.status == 0, ran.err
        return json.loads(ran.out)

    return found


def test_the_usual_spellings():
    assert {parse_kept(cell, "") for cell in ("Yes", " y", "TRUE", "WAHR", "1", "1,0", "OK", "✔️", "oui")} == {1}
    assert {parse_kept(cell, "") for cell in ("No", "FALSE", "0", "not OK", "nein", "❌")} == {0}
    for cell in ("2", "0.5", "-1", "x", "maybe", "N/A", "yes/no"):
        with pytest.raises(cemt.InputError, match="yes or no"):
            parse_kept(cell, "")
    cells = "", "N/A", "No-error", "Neutral", "Minor", "MAJOR", "Critical"
    assert [parse_severity(cell, "") for cell in cells] == [None, None, None, None, "minor", "major", "major"]
    with pytest.raises(cemt.InputError, match="line 3: a severity is"):
        parse_severity("5", "line 3")


def test_every_form_gives_the_same_proof_and_records_its_meaning(found, rows, table, write):
    job = table("job.csv", "id,source,translation", [row[:3] for row in rows])
    wrong, right = ([row for row in rows if row[3] is kept] for kept in (False, True))
    sheet = [(*row[:3], "Major") for row in wrong] + [(*row[:3], "minor") for row in (*wrong[:3], right[0])]
    forms = {
        "marked it as kept": [[table("a.csv", "source,translation,kept", [(s, t, str(k)) for _, s, t, k in rows])]],
        "found no major error": [
            [table("b.csv", "id,source,translation,Severity", sheet + [(*row[:3], "") for row in right[1:]])],
            [job, "--errors", table("c.csv", "Segment ID,severity", [(row[0], row[3]) for row in sheet])],
            [job, "--errors", table("d.csv", "target,comment", [(row[2], "wrong") for row in wrong])],
            [job, "--errors", write("e.txt", "".join(f"{row[0]}\n" for row in wrong))],
        ],
        "TER against the references is at most 0,": [
            [
                table("f.csv", "source,mt,post-edit", [(s, t, t if k else t.title()) for _, s, t, k in rows]),
                "--max-ter",
                0,
            ]
        ],
    }
    results = [(meaning, found(*data)) for meaning, each in forms.items() for data in each]
    for meaning, result in results:
        assert meaning in result["cut"]["meaning"] and result["evidence"] == results[0][1]["evidence"]
        assert result["pairs"]["und-und"]["correct_anyway"] == len(right) / 40


def test_ratings_and_rows_that_may_be_hand_picked_are_refused(cli, text_model, rows, table, write, file_of):
    def refusal(header, cells, *options):
        data = table("data.csv", f"id,source,translation{header}", [(*r[:3], *cells(n)) for n, r in enumerate(rows)])
        return cli("threshold", text_model, data, *options).error

    assert "line 3, column kept: kept is yes or no" in refusal(",kept", lambda n: [str(1 + n % 5)])
    assert "line 3: this and 19 more rows have no mark" in refusal(",kept", lambda n: [["yes", ""][n % 2]])
    assert "the sound segments are missing" in refusal(",severity", lambda n: ["minor"])
    assert "triage sent to review" in refusal(",verdict,kept", lambda n: ["review", "yes"])
    assert "line 2: no segment of the job has this id" in refusal(
        "", lambda n: [], "--errors", write("x.csv", "id\n7\n")
    )
    assert "lists nothing" in refusal("", lambda n: [], "--errors", write("y.csv", "id,severity\n"))
    rated = {"source": "kara", "hypotheses": [{"text": "béch", "quality": {"kept": 4}}]}
    assert "not 4" in cli("threshold", text_model, file_of([rated])).error


def test_in_a_list_of_errors_a_no_outweighs_a_minor_severity(write):
    job = [cemt.Segment(id=n, source="Open", hypotheses=[cemt.Hypothesis(f"Auf {n}")]) for n in range(4)]
    listed = write("a.csv", "id,severity,kept\n0,minor,no\n1,minor,yes\n2,major,yes\n3,,yes\n")
    assert [s.hypotheses[0].quality["major_errors"] for s in cemt.with_errors(job, listed)] == [1, 0, 1, 0]


def test_a_listed_id_must_name_one_segment(write):
    job = [
        cemt.Segment(id=1, source="Open", hypotheses=[cemt.Hypothesis(text)], file=f"{to}/ui.xlf", languages=("en", to))
        for to, text in (("de", "Öffnen"), ("fr", "Fermer"))
    ]
    with pytest.raises(cemt.InputError, match="line 2: 2 segments fit"):
        cemt.with_errors(job, write("a.csv", "id,file\n1,ui.xlf\n"))
    for listed in ("id,file\n1,job\\fr\\ui.xlf\n", "id,locale\n1,fr-FR\n"):
        assert [s.hypotheses[0].quality["major_errors"] for s in cemt.with_errors(job, write("b.csv", listed))] == [
            0,
            1,
        ]


def test_each_pair_has_its_own_cut_and_no_other_pair_has_its_guarantee(cli, text_model, found, rows, table):
    def data(*pairs):
        cells = [(s, t, pair, "0" if pair == "en-fr" else "1") for pair in pairs for _, s, t, _ in rows]
        return table("data.csv", "source,translation,languages,kept", cells)

    def triage(path):
        ran = cli("triage", text_model, path, *ANY_LANGUAGE)
        return [json.loads(line)["verdict"] == "accept" for line in ran.out.splitlines()], ran.err

    result = found(data("en-de", "en-fr"))
    assert result["repeated"] == 0 and result["cut"] is result["languages"]["en-fr"] is None
    assert result["languages"]["en-de"]["segments"] == 40
    accepted, said = triage(data("en-US-de-DE", "en-fr", "en-de-CH"))
    assert sum(accepted[:40]) > 30 and not any(accepted[40:])
    assert "en-fr has no cut and no guarantee" in said and "en-de-CH has no cut" in said
    accepted, said = triage(table("bare.csv", "source,translation", [row[1:3] for row in rows]))
    assert sum(accepted) > 30 and "guarantees nothing" in said

    found(data("en-it"))
    assert list(cemt.inspect(cemt.load(text_model))["languages"]) == ["en-de", "en-it"]
    assert not any(triage(table("bare.csv", "source,translation", [row[1:3] for row in rows]))[0])


def test_a_pair_is_named_by_its_languages_and_an_unusual_region():
    targets = "de", "de-DE", "deu_Latn", "pt-BR", "pt-PT", "zh-TW", "zh-CN"
    names = ["en-de", "en-de", "en-de", "en-pt", "en-pt-PT", "en-zh-Hant", "en-zh"]
    assert [pair_of(("en-GB", target)) for target in targets] == names


def test_marks_calibrate_each_pair_and_leave_the_words(text_run, rows, table):
    shares = {"en-de": 0.9, "en-fr": 0.2}
    cells = [(r[1], r[2], pair, str(n < 40 * share)) for pair, share in shares.items() for n, r in enumerate(rows)]
    segments, before = (
        list(cemt.read(table("data.csv", "source,translation,languages,kept", cells))),
        cemt.load(text_run),
    )
    after = cemt.calibrate(before, segments)
    old, new = ([result.hypotheses[0] for result in each.score(segments)] for each in (before, after))
    means = [sum(h.confidence for h in half) / 40 for half in (new[:40], new[40:])]
    assert means == pytest.approx(list(shares.values()), abs=0.07)
    assert [h.words for h in old] == [h.words for h in new]
    assert cemt.inspect(after)["levels"]["sentence"]["correct"] == "a reviewer marked it as kept"

    german = cemt.calibrate(before, segments[:40])
    assert cemt.threshold(german, segments, 0.1).fitted == 40


def test_columns_says_which_heading_has_the_marks(cli, text_model, found, table, rows):
    marked = [(name, source, text, "" if right else "major") for name, source, text, right in rows]
    usual = found(table("usual.csv", "id,source,translation,severity", marked))
    assert found(table("own.csv", "id,source,translation,Schwere", marked), "--columns", "severity:Schwere") == usual

    unfinished = table("unfinished.csv", "id,source,translation,severity,Gut", [(*row, "") for row in marked])
    assert "have no mark" in cli("threshold", text_model, unfinished, "--columns", "kept:Gut").error


def test_a_list_of_errors_may_be_rows_of_a_table_of_verdicts(write):
    job = [cemt.Segment(source=text, hypotheses=[cemt.Hypothesis(text)]) for text in ("- one", "- two")]
    listed = write("wrong.csv", "verdict,flags,source,translation,findings\nreview,copied,'- two,'- two,\n")
    assert [s.hypotheses[0].quality["major_errors"] for s in cemt.with_errors(job, listed)] == [0, 1]
