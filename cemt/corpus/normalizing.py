"""The normal forms in which texts are compared. Keys in saved models depend on them."""

import unicodedata


def composed(text: str) -> str:
    """Each accent joined to its letter (NFC), so that two encodings of one text are equal."""
    return unicodedata.normalize("NFC", text)


def single_spaced(text: str) -> str:
    """Composed, with one space for each run of white space, and none at the ends."""
    return " ".join(composed(text).split())


def plain(text: str) -> str:
    """Composed, with plain characters for full-width forms, ligatures and the like (NFKC)."""
    return unicodedata.normalize("NFKC", text)


def decomposed(text: str) -> str:
    """Plain characters, with each accent apart from its letter (NFKD)."""
    return unicodedata.normalize("NFKD", text)
