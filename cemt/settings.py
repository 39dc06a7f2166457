"""Groups of the training configuration. They stand here so that reading a configuration does not import torch."""

import math
from dataclasses import dataclass, field
from typing import Any

from cemt.errors import InputError

# The default options of the groups `optimizer` and `scheduler`; None stands for the network's own value
ADAMW = {"_target_": "torch.optim.AdamW", "lr": None, "weight_decay": None, "fused": True}
CONSTANT = {"_target_": "torch.optim.lr_scheduler.ConstantLR", "factor": 1.0}


@dataclass
class FeatureConfig:
    """With `groups`, `families` and `names` all empty, every feature is chosen; else what any of them lists."""

    groups: list[str] = field(default_factory=list)  # Base, BD (which includes Base), BI, S, T, ST
    families: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # * matches anything
    exclude: list[str] = field(default_factory=list)  # groups, families, names, or `list` for all that need one
    extra: dict[str, Any] = field(default_factory=dict)  # features from outside: {any key: {_target_: ...}}

    # Settings that resources and features read
    stem: int = 6  # Model 1 sees this many letters of each word
    posterior_scale: float | None = None  # None: tuned on dev
    wordnet: bool = False
    arpa: str | None = None  # the path of a language model
    encoder: str | None = None  # a Hugging Face name or folder
    encoder_runtime: str = "float32"  # or int8, which is faster on a CPU

    def settings(self) -> dict[str, Any]:
        selection = ("groups", "families", "names", "exclude", "extra")
        return {key: value for key, value in vars(self).items() if key not in selection}

    def check(self) -> None:
        if self.stem < 1:
            raise InputError(f"features.stem must be at least 1, not {self.stem}")
        if self.posterior_scale is not None and not 0 <= self.posterior_scale < math.inf:
            raise InputError(f"features.posterior_scale must be a number of at least 0, not {self.posterior_scale}")


@dataclass
class ExtractionConfig:
    cache: str | None = None  # None: $CEMT_CACHE, or else the user's cache folder
    workers: int | None = None  # None: all cores
    part: int | None = None  # if set, the job only fills the cache with this part of the shards, from 0
    parts: int = 1
    export: bool = False  # write the matrices as CSV, with column names, into the run's features/

    def check(self) -> None:
        if not 0 <= (self.part or 0) < self.parts:
            raise InputError(f"extraction.part counts from 0 and must be below extraction.parts, {self.parts}")
        if self.workers is not None and self.workers < 1:
            raise InputError(f"extraction.workers must be at least 1, not {self.workers}")


@dataclass
class TrainerConfig:
    """The group `trainer`."""

    device: str = "auto"  # auto takes CUDA where there is one; or cpu, cuda, cuda:1
    threads: int = 1  # more speed up an encoder, but seldom a small model, and they slow a parallel sweep
    epochs: int = 40
    patience: int = 4  # epochs without a better dev loss before training stops
    batch_size: int | None = None  # hypotheses; None: the network's, or about 100 steps an epoch of 16 to 4,096 rows
    accumulation: int = 1  # the batches whose gradients make one step
    warmup_steps: int | None = None  # the learning rates rise linearly over these; None: the network's default
    max_gradient_norm: float | None = None  # for clipping, which 0 turns off; None: the network's default
    precision: str = "auto"  # float32, or mixed with bfloat16 or float16; auto mixes for a tuned encoder on a GPU
    checkpoint_seconds: float = 60  # between two checkpoints
    list_weighting: float = 1.0  # a hypothesis's weight is list size ** -list_weighting; at 1, lists weigh the same
    resamples: int = 1000  # for the intervals

    def check(self) -> None:
        least = dict.fromkeys(("threads", "epochs", "patience", "batch_size", "accumulation"), 1)
        least |= dict.fromkeys(("warmup_steps", "max_gradient_norm", "checkpoint_seconds", "resamples"), 0)
        for name, bound in least.items():
            if (value := getattr(self, name)) is not None and not value >= bound:
                raise InputError(f"trainer.{name} must be at least {bound}, not {value}")
        if self.precision not in ("auto", "float32", "bfloat16", "float16"):
            raise InputError(f"trainer.precision is {self.precision!r}; choose auto, float32, bfloat16 or float16")
