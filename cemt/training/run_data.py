"""From a configuration to its features and labels in the cache, and from there to what its models read."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from cemt.cache import cache_root, enforce_limit
from cemt.data.in_memory import Given
from cemt.datasets.cache import Cache
from cemt.datasets.cached import BatchSettings, CachedShard
from cemt.datasets.extraction import assign_keys, extract, plugin_hash
from cemt.datasets.plan import Plan, blocks_for
from cemt.datasets.records import RecordShard, read_corpus
from cemt.datasets.texts import Texts
from cemt.devices import resolve_device
from cemt.errors import InputError
from cemt.features.catalogue import Availability, catalogue, declared, resources_of, select
from cemt.features.feature import Feature
from cemt.labels.config import Labels
from cemt.models import Network, Task
from cemt.models.predictor import assign, reads
from cemt.resources import Resources
from cemt.resources.embeddings import ENCODER
from cemt.training.posterior_scale import tuned_scale
from cemt.training.schema import Config
from cemt.training.warm_start import WarmStart

logger = logging.getLogger(__name__)

_BEFORE_ENCODING = 0.05  # the share of the progress bar that the features take, where texts are encoded after them


class RunData:
    """A run's data as read, its chosen features, and the plan to extract them. The properties need `extract` first.

    Attributes:
        config: the run's configuration, with its device resolved.
        features: those that are chosen and possible.
        requires: what input must provide for them.
        saved: the model that `init` names.
    """

    def __init__(self, config: Config, records: Given | None = None) -> None:
        device = resolve_device(config.trainer.device)
        config = replace(config, trainer=replace(config.trainer, device=device))
        self.saved = WarmStart(config) if config.init else None
        assign(config.models())  # a model with bad settings is refused before the data is read
        self.cache = Cache(cache_root(config.extraction.cache))
        self.corpus = corpus = read_corpus(config.data, self.cache, records)
        self.config = config = self.saved.without_unlabelled(config, corpus, self.cache) if self.saved else config
        sizes = (f"{split} {p.lists:,} sources, {p.entries:,} hypotheses" for split, p in corpus.profiles.items())
        logger.info(f"data: {'; '.join(sizes)}")

        profile = corpus.profiles["train"]
        known = catalogue(sorted(profile.outside_scores), config.features.extra)
        provided = sorted({need for f in known for need in (*f.needs, *f.uses) if not profile.lack(need)})
        plugins, self._models = self._plugin_features(), assign(config.models())
        available, self.features = self._choose_features(known, plugins)
        self._reads_pieces = any(model.reads_pieces for model in self._models.values())
        texts = self._reads_pieces or any(model.reads_text for model in self._models.values())
        if self._reads_pieces and not config.features.encoder:
            raise InputError("this model reads an encoder's vectors: set features.encoder, or use preset=multilingual")
        needs = {need for f in self.features for need in (*f.needs, *f.uses) if need in provided}
        self.requires = sorted(needs | {"source"} if texts else needs)
        corpus.check_provides(self.cache, self.requires)

        self.resources = self._open_resources(provided)
        self.plan = Plan(
            cache=self.cache,
            tokenizer=config.data.tokenizer,
            settings=self.resources.settings,
            labels=config.labels(),
            levels=reads(self._models),
            provided=provided,
            outside_scores=sorted(profile.outside_scores),
            extra=config.features.extra,
            datasets={name: pair for p in corpus.profiles.values() for name, pair in p.datasets.items()},
            learning=corpus.learning,
            blocks=blocks_for(self.features, available, plugins),
            device=device,
            auxiliary=config.sentence.auxiliary,
            texts=texts,
        )
        inherited = self.saved.resources(self.plan) if self.saved else {}
        assign_keys(self.plan, self.resources, corpus.split("train")[0], inherited)

    def _plugin_features(self) -> dict[str, str]:
        """For each of the user's own features, a hash of its settings and code."""
        hashes: dict[str, str] = {}
        for key, spec in self.config.features.extra.items():
            names = [feature.name for feature in declared(spec, f"features.extra.{key}")]
            hashes |= dict.fromkeys(names, plugin_hash(spec["_target_"], spec))
        return hashes

    def _choose_features(self, known: list[Feature], plugins: dict[str, str]) -> tuple[list[Feature], list[Feature]]:
        """The features that are possible, and those of them that are wanted. It adds the frozen models to the run's."""
        config, profile, saved = self.config, self.corpus.profiles["train"], self.saved
        availability = Availability(config.features, profile, config.labels().values())
        wanted, of_frozen = select(known, config.features), []
        if saved:
            wanted = saved.select(wanted, plugins)
            of_frozen = saved.freeze(wanted, profile)
            self._models |= {tuple(model.task.levels): model for model in saved.frozen.values()}
        levels = reads(self._models)
        wanted = [feature for feature in wanted if feature.level in levels]
        availability.report([feature for feature in wanted if feature not in of_frozen])
        available = [feature for feature in known if feature in of_frozen or not availability.why_off(feature)]
        chosen = [feature for feature in wanted if feature in available]
        if saved:
            saved.report_features(chosen, levels)
        for level in (level for served, model in self._models.items() if model.needs_features for level in served):
            if not any(feature.level == level and not feature.categorical for feature in chosen):
                raise InputError(
                    f"no numeric {level} feature is both selected and possible on this data;"
                    f" select more, or set {level}=none"
                )
        if profile.with_references < profile.lists and {"model1", "target_lm"} & resources_of(chosen).keys():
            logger.info(
                "where a segment has no reference, Model 1 and the language model learn from its first hypothesis"
            )
        return available, chosen

    def _open_resources(self, provided: list[str]) -> Resources:
        """With λ tuned, and the outside resources that the features consult pinned."""
        config = self.config
        settings = self.saved.pins(config.features.settings()) if self.saved else config.features.settings()
        if settings["posterior_scale"] is None:
            tunable = {"list", "score"} <= set(provided)
            settings["posterior_scale"] = (
                tuned_scale(self.corpus, self.cache, config.data.tokenizer) if tunable else 1.0
            )
        resources = Resources(settings, device=config.trainer.device, cache=self.cache.folder)
        for resource in [*resources_of(self.features).values(), *[ENCODER] * self._reads_pieces]:
            if not resource.learned:
                settings |= resource.pin(resources[resource])
        return resources

    def extract(
        self, shards: Sequence[RecordShard] | None = None, progress: Callable[[float], None] = lambda done: None
    ) -> int:
        """Fill the cache for these shards, or all. It returns how many had to have their features computed."""
        shards, share = self.corpus.shards if shards is None else shards, _BEFORE_ENCODING if self._reads_pieces else 1
        workers = self.config.extraction.workers
        extracted = extract(self.plan, shards, self.resources, workers, lambda done: progress(share * done))
        if self._reads_pieces:
            encoder = self.resources[ENCODER]
            texts = (Texts.of(encoder, self.cache.open(self.plan.entries(s)["texts"])).strings.flat for s in shards)
            encoder.fill_cache(chain.from_iterable(texts), lambda done: progress(share + (1 - share) * done))
        if extracted or self.cache.has_grown or self._reads_pieces:
            enforce_limit(self.cache.folder)
        return extracted

    def column(self, split: str, entry: str, name: str = "values") -> np.ndarray:
        """One array of a cache entry, over a whole split."""
        keys = (self.plan.entries(shard)[entry] for shard in self.corpus.split(split))
        return np.concatenate([np.array(self.cache.array(key, name)) for key in keys])

    def sources(self, split: str) -> np.ndarray:
        """The key of each segment's source."""
        return self.column(split, "layout", "source")[self.column(split, "layout", "rank") == 0]

    def label_values(self, level: str, split: str) -> np.ndarray:
        """The level's measure for the rows that have a label."""
        values = self.column(split, level)
        if (unlabelled := np.isnan(values)).all() and len(values):
            raise InputError(f"no hypothesis of {split} has {level} labels")
        return values[~unlabelled]

    @cached_property
    def labels(self) -> dict[str, Labels]:
        """Those of each level, with the threshold that the training split gives."""
        return {level: labels.settled(self.label_values(level, "train")) for level, labels in self.plan.labels.items()}

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The sentence measure is this slope and offset of `Batch.sentence_value`."""
        if "sentence" not in self.labels:
            return 1.0, 0.0
        values = self.label_values("sentence", "train")
        return self.labels["sentence"].sign * (float(values.std()) or 1.0), float(values.mean())

    @cached_property
    def splits(self) -> dict[str, list[CachedShard]]:
        encoder, weighting = self.resources[ENCODER] if self._reads_pieces else None, self.config.trainer.list_weighting
        settings = BatchSettings(self.plan, self.features, weighting, self.labels, self.scale, encoder)
        return {name: [CachedShard(r, settings) for r in self.corpus.split(name)] for name in self.corpus.profiles}

    @cached_property
    def task(self) -> Task:
        levels = dict.fromkeys((*Network.joint_levels, *self.plan.levels))
        return Task(
            heads={level: getattr(labels, "head", "nll") for level, labels in self.labels.items()},
            columns={k: [f.name for f in self.features if f.level == k and not f.categorical] for k in levels},
            categories=[feature.name for feature in self.features if feature.categorical],
            auxiliary=self.plan.auxiliary,
        )
