"""The families that read what the system printed: base, nbest, posterior, wordnet and logprob."""

import math
from collections import Counter
from itertools import pairwise
from statistics import pstdev

from rapidfuzz.distance import Levenshtein

from tests.features.definitions.bilingual import model1, source_positions, stems, surface
from tests.features.definitions.monolingual import lm
from tests.features.definitions.world import STATISTICS, grams, mean, over


def base(h):
    def outside(other):
        return other.given.get("features", {"NAME": 0})["NAME"]

    return {
        "score": h.score,
        "score_per_word": h.score / (len(h.words) + 1),
        "score_per_source_word": h.score / (len(h.source) + 1),
        "decoder.NAME": outside(h),
        "decoder.NAME.per_word": outside(h) / (len(h.words) + 1),
        "decoder.NAME.lead": outside(h) - mean(map(outside, h.list)),
    }


WEIGHTS = {
    "frequency": lambda h: 1 / len(h.list),
    "rank": lambda h: 2 * (len(h.list) + 1 - h.rank) / (len(h.list) * (len(h.list) + 1)),
    "posterior": lambda h: h.posterior,
}


def support(h, items, weighting="posterior"):
    """For each of the hypothesis's items, the weight of the hypotheses that have it too."""
    return [sum(WEIGHTS[weighting](other) for other in h.list if item in items(other)) for item in items(h)]


def edits(a, b):
    return Levenshtein.distance(a.words, b.words)


def list_lm(h):
    count = Counter(gram for other in h.list for n in (1, 2, 3) for gram in grams(other.words, n))
    count |= {(): sum(len(other.words) for other in h.list), ("<s>",): len(h.list), ("<s>", "<s>"): len(h.list)}
    return [math.log(mean(count[gram[n:]] / count[gram[n:-1]] for n in range(3))) for gram in grams(h.words, 3)]


def nbest(h):
    size, scores, lengths = len(h.list), [o.score for o in h.list], [len(o.words) for o in h.list]
    centre = min(h.list, key=lambda a: sum(edits(a, b) for b in h.list))
    distance = mean(edits(h, other) for other in h.list if other is not h)
    vocabulary = {word for other in h.list for word in other.words}
    mass = {word: sum(other.posterior for other in h.list if word in other.words) for word in vocabulary}
    return {
        "rank": h.rank,
        "relative_rank": h.rank / size,
        "score_gap": math.log(math.exp(h.score) / math.exp(max(scores))),
        "score_ratio": h.score / max(scores),
        "score_margin": h.score - scores[h.rank] if h.rank < size else 0,
        "log_posterior": max(-50, math.log(h.posterior)),
        "list_size": size,
        "score_spread": pstdev(scores),
        "best_score": max(scores),
        "list_entropy": -sum(other.posterior * math.log(other.posterior) for other in h.list),
        "list_repeats": 1 - len({tuple(other.words) for other in h.list}) / size,
        "copies": sum(other.words == h.words for other in h.list),
        "list_mean_length": mean(lengths),
        "list_length_spread": pstdev(lengths),
        "length_to_list": len(h.words) / mean(lengths),
        "list_words_per_source_word": over(sum(lengths), len(h.source)),
        "list_vocabulary": over(len(vocabulary), len(h.source)),
        "centre_distance": edits(h, centre),
        "first_distance": edits(h, h.list[0]),
        "mean_distance": distance,
        "mean_distance_per_word": distance / mean(lengths),
        "omitted_mass": sum(mass[word] for word in vocabulary - set(h.words)) / sum(mass.values()),
        "list_lm": list_lm(h),
    } | {
        f"list_{n}gram_{weighting}": mean(support(h, lambda other, n=n: grams(other.words, n), weighting))
        for n in (2, 4)
        for weighting in ("frequency", "posterior")
    }


def posterior(h):
    places = {
        "any": lambda other: other.words,
        "source": lambda other: list(zip(other.words, source_positions(other), strict=True)),
        "target": lambda other: list(enumerate(other.words)),
    }
    first = h.list[:16]
    missed = {o: {e.dest_pos for e in Levenshtein.editops(o.words, h.words) if e.tag != "delete"} for o in first}
    bigrams = support(h, lambda other: grams(other.words, 2))
    return {f"{place}_{w}": support(h, items, w) for place, items in places.items() for w in WEIGHTS} | {
        "window_posterior": [
            sum(other.posterior * other.words[max(j - 2, 0) : j + 3].count(word) for other in h.list)
            for j, word in enumerate(h.words)
        ],
        "levenshtein_posterior": [
            sum(o.posterior for o in first if j not in missed[o]) / sum(o.posterior for o in first)
            for j in range(len(h.words))
        ],
        "count_posterior": [
            sum(other.posterior for other in h.list if other.words.count(word) >= h.words[: j + 1].count(word))
            for j, word in enumerate(h.words)
        ],
        "bigram_posterior": bigrams,
        "next_bigram_posterior": [*bigrams, 1][1:],
    }


def wordnet(h):
    from nltk.corpus import wordnet

    def similarity(a, b):
        senses = [(x, y) for x in wordnet.synsets(a)[:3] for y in wordnet.synsets(b)[:3] if x.pos() == y.pos()]
        return 1 if a == b else max([0] + [x.path_similarity(y) or 0 for x, y in senses])

    def counterparts(word, position):
        for other in h.list[:3]:
            there = [w for w, at in zip(other.words, source_positions(other), strict=True) if at == position]
            yield from [word] if word in there else there[:1]

    rivals = [(word, list(counterparts(word, at))) for word, at in zip(h.words, source_positions(h), strict=True)]
    return {
        "wordnet_similarity": [sum(similarity(word, w) for w in its) / len(h.list[:3]) for word, its in rivals],
        "wordnet_senses": [len(wordnet.synsets(word)) for word in h.words],
        "wordnet_top_senses": [sum(len(wordnet.synsets(w)) for w in its) for _, its in rivals],
    }


def logprob(h):
    tokens = h.given.get("logprobs", [0])
    ends = [n + 1 for n, piece in enumerate(h.given.get("pieces", [])) if not piece.endswith("@@")]

    def by_word(per_token):
        return [per_token[start:end] for start, end in pairwise([0, *ends])]

    tops = [sorted(map(math.exp, top), reverse=True) for top in h.given.get("top_logprobs", [])]
    sums, counts = [sum(its) for its in by_word(tokens)], lm("target").counts(h.words, 1)
    kinds = {
        "rare": [count <= 1 for count in counts],
        "ordinary": [2 <= count <= 149 for count in counts],
        "common": [count >= 150 for count in counts],
        "unexplained": [all(model1(1)[e, f] < 0.1 for f in stems(h.source)) for e in stems(h.words)],
        "copied": surface(h)["is_copied"],
    }
    of_kind = {kind: [x if is_one else 0 for x, is_one in zip(sums, its, strict=True)] for kind, its in kinds.items()}
    return {
        **{f"{kind}_logprob": mean(logs) for kind, logs in of_kind.items()},
        **{f"{kind}_doubt": mean(1 - math.exp(x) for x in logs) for kind, logs in of_kind.items()},
        "logprob": sums,
        "logprob_min": [min(its) for its in by_word(tokens)],
        "logprob_max": [max(its) for its in by_word(tokens)],
        "log_doubt": [math.log(0.001 - mean(its)) for its in by_word(tokens)],
        "pieces": [len(its) for its in by_word(tokens)],
        "window_logprob": [mean(sums[max(j - 2, 0) : j + 3]) for j in range(len(sums))],
        **{f"token_logprob_{name}": statistic(tokens) for name, statistic in STATISTICS.items()},
        **{f"token_logprob_p{p}": sorted(tokens)[p * (len(tokens) - 1) // 100] for p in (25, 50, 75)},
        **{f"tokens_below_{p}": mean(math.exp(token) < p / 100 for token in tokens) for p in (20, 50)},
        "first_logprob": tokens[0],
        "end_logprob": tokens[-1],
        "entropy": [max(-sum(p * math.log(p) for p in [*top, 1 - sum(top)]) for top in its) for its in by_word(tops)],
        "margin": [min(top[0] - sum(top[1:2]) for top in its) for its in by_word(tops)],
    }
