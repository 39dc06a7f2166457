"""A model's audits, one a line in a file beside it."""

from pathlib import Path

import msgspec

from cemt.decisions.audit import Audit
from cemt.errors import InputError
from cemt.estimator.pairs import pair_title
from cemt.tables import Estimate, Table

_FILE = "audits.jsonl"


def read_history(folder: Path) -> list[Audit]:
    """Oldest first. Those of models that the folder held before are among them."""
    if not (folder / _FILE).is_file():
        return []
    try:
        return msgspec.json.Decoder(Audit).decode_lines((folder / _FILE).read_bytes())
    except msgspec.DecodeError as error:
        raise InputError(f"{folder / _FILE} is damaged ({error}); mend it, or move it away") from None


def add_to_history(folder: Path, audit: Audit) -> list[Audit]:
    """The history with it. An audit that is run twice stands once."""
    history = read_history(folder)
    if audit not in history:
        with (folder / _FILE).open("ab") as file:
            file.write(msgspec.json.encode(audit) + b"\n")
        history.append(audit)
    return history


def history_table(history: list[Audit]) -> Table:
    rows = [
        [
            audit.date,
            pair_title(name),
            pair.cut,
            pair.marked,
            Estimate(pair.precision, pair.precision_interval),
            Estimate(pair.guaranteed, form="g"),
            pair.status,
        ]
        for audit in history
        for name, pair in audit.languages.items()
    ]
    return Table(["date", "languages", "cut", "marks", "precision", "guaranteed", "status"], rows)  # type: ignore[arg-type]
