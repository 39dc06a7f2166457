"""Help with typing a command: Tab, and the word that a mistyped one meant."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("scroe", "score"),
        ("score model input --ouput x", "--output"),
        ("threshold model input --precison 0.9", "--precision"),
        ("summarize runs --format cvs", "csv"),
    ],
)
def test_a_mistyped_verb_option_or_choice(cli, capsys, line, meant):
    with pytest.raises(SystemExit, match="2"):
        cli(*line.split())
    assert capsys.readouterr().err.endswith(f"; did you mean {meant}?\n")


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("--multirn", "--multirun"),
        ("trainer.epoch=3", "trainer.epochs"),
        ("+trainer.epoch=3", "trainer.epochs"),
        ("epochs=3", "trainer.epochs"),
        ("trianer.epochs=3", "trainer"),
        ("model.hiden=3", "model.hidden"),
        ("prest=best", "preset"),
        ("word.model=naive_bays", "naive_bayes"),
        ("hydra.run.dri=x", "hydra.run.dir"),
    ],
)
def test_a_mistyped_key_or_option_of_train(cli, tmp_path, monkeypatch, word, meant):
    monkeypatch.chdir(tmp_path)
    assert cli("train", word).error.endswith(f"; did you mean {meant}?")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("mod", "model. model="),
        ("trainer.pat", "trainer.patience="),
        ("-m seed=0,1 model=trees model.lea", "model.learning_rate= model.leaves="),
        ("-m word.model=raw,nai", "word.model=raw,naive_bayes"),
        ("nonsense=1 see", "seed="),
        ("data.train=c", "data.train=conf/"),
        ("--config-dir conf model=mi", "model=mine model=mixture"),
        ("hydra/launcher=b", "hydra/launcher=basic"),
        ("--mul", "--multirun"),
    ],
)
def test_what_tab_offers_after_train(cli, write, tmp_path, monkeypatch, line, offered):
    write("conf/model/mine.yaml", "_target_: mine.Mine")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMP_LINE", f"cemt train {line}")
    assert cli("train", "-sc", "query=bash").out.split() == offered.split()


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
@pytest.mark.parametrize(("line", "offered"), [("cemt summ", "summarize"), ("cemt train -m sentence=ni", "nist")])
def test_the_script_completes_in_bash(cli, line, offered):
    script = cli("completion", "bash").out
    assert cli("train", "-sc", "install=bash").out == script
    tab = "COMP_POINT=${#COMP_LINE}; $(complete -p cemt | awk '{print $(NF-1)}') cemt; echo ${COMPREPLY[@]}"
    environment = os.environ | {"COMP_LINE": line, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", f"{script}\n{tab}"], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == [offered]
