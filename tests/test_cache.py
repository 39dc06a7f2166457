import os
import stat

import pytest

import cemt
from cemt.cache import Claims, evict


def put(root, part, number, age):
    """An entry of 1,000 bytes that no job uses."""
    path = Claims(root).entry(part, f"{number:032x}")
    path.write_bytes(bytes(1000))
    os.utime(path, (1e9 - age, 1e9 - age))
    return path


def test_the_entries_that_were_used_longest_ago_go_first(tmp_path):
    paths = [put(tmp_path, part, n, age=n) for n, part in enumerate(["arrays", "vectors", "arrays", "checkpoints"])]
    Claims(tmp_path).entry("checkpoints", paths[3].name)
    assert evict(2500, root=tmp_path) == 2000
    assert [path.exists() for path in paths] == [True, False, False, True]


def test_what_a_job_has_claimed_stays_until_the_job_ends(tmp_path):
    path, job = put(tmp_path, "arrays", 1, age=9), Claims(tmp_path)
    job.entry("arrays", path.name)
    assert evict(0, root=tmp_path) == 1000 and path.exists()
    del job
    assert evict(0, root=tmp_path) == 0 and not path.exists()


def test_clearing_spares_paid_replies_and_files_that_are_not_the_caches(cli, tmp_path, write):
    entry, reply = put(tmp_path, "arrays", 1, age=0), put(tmp_path, "judge", 2, age=0)
    mine, old = write("checkpoints/my/model.pt", "mine"), write("encoder/0123abcd-2.sqlite", "vectors")
    assert cli("cache", "--folder", tmp_path).status == 0 and entry.exists()
    assert str(tmp_path) in cli("cache", "--folder", tmp_path, "--clear").out
    assert [path.exists() for path in (entry, old, reply, mine)] == [False, False, True, True]
    cli("cache", "--folder", tmp_path, "--clear", "judge")
    assert not reply.exists()


def test_training_keeps_the_cache_private_and_within_its_limit(toy, tmp_path, monkeypatch, caplog):
    old = put(tmp_path, "arrays", 1, age=0)
    (tmp_path / "arrays").chmod(0o755)
    monkeypatch.setenv("CEMT_CACHE_GB", "0")
    data = cemt.prepare([*toy.overrides, "features=bd", "word=none", f"extraction.cache={tmp_path}"])
    assert not old.exists() and "raise CEMT_CACHE_GB" in caplog.text
    assert len(data["train"].sentences) == 320
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in tmp_path.iterdir()} == {0o700}


@pytest.mark.parametrize("limit", ["lots", "-1", "nan"])
def test_a_limit_that_is_no_size_is_refused(cli, monkeypatch, limit):
    monkeypatch.setenv("CEMT_CACHE_GB", limit)
    assert "CEMT_CACHE_GB must be a number" in cli("cache").error
