import pytest

import cemt
from tests.features.definitions import monolingual, neural, world


def train_on_world(toy, folder, *settings):
    labels = ["sentence=given", "sentence.name=hter", "sentence.head=nll", "word=given", "source_word=given"]
    overrides = [*toy.write(folder, **world.RECORDS), "data.tokenizer=none", f"features.posterior_scale={world.SCALE}"]
    cemt.train([*overrides, *labels, "extraction.export=true", *settings], output=folder)
    return folder


@pytest.fixture(scope="session")
def world_run(toy, tmp_path_factory):
    """A run with every feature but WordNet's. Its folder also holds its ARPA file and its encoder."""
    folder = tmp_path_factory.mktemp("world")
    (folder / "lm.arpa").write_text(monolingual.ARPA)
    for part in neural.tiny_bert():
        part.save_pretrained(folder / "bert")
    train_on_world(toy, folder, f"features.arpa={folder / 'lm.arpa'}", f"features.encoder={folder / 'bert'}")
    return folder


@pytest.fixture(scope="session")
def wordnet_run(toy, shared, tmp_path_factory):
    import nltk

    nltk.data.path.append(str(shared / "nltk_data"))
    return train_on_world(
        toy,
        tmp_path_factory.mktemp("wordnet"),
        "features.wordnet=true",
        "features.families=[wordnet]",
        "source_word=none",
    )
