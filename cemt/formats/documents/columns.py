"""Which column of a table holds what."""

import re
from collections.abc import Sequence

from cemt.errors import InputError

TEXT_ROLES = ("id", "source", "translation", "reference")
DETAILS = ("languages", "source_language", "target_language", "key", "max_length", "note", "system", "severity", "file")
FEATURE = "features."  # begins the role of an outside score; any other role is the name of a human score

_HEADINGS = {
    "id": "id|segmentid|segid",
    "source": "(source|src|original)(text|segment|sentence)?",
    "translation": "(translation|machinetranslation|mt|rawmt|target|tgt|hypothesis|hyp)(text|segment|output)?",
    "reference": r"(postedit(ed|ing)?|pe|mtpe|reference|ref)(text|translation)?\d*",
    "da": "da|zmean",
    "hter": "hter",
    "mqm": "mqm",
    "kept": "(meaning)?kept",
    "score": "score",
    "quality": "quality",
    "languages": "languages|lang(uage)?pair|lp",
    "source_language": "(source|src)(lang|language|locale)",
    "target_language": "(target|tgt|trg)(lang|language|locale)|locale",
    "key": "key|string(id|key)|resname",
    "max_length": "max(imum)?(length|chars|characters)|char(acter)?limit",
    "note": "notes?|dev(elopers?)?(note|comment)s?|description|context",
    "system": "(mt)?(system|engine)",
    "severity": "(error)?severity(level)?",
    "file": "file(name)?|document",
}


class Columns:
    """The `columns` setting: roles by position (`source,translation`), or `role:Heading` pairs, or nothing."""

    def __init__(self, setting: Sequence[str]) -> None:
        pairs = [re.split("[:=]", entry, maxsplit=1) for entry in setting]
        if len({len(pair) for pair in pairs}) > 1:
            raise InputError(f"columns are all roles or all ROLE:HEADING pairs, not {','.join(setting)}")
        self.by_position = [_role(pair[0]) for pair in pairs if len(pair) == 1]
        self.by_heading = {pair[1]: _role(*pair) for pair in pairs if len(pair) == 2}
        self.named = {*self.by_position, *self.by_heading.values()}  # the roles that the user has given
        if self.by_position and "translation" not in self.by_position:
            raise InputError(f"none of the columns {','.join(setting)} is the translation (or target)")

    @property
    def expected(self) -> str:
        """What a header must have, and what to do if there is none."""
        if self.by_position:
            return f"the {len(self.by_position)} columns that were named: the first row has fewer fields"
        named = [heading for heading, role in self.by_heading.items() if role == "translation"]
        return (
            f"a column {f'{named[0]!r} ' if named else ''}for the translation; name the columns, as in --columns "
            "source:English,translation:German, or where there is no header, --columns source,translation,post-edit "
            "(data.columns, or data.extra_columns)"
        )

    def rank(self, cells: Sequence[str]) -> int:
        """For `find_tables`: the header is the row with the translation and the most other roles."""
        roles = self.roles(cells)
        if not self.by_position:
            return len(set(roles) - {None}) if "translation" in roles else 0
        if len(cells) < len(roles):
            return 0
        texts = [cell for cell, role in zip(cells, roles, strict=True) if role in TEXT_ROLES]
        return 2 if len(cells) > 1 and all(map(usual_role, texts)) else 1

    def roles(self, header: Sequence[str]) -> list[str | None]:
        """The role of each heading. A role that the setting assigns goes to no other column."""
        if self.by_position:
            return [*self.by_position, *[None] * (len(header) - len(self.by_position))]
        assigned = {_fold(heading): role for heading, role in self.by_heading.items()}
        usual = [usual_role(heading) for heading in header]
        return [
            assigned.get(_fold(heading), None if role in assigned.values() else role)
            for heading, role in zip(header, usual, strict=True)
        ]

    def check(self, header: Sequence[str], origin: str) -> None:
        """Refuse a header that lacks a named column, or has two for one role."""
        if self.by_position:
            return
        present = {_fold(heading) for heading in header}
        if missing := [heading for heading in self.by_heading if _fold(heading) not in present]:
            raise InputError(f"{origin}: no column {missing[0]!r} among {', '.join(header)}")
        roles = self.roles(header)
        for role in dict.fromkeys(roles):
            if role not in (None, "reference", *DETAILS) and roles.count(role) > 1:
                rivals = [heading for heading, each in zip(header, roles, strict=True) if each == role]
                raise InputError(
                    f"{origin}: the columns {' and '.join(rivals)} could each be the {role}; "
                    f"choose with --columns {role}:{rivals[0]} (data.columns)"
                )


def usual_role(heading: str) -> str | None:
    """What a heading commonly means, whatever its case, punctuation and note in brackets, as in `Source (en)`."""
    if heading.strip().lower().startswith(FEATURE):
        return FEATURE + heading.strip()[len(FEATURE) :]
    folded = _fold(re.sub(r"[(\[].*", "", heading))
    return next((role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, folded)), None)


def _role(name: str, heading: str = "") -> str | None:
    if f"{name.strip()}." == FEATURE and heading:
        return FEATURE + heading.strip()
    return None if name.strip() in ("", "-", "skip") else usual_role(name) or name.strip()


def _fold(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())
