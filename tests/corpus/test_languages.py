import pytest

from cemt.corpus.languages import pair_name, parse_tag


@pytest.mark.parametrize(
    ("spellings", "parts"),
    [
        ("de DE deu ger de.UTF-8", ("de", None, None)),
        ("deu_Latn de-latn", ("de", "Latn", None)),
        ("pt-BR PT_br pt-rBR pt_BR.UTF-8 por-BR pt-BR-x-team", ("pt", None, "BR")),
        ("sr-Latn sr@latin sh srp_Latn", ("sr", "Latn", None)),
        ("zh-Hant-TW cmn_Hant_TW", ("zh", "Hant", "TW")),
        ("es-419", ("es", None, "419")),
        ("de_DE@euro de-DE-1996", ("de", None, "DE")),
        ("he iw heb", ("he", None, None)),
        ("no nb nob nor", ("nb", None, None)),
        ("und mul zxx", ("und", None, None)),
    ],
)
def test_spellings_of_one_tag_are_equal(spellings, parts):
    assert {parse_tag(tag) for tag in spellings.split()} == {parts}


@pytest.mark.parametrize(
    ("languages", "name"),
    [
        (("en-US", "de-AT"), "en-de"),
        (("eng_Latn", "deu_Latn"), "en-de"),
        (("en", "zh-CN"), "en-zh"),
        (("en", "zh-TW"), "en-zh-Hant"),
        (("en", "zho_Hant"), "en-zh-Hant"),
        (("und", "sr@latin"), "und-sr-Latn"),
        (None, "und-und"),
    ],
)
def test_a_pair_has_one_name(languages, name):
    assert pair_name(languages) == name


def test_a_tag_covers_its_varieties_only():
    covered = [("pt", "pt-BR"), ("zh-Hant", "zh-TW"), ("de", "deu_Latn"), ("deu_Latn", "de-AT")]
    apart = [("pt-PT", "pt-BR"), ("pt-BR", "pt"), ("zh-Hant", "zh-CN"), ("de", "nl")]
    assert all(parse_tag(wide).covers(parse_tag(narrow)) for wide, narrow in covered)
    assert not any(parse_tag(first).covers(parse_tag(second)) for first, second in apart)
