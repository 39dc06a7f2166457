import shutil
import signal

import grimp
import pytest

from cemt.datasets import cache, extraction, hashing, records
from cemt.errors import InputError

KILLED_WHILE_WRITING = """
import os
from cemt.datasets import cache
save, blocks = cache._save, []
def save_and_die(path, array):
    save(path, array)
    blocks.extend([path] * (path.stem == "columns"))
    if len(blocks) == 3 * len(plan.blocks) + 2:
        os.kill(os.getpid(), 9)
cache._save = save_and_die
"""
NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"
DAMAGE = {
    "a flipped bit": lambda path, data: path.write_bytes(data[:-1] + bytes([data[-1] ^ 1])),
    "cut short": lambda path, data: path.write_bytes(data[:-3]),
    "zeroed": lambda path, data: path.write_bytes(bytes(len(data))),
    "removed": lambda path, data: path.unlink(),
}


def test_the_number_of_workers_changes_nothing(job, undisturbed):
    parallel = job()
    assert parallel.extract(workers=3) == 7
    assert parallel.content() == undisturbed.content()


def test_the_size_of_the_shards_changes_no_value(job, undisturbed, monkeypatch):
    def dev_features(job):
        plan = job.prepared.plan
        by_shard = [[plan.cache.array(plan.entries(s)[b], "columns") for b in plan.blocks] for s in job.shards]
        dev = [blocks for blocks, shard in zip(by_shard, job.shards, strict=True) if shard.split == "dev"]
        return len(dev), [value for n in range(len(plan.blocks)) for its in dev for value in its[n].T.flat]

    monkeypatch.setattr(records, "SHARD_SIZE", 3000)
    small = job("features.posterior_scale=" + str(undisturbed.prepared.plan.settings["posterior_scale"]))
    small.extract()
    (count, values), (_, expected) = dev_features(small), dev_features(undisturbed)
    assert count > 2
    assert values == pytest.approx(expected, abs=1e-5)


def test_parallel_jobs_extract_each_shard_once(job, undisturbed):
    shared = job()
    children = [shared.start("print(flush=True); sys.stdin.read()") for _ in range(3)]
    for child in children:
        child.stdout.readline()
    for child in children:  # all set off together
        child.stdin.close()
    counts = []
    for child in children:
        with child:
            counts.append(int(child.stdout.read()))
    assert sum(counts) == 7
    assert shared.content() == undisturbed.content()


def test_a_killed_job_is_resumed_and_leaves_nothing_behind(job, undisturbed):
    killed = job()
    child = killed.start(KILLED_WHILE_WRITING)
    child.communicate()
    assert child.returncode == -signal.SIGKILL
    assert list(killed.folder.rglob("*.partial"))

    resumed = job()
    assert resumed.extract() == 7 - 3
    assert resumed.content() == undisturbed.content()
    assert not list(resumed.folder.rglob("*.partial"))


def test_a_full_disk_is_an_error_and_spoils_nothing(job, undisturbed):
    largest = max(path.stat().st_size for path in undisturbed.folder.rglob("columns.npy"))
    full = job()
    child = full.start(NO_ROOM.format(largest - 1))
    assert "is the disk full?" in child.communicate()[1].splitlines()[-1]
    assert not list(full.folder.rglob("*.partial"))

    assert full.extract() > 0
    assert full.content() == undisturbed.content()


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_whatever_is_damaged_is_made_again(job, undisturbed, tmp_path, damage):
    shutil.copytree(undisturbed.folder, tmp_path / "cache")
    for entry in tmp_path.glob("cache/arrays/*/*/"):
        path = max(entry.glob("*.npy"), key=lambda path: path.stat().st_size)
        damage(path, path.read_bytes())
    repaired = job()
    assert repaired.extract() == 7
    assert repaired.content() == undisturbed.content()


@pytest.fixture
def warm(job, undisturbed, tmp_path):
    shutil.copytree(undisturbed.folder, tmp_path / "cache")
    return job


def test_one_damaged_entry_costs_one_shard(warm, undisturbed, caplog):
    job = warm()
    path = next(job.folder.rglob("columns.npy"))
    DAMAGE["a flipped bit"](path, path.read_bytes())
    assert job.extract() == 1
    assert f"{path.parent} is damaged" in caplog.text
    assert job.content() == undisturbed.content()


@pytest.mark.parametrize(
    ("overrides", "extracted"),
    [
        (["model.hidden=5", "seed=3", "sentence.correct=0.05", "sentence.head=regression", "features=bd"], 0),
        (["sentence=nist"], 0),
        (["features.stem=3"], 7),
        (["features.posterior_scale=0.123"], 7),
        (["data.tokenizer=none"], 7),
        (["word=pos"], 7),
    ],
)
def test_only_settings_that_change_a_feature_extract_again(warm, overrides, extracted):
    assert warm(*overrides).extract() == extracted


def test_the_key_is_the_content_and_not_the_name(warm, toy, tmp_path):
    assert warm(data=toy.write(tmp_path / "copy")).extract() == 0
    for split, extracted in [("test", 1), ("train", 7)]:  # what is learned from train reaches every shard
        edited = toy.records(split)
        edited[0]["references"][0] += " more"
        assert warm(data=toy.write(tmp_path / "copy", **{split: edited})).extract() == extracted


def test_only_a_change_to_the_code_itself_changes_the_keys(tmp_path, write, monkeypatch):
    def hash_with(old="", new=""):
        code = '"""Module."""\n\ndef f(x):  # Head\n    """Function.\n\n    More."""\n'
        code += '    # Line\n    return """words"""  # End\n'
        write("features/length.py", code.replace(old, new))
        return hashing.package_hash.__wrapped__(("features",), ())

    monkeypatch.setattr(hashing, "PACKAGE", tmp_path)
    assert {hash_with(word, "Other") for word in ("Module", "Head", "Function", "More", "Line", "End")} == {hash_with()}
    assert hash_with() not in (hash_with("f(", "g("), hash_with('"words', '"other'))


def test_the_keys_cover_all_the_code_that_computes_cached_arrays():
    hashed = tuple(f"cemt.{part.removesuffix('.py').replace('/', '.')}." for part in cache._PARTS)
    graph = grimp.build_graph("cemt", cache_dir=None)
    inside = {module for module in graph.modules if f"{module}.".startswith(hashed)}
    imported = {name for module in inside for name in graph.find_modules_directly_imported_by(module)}
    assert {name for name in imported - inside if name.count(".") > 1} == set()  # the top's files compute nothing


def test_workers_refuse_code_that_changed_under_them(job, monkeypatch):
    monkeypatch.setattr(extraction, "code_version", lambda: "as it was before an edit")
    with pytest.raises(InputError, match="code changed"):
        job().extract(workers=2)
