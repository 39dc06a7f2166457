import re
import shlex
from pathlib import Path

from experiments import guide_files

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def test_every_command_of_the_guide_runs(cli, tmp_path, monkeypatch):
    setup, *commands = (block.replace("\\\n", "") for block in blocks("sh"))
    assert setup == "python -m experiments.guide_files guide\ncd guide\n"
    guide_files.main(tmp_path)
    monkeypatch.chdir(tmp_path)
    said = ""
    for line in "".join(commands).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        ran = cli(*arguments)
        assert (program, ran.status) == ("cemt", 0), ran.err
        assert "warning" not in ran.err
        said += ran.out
    assert "No cut" in said and "The cut is stored" in said
    notes = re.findall(r'<note from="cemt"[^>]*>(\w+)', Path("job-marked.xlf").read_text(encoding="utf-8"))
    assert len(notes) == 120 and set(notes) == {"accept", "review"}
    (program,) = blocks("python")
    exec(program, {})
    assert Path("verdicts.jsonl").read_text(encoding="utf-8").count("\n") == 120
