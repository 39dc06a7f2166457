import pytest

from cemt.translate import load
from cemt.translate.system import Causal

TURN = "<user>{{ messages[0].content }}"


@pytest.fixture(scope="module")
def chat(tiny, transformers, tmp_path_factory):
    """A chat model with a token that opens a thought."""
    folder, system = tmp_path_factory.mktemp("thinker"), load(tiny["chat"], prompt="{source}")
    system.tokenizer.add_tokens(["<think>", "</think>"])
    system.model.resize_token_embeddings(len(system.tokenizer), mean_resizing=False)
    system.tokenizer.save_pretrained(folder)
    system.model.save_pretrained(folder)
    return load(str(folder), prompt="{source}")


@pytest.mark.parametrize(
    ("template", "lead"),
    [
        ("<bot>{% if enable_thinking is false %}<think></think>{% endif %}", "<bot><think></think>"),
        ("<bot>{% if thinking is not false %}Think first.{% endif %}", "<bot>"),
        ("<bot><think>{{ '\n' }}", "<bot><think>\n\n</think>\n\n"),
        ("<|start|>assistant", "<|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_the_model_goes_on_from_after_its_thought(chat, monkeypatch, template, lead):
    monkeypatch.setattr(chat.tokenizer, "chat_template", TURN + template)
    system = Causal(chat.model, chat.tokenizer, "{source}")
    assert system.tokenizer.decode(system.source_ids("Yes.")) == f"<user>Yes.{lead}"


def test_the_model_cannot_start_a_thought_and_one_that_it_spells_out_is_dropped(chat):
    assert chat.tokenizer.convert_tokens_to_ids("<think>") in chat.model.generation_config.suppress_tokens
    assert chat.text(chat.tokenizer("[THINK]Hm.[/THINK] Ja.")["input_ids"]) == "Ja."
