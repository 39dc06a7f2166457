"""A feature reads only the resources that it names, and a model carries no others."""

import pytest
from msgspec import convert

import cemt
from cemt import Segment
from cemt.corpus.chunk import Chunk
from cemt.features import Context
from cemt.features.catalogue import resources_of
from tests.features.definitions.world import RECORDS


class Watched(Context):
    def resource(self, resource):
        self.read.add(resource.name)
        return super().resource(resource)


def test_each_built_in_feature_names_all_that_it_reads(world_run):
    estimator, read_any = cemt.load(world_run), set()
    chunk = Chunk(convert(RECORDS["test"][:2], list[Segment]), "none")
    for feature in estimator.features:
        context = Watched(chunk, estimator.resources, estimator.manifest.provided)
        context.read = set()
        feature.compute(context)
        assert context.read <= resources_of([feature]).keys(), feature.name
        read_any |= context.read
    assert read_any >= {"model1", "target_lm", "encoder"}


def carried(estimator):
    return {name.partition(".")[0] for name in estimator.resources.arrays}


@pytest.mark.parametrize(("names", "resources"), [("[length,score]", set()), ("[length,target_lm]", {"target_lm"})])
def test_a_model_that_reads_no_model1_carries_none(toy, names, resources):
    assert carried(cemt.train([*toy.overrides, f"features.names={names}", "word=none"])) == resources


def test_the_priors_refuse_a_judges_errors_by_its_name(toy, tmp_path):
    train = toy.records("train")
    for hypothesis in train[0]["hypotheses"]:
        hypothesis |= {"tags": None, "errors": [], "errors_by": "gemba"}
    with pytest.raises(cemt.InputError, match="the judge gemba's"):
        cemt.prepare([*toy.write(tmp_path, train=train), "word=given"])
