"""The families that set the translation beside its source: translation, surface and phrase."""

import math
from collections import Counter
from functools import cache

from tests.features.definitions.world import MARKS, RECORDS, mean, over


def stems(words):
    return [word[:6] for word in words]


@cache
def model1(direction):
    """p[word, given word] after five rounds of EM; None is the empty word. Values below 0.001 are dropped."""
    texts = [(record["source"], reference) for record in RECORDS["train"] for reference in record["references"]]
    pairs = [[stems(text.lower().split()) for text in pair[::direction]] for pair in texts]
    p = {(e, f): 1 for fs, es in pairs for e in es for f in [None, *fs]}
    for _ in range(5):
        counts, totals = Counter(), Counter()
        for fs, es in pairs:
            for e in es:
                whole = sum(p[e, f] for f in [None, *fs])
                for f in [None, *fs]:
                    counts[e, f] += p[e, f] / whole
                    totals[f] += p[e, f] / whole
        p = {(e, f): count / totals[f] for (e, f), count in counts.items()}
    return Counter({pair: value for pair, value in p.items() if value >= 0.001})


def log(p):
    return math.log(p + 1e-4)


def link(h, j, allowed):
    """The source position with the best product of both directions, discounted by its distance from the diagonal."""
    e, fs, diagonal = stems(h.words)[j], stems(h.source), (j + 0.5) * len(h.source) / len(h.words) - 0.5

    def merit(i):
        return round(log(model1(1)[e, fs[i]]) + log(model1(-1)[fs[i], e]) - math.log(4 + abs(i - diagonal)), 9)

    return max(allowed, key=merit, default=0)


@cache
def links(h):
    return [link(h, j, range(len(h.source))) for j in range(len(h.words))]


def phrase_of(h, j):
    return next((span for span in h.given["phrases"] if span[2] <= j <= span[3]), None)


@cache
def source_positions(h):
    """Within what the decoder aligned the word to, else within its phrase, else anywhere."""

    def allowed(j):
        ends = [i for i, word in h.given["alignment"] if word == j] or (phrase_of(h, j) or [0, len(h.source) - 1])[:2]
        return range(min(ends), max(ends) + 1) if h.source else []

    return [link(h, j, allowed(j)) for j in range(len(h.words))]


def translation(h):
    es, fs, forward, reverse, to = stems(h.words), stems(h.source), model1(1), model1(-1), links(h)
    explained = [max((forward[e, f] for f in fs), default=0) for e in es]
    covered = [max((reverse[f, e] for e in es), default=0) for f in fs]
    source_logs = [log(mean(reverse[f, e] for e in [None, *es])) for f in fs]
    steps = [now - before for before, now in zip([-1, *to], to, strict=False)]
    return {
        "length_ratio": math.log((len(es) + 1) / (len(fs) + 1)),
        "character_ratio": math.log((len("".join(h.forms)) + 1) / (len("".join(h.source_forms)) + 1)),
        "model1": [log(mean(forward[e, f] for f in [None, *fs])) for e in es],
        "model1_max": [log(p) for p in explained],
        "model1_back": [log(max((reverse[f, e] for f in fs), default=0)) for e in es],
        "unexplained_words": mean(p < 0.1 for p in explained),
        "reverse_model1": sum(source_logs),
        "reverse_model1_mean": mean(source_logs),
        "reverse_model1_max": mean(map(log, covered)),
        "untranslated_words": mean(p < 0.1 for p in covered),
        "monotonicity": mean(step >= 0 for step in steps),
        "link_jump": [abs(step - 1) for step in steps],
        "link_offset": [abs(over(i + 0.5, len(fs)) - (j + 0.5) / len(es)) for j, i in enumerate(to)],
        "link_sharing": [to.count(i) for i in to],
        "linked_source_share": over(len(set(to)), len(fs)),
    }


def has_letter(word):
    return any(character.isalpha() for character in word)


def number(word):
    """Its digits, if it has any."""
    return "".join(character for character in word if character.isdigit())


def punctuation(word):
    """The mark that it is, if it is one."""
    return "" if has_letter(word) or number(word) else MARKS.get(word, word)


def surface(h):
    copied = [has_letter(word) and word in h.source for word in h.words]
    values = {
        "is_copied": copied,
        "copied_share": over(sum(copied), sum(map(has_letter, h.words))),
        "is_cognate": [has_letter(word) and word[:4] in [f[:4] for f in h.source] for word in h.words],
        "other_ending": punctuation("".join(h.words[-1:])) != punctuation("".join(h.source[-1:])),
    }
    for kind in (number, punctuation):
        ours, theirs = list(map(kind, h.words)), list(map(kind, h.source))
        values[f"invented_{kind.__name__}"] = [item not in ["", *theirs] for item in ours]
        values[f"dropped_{kind.__name__}"] = sum(item not in ["", *ours] for item in theirs)
    return values


def phrase(h):
    spans = [phrase_of(h, j) for j in range(len(h.words))]
    pairs = [(h.source[s[0] : s[1] + 1], h.words[s[2] : s[3] + 1]) if s else ([], []) for s in spans]
    return {
        "phrase_pair": [str(pair) for pair in pairs],
        "phrase_source_words": [len(source) for source, _ in pairs],
        "phrase_words": [len(target) for _, target in pairs],
        "by_rule": [
            c or form in ("Zug_OOV", "<unk>") for c, form in zip(surface(h)["is_copied"], h.forms, strict=True)
        ],
    }
