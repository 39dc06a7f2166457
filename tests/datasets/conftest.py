import pickle
import subprocess
import sys
from functools import cached_property

import numpy as np
import pytest

from cemt.training.config import resolve
from cemt.training.run_data import RunData

CHILD = """
import pickle, sys
from cemt.datasets.extraction import extract
from cemt.resources import Resources
with open(sys.argv[1], "rb") as file:
    plan, shards = pickle.load(file)
{before}
print(extract(plan, shards, Resources(plan.settings), 1, lambda done: None))
"""


class Job:
    """One configuration's extraction into one cache."""

    def __init__(self, overrides, folder):
        self.folder, self._config = folder, resolve([*overrides, f"extraction.cache={folder}"])

    @cached_property
    def prepared(self):
        return RunData(self._config)

    @property
    def shards(self):
        return self.prepared.corpus.shards

    def extract(self, workers=1):
        """How many shards needed features."""
        self.prepared.config.extraction.workers = workers
        return self.prepared.extract()

    def start(self, before=""):
        """The same in another process, which first runs the given code."""
        path = self.folder / "plan.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps((self.prepared.plan, self.shards)))
        command = [sys.executable, "-c", CHILD.format(before=before), path]
        return subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, text=True)

    def content(self):
        """All that training would read."""
        plan = self.prepared.plan
        return [
            {name: (array.shape, np.array(array).tobytes()) for name, array in plan.cache.open(key).items()}
            for shard in self.shards
            for key in plan.entries(shard).values()
        ]


@pytest.fixture
def job(toy, tmp_path):
    def job(*overrides, data=toy.overrides):
        return Job([*data, *overrides], tmp_path / "cache")

    return job


@pytest.fixture(scope="session")
def undisturbed(toy, tmp_path_factory):
    job = Job(toy.overrides, tmp_path_factory.mktemp("undisturbed"))
    assert job.extract() == len(job.shards) == 7
    assert all(job.content())
    return job
