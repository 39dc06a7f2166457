"""The list of features, for the terminal, the docs and other programs."""

import json

from cemt.features.catalogue import catalogue

_FIELDS = ("name", "level", "family", "groups", "needs", "description")


def feature_table(level: str | None, style: str) -> str:
    """NAME stands for each key that the data has under `features`."""
    features = sorted((f for f in catalogue(["NAME"]) if level in (None, f.level)), key=lambda f: f.level)
    if style == "json":
        return json.dumps([{field: getattr(f, field) for field in (*_FIELDS, "version")} for f in features], indent=1)
    rows = [
        _FIELDS,
        *((f.name, f.level, f.family, " ".join(f.groups), " ".join(f.needs), f.description) for f in features),
    ]
    if style == "markdown":
        lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
        return "\n".join([lines[0], "|---" * len(_FIELDS) + "|", *lines[1:]])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
