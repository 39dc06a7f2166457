"""The encoder family, on a tiny random BERT whose pieces are letters."""

from functools import cache

import numpy as np
import torch
import transformers
from sklearn.linear_model import Ridge

from tests.features.definitions.world import PAIRS, STRAYS, TRAIN, mean

WIDTH = 12
LAYERS = {"middle": 2, "last": 3}


@cache
def tiny_bert():
    letters = sorted(set("".join([*PAIRS, *PAIRS.values(), *STRAYS, "Fuchs", "fox"])))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, do_lower_case=False)
    config = transformers.BertConfig(
        vocab_size=len(pieces), hidden_size=WIDTH, num_hidden_layers=3, num_attention_heads=2, intermediate_size=16,
        max_position_embeddings=96, initializer_range=0.3,
    )  # fmt: skip
    torch.manual_seed(0)
    return tokenizer, transformers.BertModel(config).eval()


def unit(vector):
    return vector / (np.linalg.norm(vector) or 1)


@cache
def vectors(text):
    """By layer: the direction of the sum of each word's pieces, and of all the pieces."""
    tokenizer, model = tiny_bert()
    given = tokenizer(text.split() or [""], is_split_into_words=True, return_tensors="pt")
    with torch.no_grad():
        states = model(**given, output_hidden_states=True).hidden_states
    owners, found = np.array(given.word_ids()[1:-1]), {}
    for name, layer in LAYERS.items():
        pieces = states[layer][0, 1:-1].half().double().numpy()
        found[name] = [unit(pieces[owners == j].sum(0)) for j in range(len(text.split()))], unit(pieces.sum(0))
    return found


def design(h, level):
    """The rows that the linear maps read; the last column is their intercept."""
    source, target = vectors(h.record["source"]), vectors(h.given["text"])
    if level == "sentence":
        u, v = ([side[layer][1] for layer in LAYERS] for side in (source, target))
        rows = [[*v, *u, *np.abs(np.subtract(u, v))]]
    else:
        rows = [
            [middle, last, np.abs(middle - max(source["middle"][0], key=middle.dot, default=0))]
            for middle, last in zip(target["middle"][0], target["last"][0], strict=True)
        ]
    return [np.append(np.concatenate(row) * WIDTH**0.5, 10) for row in rows]


@cache
def maps(level):
    """The ridge coefficients, and the principal directions in order."""
    rows, weights = zip(*((row, 1 / len(h.list)) for h in TRAIN for row in design(h, level)), strict=True)
    if level == "sentence":
        labels, penalty = [-h.given["quality"]["hter"] for h in TRAIN], 3000
    else:
        labels, penalty = [float(tag == "OK") for h in TRAIN for tag in h.given["tags"]], 10000
    probe = Ridge(alpha=penalty, fit_intercept=False).fit(np.array(rows), labels, np.array(weights)).coef_
    return probe, np.linalg.svd(np.cov(np.transpose(rows), aweights=weights))[2]


def softmax(values):
    return np.exp(values) / np.exp(values).sum()


def aligned(h):
    source, target = vectors(h.record["source"]), vectors(h.given["text"])
    fs, es = source["middle"][0], target["middle"][0]
    links, last_links = ([np.argmax([e @ f for f in source[k][0]] or [0]) for e in target[k][0]] for k in LAYERS)
    covered = {i: max((e @ f for e in es), default=0) for i, f in enumerate(fs)}
    forward = [softmax([20 * e @ f for f in fs]) for e in es]
    back = [softmax([20 * e @ f for e in es]) for f in fs]
    steps = np.diff([-1, *links, len(fs)])
    return {
        "encoder_step_in": steps[:-1],
        "encoder_step_out": steps[1:],
        "encoder_lead": [((i + 0.5) / len(fs) if fs else 0) - (j + 0.5) / len(es) for j, i in enumerate(links)],
        "encoder_crossings": [mean([(i - k) * (j - n) < 0 for n, k in enumerate(links)]) for j, i in enumerate(links)],
        "encoder_sharing": [links.count(i) for i in links],
        "encoder_recall_before": [covered.get(i - 1, 1) for i in links],
        "encoder_recall_after": [covered.get(i + 1, 1) for i in links],
        "encoder_entropy": [-sum(p * np.log(p) for p in its) for its in forward],
        "encoder_round_trip": [sum(p * back[i][j] for i, p in enumerate(its)) for j, its in enumerate(forward)],
        "encoder_steady": [i == k for i, k in zip(links, last_links, strict=True)],
    }


def encoder(h):
    values = aligned(h)
    for layer in LAYERS:
        (fs, source), (es, target) = vectors(h.record["source"])[layer], vectors(h.given["text"])[layer]
        ranked = [sorted((e @ f for f in fs), reverse=True) or [0] for e in es]
        covered = [max((e @ f for e in es), default=0) for f in fs]
        values |= {
            f"encoder_{layer}_similarity": source @ target,
            f"encoder_{layer}_match": [its[0] for its in ranked],
            f"encoder_{layer}_margin": [its[0] - its[:2][-1] for its in ranked],
            f"encoder_{layer}_rivalry": [
                its[0] - covered[np.argmax([e @ f for f in fs])] if fs else 0 for e, its in zip(es, ranked, strict=True)
            ],
            f"encoder_{layer}_recall": mean(covered),
            f"encoder_{layer}_worst_recall": min(covered, default=0),
        }
    (sentence,), words = design(h, "sentence"), design(h, "word")
    values |= {f"encoder_sentence_{n + 1}": sentence @ axis for n, axis in enumerate(maps("sentence")[1])}
    values |= {f"encoder_word_{n + 1}": [row @ axis for row in words] for n, axis in enumerate(maps("word")[1])}
    values["encoder_regression"] = sentence @ maps("sentence")[0]
    return values | {"encoder_probe": [row @ maps("word")[0] for row in words]}
