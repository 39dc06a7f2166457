"""The strings of five Android apps, with their translations by people."""

import csv
import gzip
from pathlib import Path


def strings(data: Path) -> list[dict[str, str]]:
    """One row a string, with a column for each language. `data` is the folder that holds android-strings."""
    with gzip.open(data / "android-strings" / "strings.tsv.gz", "rt", encoding="utf-8", newline="\n") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
