"""Two small real models, and tiny random ones of other architectures."""

import io
import json

import pytest
import torch

from cemt.translate import load

CHAT = "{% for m in messages %}<user>{{ m.content }}{% endfor %}{% if add_generation_prompt %}<bot>{% endif %}"
TINY = {
    "d_model": 16,
    "max_position_embeddings": 64,
    "init_std": 0.5,
    **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in (("layers", 1), ("attention_heads", 2))},
}


@pytest.fixture(scope="session")
def transformers():
    torch.set_num_threads(1)
    return pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def t5(transformers):
    return load("google-t5/t5-small", prompt="translate English to German: {source}")


@pytest.fixture(scope="session")
def gpt2(transformers):
    return load("distilbert/distilgpt2", prompt="English: Yes.\nGerman: Ja.\nEnglish: {source}\nGerman: ")


@pytest.fixture(scope="session")
def tiny(transformers, tmp_path_factory):
    """Folders by kind: marian, m2m, nllb, mbart and chat."""
    root = tmp_path_factory.mktemp("tiny")
    folders = {}

    def save(kind, tokenizer, model):
        folders[kind] = str(root / kind)
        tokenizer.save_pretrained(folders[kind])
        model.save_pretrained(folders[kind])

    torch.manual_seed(0)
    for kind, tokenizer in letter_tokenizers(transformers, root).items():
        family = {"marian": "marian", "mbart": "mbart"}.get(kind, "m2m_100")
        size = len(tokenizer) + (len(tokenizer.lang_code_to_id) if kind == "m2m" else 0)
        ids = {"pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1 if kind == "marian" else 2}
        config = transformers.AutoConfig.for_model(family, vocab_size=size, **ids, **TINY)
        save(kind, tokenizer, transformers.AutoModelForSeq2SeqLM.from_config(config))
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2", chat_template=CHAT)
    config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=2, n_positions=64, initializer_range=0.5)
    save("chat", tokenizer, transformers.AutoModelForCausalLM.from_config(config))
    return folders


def letter_tokenizers(transformers, folder):
    proto = io.BytesIO()
    pytest.importorskip("sentencepiece").SentencePieceTrainer.train(
        sentence_iterator=iter(["das ist gut"]), model_writer=proto, model_type="char", minloglevel=2
    )
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *"▁adgistu"]
    vocab = {piece: number for number, piece in enumerate(pieces)}
    (spm := folder / "letters.model").write_bytes(proto.getvalue())
    (table := folder / "vocab.json").write_text(json.dumps(vocab))
    return {
        "marian": transformers.MarianTokenizer(str(spm), str(spm), str(table)),
        "m2m": transformers.M2M100Tokenizer(str(table), str(spm)),
        "nllb": transformers.NllbTokenizer(vocab=vocab, merges=[]),
        "mbart": transformers.MBartTokenizer(vocab=[(piece, -1.0) for piece in pieces]),
    }
