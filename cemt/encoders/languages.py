"""The languages that an encoder was pretrained on, where its makers list them."""

from cemt.corpus.languages import UNKNOWN, language_of

_PRETRAINED_ON = {
    "sentence-transformers/LaBSE": """
        af am ar as az be bg bn bo bs ca ceb co cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha haw he hi hmn
        hr ht hu hy id ig is it ja jv ka kk km kn ko ku ky la lb lo lt lv mg mi mk ml mn mr ms mt my ne nl no ny or pa
        pl pt ro ru rw si sk sl sm sn so sq sr st su sv sw ta te tg th tk tl tr tt ug uk ur uz vi wo xh yi yo zh zu
    """
}


def uncovered(encoder: str | None, tags: set[str]) -> list[str]:
    """The languages of these tags that the encoder is known not to cover."""
    if encoder not in _PRETRAINED_ON or not tags:
        return []
    return sorted({*map(language_of, tags)} - {UNKNOWN, *map(language_of, _PRETRAINED_ON[encoder].split())})
