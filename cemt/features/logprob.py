"""What a neural system's token log-probabilities say, and on which words its doubt lies."""

import logging
from functools import cached_property, partial

import numpy as np

from cemt.corpus.pieces import PieceMap
from cemt.corpus.profile import has_end
from cemt.corpus.records import fault
from cemt.corpus.rows import Rows
from cemt.features.family import STATISTICS, Family
from cemt.features.feature import Context, shared
from cemt.features.links import LIKELY, lexicon
from cemt.features.surface import copied
from cemt.features.target import target_lm
from cemt.resources.model1 import MODEL1
from cemt.resources.ngrams import TARGET_LM

logger = logging.getLogger(__name__)

_BANDS = {  # of the word's training count: a doubtful name weighs more than a doubtful article
    "rare": (0, 2, "at most once"),
    "ordinary": (2, 150, "2 to 149 times"),
    "common": (150, np.inf, "150 times or more"),
}


class Tokens(Rows):
    """One row a hypothesis, with an item for each log-probability: its pieces, and perhaps the end of the sentence."""

    def __init__(self, c: Context) -> None:
        super().__init__([len(h.logprobs or ()) for h in c.hypotheses])
        self.logprobs = np.array([value for h in c.hypotheses for value in h.logprobs or ()], np.float64)
        self._chunk = c.chunk

    @cached_property
    def _piece_map(self) -> tuple[PieceMap, np.ndarray]:
        """The words of the pieces, and which tokens are pieces. Without `pieces`, each word is one."""
        chunk, pieces = self._chunk, []
        for n, (h, words) in enumerate(zip(chunk.hypotheses, chunk.words, strict=True)):
            if h.logprobs is not None and h.pieces is None and len(h.logprobs) - len(words) not in (0, 1):
                raise fault(chunk.segment_of(n), f"{len(h.logprobs)} logprobs for {len(words)} words, and no pieces")
            pieces.append([] if h.logprobs is None else words if h.pieces is None else h.pieces)
        piece_map = PieceMap(pieces, chunk.words)
        if mismatched := np.flatnonzero(piece_map.mismatched).tolist():
            cause = "the pieces spell another text, so its words' log-probabilities count as missing"
            more = f" ({len(mismatched) - 1} more like it nearby)" if len(mismatched) > 1 else ""
            logger.warning(fault(chunk.segment_of(mismatched[0]), cause + more))
        return piece_map, self.position < self.spread(np.array([len(each) for each in pieces]))

    def by_word(self, how: str, per_token: np.ndarray | None = None) -> np.ndarray:
        """The "sum", "mean", "min" or "max" over each word's pieces, by default of their log-probabilities."""
        piece_map, is_piece = self._piece_map
        return piece_map.reduce(how, (self.logprobs if per_token is None else per_token)[is_piece])

    @cached_property
    def alternatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The entropy of each token's top pieces, with all others as one more, and the margin between the top two."""
        tops = [top for h in self._chunk.hypotheses for top in h.top_logprobs or [[]] * len(h.logprobs or ())]
        rows = Rows([len(top) for top in tops])
        logs = np.array([value for top in tops for value in sorted(top, reverse=True)])
        p = np.exp(logs)
        rest = np.maximum(1 - rows.sum(p), 1e-12)
        margin = rows.sum(p * (rows.position == 0)) - rows.sum(p * (rows.position == 1))
        return -rows.sum(p * logs) - rest * np.log(rest), margin


_tokens = shared(Tokens)


@shared
def _word_logprob(c: Context) -> np.ndarray:
    return _tokens(c).by_word("sum")


def _statistic(c: Context, how: str) -> np.ndarray:
    return getattr(_tokens(c), how)(_tokens(c).logprobs)


def _share_below(c: Context, percent: int) -> np.ndarray:
    return _tokens(c).mean(_tokens(c).logprobs < np.log(percent / 100))


def _percentile(c: Context, percent: int) -> np.ndarray:
    tokens = _tokens(c)
    ranked = np.append(tokens.logprobs[np.lexsort((tokens.logprobs, tokens.owner))], 0)
    place = tokens.starts + (percent / 100 * (tokens.lengths - 1)).astype(np.int64)
    return ranked[np.where(tokens.lengths, place, -1)]


def _window(c: Context) -> np.ndarray:
    def around(values: np.ndarray) -> np.ndarray:
        before, after = c.target.previous(values, 0), c.target.following(values, 0)
        return c.target.previous(before, 0) + before + values + after + c.target.following(after, 0)

    return around(_word_logprob(c)) / around(np.ones(c.target.size))


def _end(c: Context) -> np.ndarray:
    cut_off = [h.finish_reason == "length" and not has_end(h) for h in c.hypotheses]
    return np.where(cut_off, np.nan, [h.logprobs[-1] if h.logprobs else 0.0 for h in c.hypotheses])


def _in_band(c: Context, band: str, doubt: bool = False) -> np.ndarray:
    counts, (low, high, _) = target_lm(c).counts[0], _BANDS[band]
    values = -np.expm1(_word_logprob(c)) if doubt else _word_logprob(c)
    return c.target.mean(values * ((counts >= low) & (counts < high)))


def features() -> Family:
    family = Family("logprob", ("BD", "T"), needs=("logprobs",))
    base, with_top = family.having(groups=("Base", "T")), family.having(needs=("top_logprobs",))

    total = base.word("logprob", "Sum of the log-probabilities of the word's pieces", _word_logprob)
    base.word("logprob_min", "Lowest log-probability of the word's pieces", lambda c: _tokens(c).by_word("min"))
    base.word("logprob_max", "Highest log-probability of the word's pieces", lambda c: _tokens(c).by_word("max"))
    doubt = family.word(
        "log_doubt",
        "Log of (0.001 less the mean log-probability of the word's pieces), which spreads out the confident words",
        lambda c: np.log(1e-3 - np.minimum(_tokens(c).by_word("mean"), 0)),
    )
    pieces = family.word("pieces", "Pieces in the word", lambda c: _tokens(c).by_word("sum", np.ones(_tokens(c).size)))
    family.neighbours(total)
    window = family.word("window_logprob", "Mean log-probability of the words within two of it", _window)
    family.summarize(window, "min", "max")
    family.summarize(pieces, "mean", "max")
    family.summarize(doubt, "mean")

    for how, title in STATISTICS.items():
        description = f"{title} of the token log-probabilities"
        statistic = base.sentence(f"token_logprob_{how}", description, partial(_statistic, how=how))
        if how in ("mean", "std"):
            family.spread(statistic)
    for percent in (25, 50, 75):
        description = f"The token log-probability {percent}% of the way up from the lowest, rounded down"
        family.sentence(f"token_logprob_p{percent}", description, partial(_percentile, percent=percent))
    for percent in (20, 50):
        description = f"Share of the tokens with a probability below {percent}%"
        family.sentence(f"tokens_below_{percent}", description, partial(_share_below, percent=percent))
    family.sentence(
        "first_logprob",
        "Log-probability of the first token",
        lambda c: np.array([h.logprobs[0] if h.logprobs else 0.0 for h in c.hypotheses]),
    )
    family.spread(base.sentence("end_logprob", "Log-probability of the end of the sentence", _end, needs=("eos",)))

    entropy = with_top.word(
        "entropy",
        "Highest entropy among the alternatives to one of the word's pieces",
        lambda c: _tokens(c).by_word("max", _tokens(c).alternatives[0]),
    )
    margin = with_top.word(
        "margin",
        "Lowest lead, in probability, of the top alternative over the second at one of the word's pieces",
        lambda c: _tokens(c).by_word("min", _tokens(c).alternatives[1]),
    )
    family.summarize(entropy, "mean", "max")
    family.summarize(margin, "mean", "min")

    counted, bilingual = family.having(resources=[TARGET_LM]), family.having(groups=("BD", "ST"))
    for band, (_, _, often) in _BANDS.items():
        over, in_band = f"over the words seen {often} in training, divided by all words", partial(_in_band, band=band)
        counted.sentence(f"{band}_logprob", f"Sum of the log-probability {over}", in_band)
        counted.sentence(f"{band}_doubt", f"Sum of (1 less the probability) {over}", partial(in_band, doubt=True))
    bilingual.sentence(
        "unexplained_logprob",
        f"Sum of the log-probability over the words that Model 1 gives under {LIKELY}, divided by all words",
        lambda c: c.target.mean(_word_logprob(c) * (lexicon(c).highest("forward") < LIKELY)),
        resources=[MODEL1],
    )
    bilingual.sentence(
        "copied_logprob",
        "Sum of the log-probability over the words copied from the source, divided by all words",
        lambda c: c.target.mean(_word_logprob(c) * copied(c)),
    )
    return family
