import json
from statistics import fmean

import jiwer
import pytest
import sacrebleu

import cemt


def lines(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def test_lists_are_ordered_by_confidence_before_top_applies(cli, toy, toy_run):
    plain, reranked, best = (
        lines(cli("score", toy_run, toy.folder / "test.jsonl", *more))
        for more in ([], ["--rerank"], ["--rerank", "--top", 1])
    )
    for given, ordered, top in zip(plain, reranked, best, strict=True):
        ranked = [h | {"rank": n} for n, h in enumerate(given["hypotheses"])]
        assert ordered["hypotheses"] == sorted(ranked, key=lambda h: -h["confidence"])
        assert top["hypotheses"] == ordered["hypotheses"][:1]
    assert any(result["hypotheses"][0]["rank"] for result in best)


def test_the_figures_are_sacrebleus_and_jiwers(cli, toy, toy_run):
    data, records = toy.folder / "test.jsonl", toy.records("test")
    references = [record["references"][0] for record in records]
    metrics = json.loads(cli("evaluate", toy_run, data, "--rerank", "--json").out)
    choices = {"first": records, "reranked": lines(cli("score", toy_run, data, "--rerank"))}
    texts = {name: [its["hypotheses"][0]["text"] for its in lists] for name, lists in choices.items()}
    assert list(metrics) == ["first", "reranked", "oracle"]
    for name, its in texts.items():
        assert {key: metrics[name][key] for key in ("bleu", "chrf", "wer", "changed")} == pytest.approx(
            {
                "bleu": sacrebleu.corpus_bleu(its, [references]).score / 100,
                "chrf": sacrebleu.corpus_chrf(its, [references]).score / 100,
                "wer": jiwer.wer(references, its),
                "changed": sum(map(str.__ne__, its, texts["first"])) / len(its),
            }
        )
    assert f"{100 * metrics['reranked']['bleu']:.2f}" in cli("evaluate", toy_run, data, "--rerank").out


def test_each_system_is_measured_and_references_may_differ_in_number(text_run):
    def segment(source, a, b, *references):
        hypotheses = [cemt.Hypothesis(a, system="a"), cemt.Hypothesis(b, system="b")]
        return cemt.Segment(source=source, hypotheses=hypotheses, references=list(references), ranked=False)

    segments = [
        segment("kara kase kati kavo", "", "béch béll bénd bérk", "béch béll bénd bérk"),
        segment("lora lose", "hust", "dach dall", "fich", "dach dall"),
    ]
    metrics = cemt.evaluate_reranking(cemt.load(text_run), segments)
    assert metrics["system a"] == metrics["first"] and metrics["first"]["wer"] == 1
    assert metrics["oracle"] == metrics["system b"] == pytest.approx({"bleu": 1, "chrf": 1, "wer": 0, "changed": 1})


def test_wer_takes_the_nearest_reference(text_run):
    lists = {"a b c": ["a x x x", "a b"], "d": ["d e", "f g h"], "x": [""]}
    segments = [cemt.Segment(source="kara", hypotheses=[cemt.Hypothesis(h)], references=r) for h, r in lists.items()]
    assert cemt.evaluate_reranking(cemt.load(text_run), segments)["first"]["wer"] == (1 + 1 + 1) / (2 + 2 + 0)


@pytest.mark.parametrize(("options", "gold", "best"), [([], "hter", min), (["--gold", "da"], "da", max)])
def test_human_scores_need_no_references(cli, toy, toy_run, file_of, options, gold, best):
    records = [record | {"references": []} for record in toy.records("test")]
    path, scores = file_of(records), [[h["quality"][gold] for h in record["hypotheses"]] for record in records]
    ranks = [result["hypotheses"][0]["rank"] for result in lines(cli("score", toy_run, path, "--rerank"))]
    metrics = json.loads(cli("evaluate", toy_run, path, "--rerank", "--json", *options).out)
    assert {name: figures[gold] for name, figures in metrics.items()} == pytest.approx(
        {
            "first": fmean(each[0] for each in scores),
            "reranked": fmean(each[rank] for each, rank in zip(scores, ranks, strict=True)),
            "oracle": fmean(map(best, scores)),
        }
    )
    assert cli("evaluate", toy_run, path, "--rerank").out.split()[:4] == ["choice", "hter", "da", "changed"]


def test_it_needs_references_or_human_scores(cli, toy_run, file_of):
    bare = file_of([{"source": "kara", "hypotheses": [{"text": "béch"}]}])
    assert "line 1: no references, nor a human score" in cli("evaluate", toy_run, bare, "--rerank").error
    assert "no human score 'mqm'" in cli("evaluate", toy_run, bare, "--rerank", "--gold", "mqm").error
    assert "no segments" in cli("evaluate", toy_run, file_of([]), "--rerank").error
