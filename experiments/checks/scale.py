"""python -m experiments.checks.scale: the CPU time of `cemt check` on jobs of 1, 20,000 and 200,000 segments."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

_PROGRAM = "import sys; from cemt.cli.main import main; main(sys.argv[1:])"


def _word(number: int) -> str:
    return "".join("bdfgklmnpr"[int(digit)] + "a" for digit in str(number)).title()


def main() -> None:
    for size in (1, 20_000, 200_000):
        with tempfile.TemporaryDirectory() as folder:
            job = Path(folder, "job.csv")
            rows = (f"Open the folder {_word(n)},Den Ordner {_word(n)} öffnen\n" for n in range(10**6, 10**6 + size))
            job.write_text("source,translation\n" + "".join(rows), "utf-8")
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run(
                [sys.executable, "-c", _PROGRAM, "check", job, "--languages", "en,de", "--flagged"], check=True
            )
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            print(f"{size:,} segments: {sum(usage[:2]) - before:.1f} s, {usage.ru_maxrss // 1024} MB", flush=True)


if __name__ == "__main__":
    main()
