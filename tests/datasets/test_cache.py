import numpy as np
import pytest

from cemt.datasets.cache import Cache


def test_arrays_of_any_layout_come_back_memory_mapped(tmp_path):
    matrix = np.arange(12.0).reshape(3, 4)
    arrays = {"transposed": matrix.T, "strided": matrix[:, ::2], "flags": matrix > 5, "empty": np.zeros((0, 3), "i8")}
    found = Cache(tmp_path).fetch("key", lambda: arrays)
    assert found.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(np.asarray(found[name]), array, strict=True)
        assert isinstance(found[name], np.memmap)


def test_a_task_that_another_job_holds_comes_last(tmp_path):
    cache = Cache(tmp_path)
    results = cache.share((key, key.upper) for key in ("aa", "bb", "cc"))
    with cache.lock("aa", "turn"):
        assert [next(results), next(results)] == ["BB", "CC"]
    assert list(results) == ["AA"]


def test_a_task_that_fails_holds_no_lock(tmp_path):
    cache = Cache(tmp_path)
    with pytest.raises(ZeroDivisionError) as failure:  # a sweep keeps its failures, and with them their frames
        list(cache.share([("key", lambda: cache.ensure("key", lambda: 1 / 0))]))
    assert failure.traceback
    assert not cache.has("key")
    for purpose in ("turn", "lock"):
        with cache.lock("key", purpose).acquire(blocking=False):
            pass
