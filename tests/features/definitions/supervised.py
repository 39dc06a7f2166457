"""The family that learns from the training labels: prior."""

import math
from collections import Counter, defaultdict
from functools import cache

import numpy as np
from sklearn.linear_model import Ridge

from tests.features.definitions.bilingual import links, stems
from tests.features.definitions.world import TRAIN, grams, mean


def contexts(words):
    padded = ["<s>", *words, "</s>"]
    return [
        {"all": "", "word": word, "suffix": word[-3:], "left": (a, word), "right": (word, b), "both": (a, word, b)}
        for a, word, b in zip(padded, words, padded[2:], strict=False)
    ]


@cache
def seen():
    """For each view and key: the weight and the label of every time that it occurs in training."""
    found = defaultdict(list)
    for h in TRAIN:
        for context, tag in zip(contexts(h.words), h.given["tags"], strict=True):
            for key in context.items():
                found[key].append((1 / len(h.list), tag == "OK"))
        for stem in stems(h.source):
            found["source", stem].append((1 / len(h.list), mean(tag == "OK" for tag in h.given["tags"])))
    return found


def smoothed(view, key, backoff):
    return (sum(w * label for w, label in seen()[view, key]) + 3 * backoff) / (sum(w for w, _ in seen()[view, key]) + 3)


def terms(words):
    return {*grams(words, 1), *grams(words, 2), *(f"{w[:4]}-" for w in words), *(f"-{w[-3:]}" for w in words)}


@cache
def regression(side):
    """Ridge regression on unit-length idf vectors, in which each list weighs 1."""
    weights, frequency = [1 / len(h.list) for h in TRAIN], Counter()
    for h, weight in zip(TRAIN, weights, strict=True):
        frequency.update(dict.fromkeys(terms(getattr(h, side)), weight))

    def vector(h):
        present = terms(getattr(h, side))
        idf = np.array([(term in present) * (1 + math.log(sum(weights) / n)) for term, n in frequency.items()])
        return idf / (np.linalg.norm(idf) or 1)

    values = np.array([-h.given["quality"]["hter"] for h in TRAIN])
    values -= np.average(values, weights=weights)
    ridge = Ridge(alpha=3, fit_intercept=False).fit(list(map(vector, TRAIN)), values, weights)
    return lambda h: vector(h) @ ridge.coef_


def prior(h):
    overall, values = smoothed("all", "", 0.5), defaultdict(list)
    for context in contexts(h.words):
        p = {view: smoothed(view, context[view], overall) for view in ("word", "suffix")}
        p |= {view: smoothed(view, context[view], p["word"]) for view in ("left", "right")}
        p["context"] = smoothed("both", context["both"], (p["left"] + p["right"]) / 2)
        for view, chance in p.items():
            values[view].append(math.log(chance / (1 - chance)))
    excess = [smoothed("source", stem, overall) - overall for stem in stems(h.source)]
    return {f"{view}_prior": values[view] for view in ("word", "suffix", "left", "right", "context")} | {
        "prior_count": [math.log(1 + sum(w for w, _ in seen()["word", word])) for word in h.words],
        "source_prior": mean(excess),
        "linked_source_prior": [excess[i] if excess else 0 for i in links(h)],
        "target_regression": regression("words")(h),
        "source_regression": regression("source")(h),
    }
