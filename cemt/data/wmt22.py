"""WMT22 Chinese to English: twelve systems pooled as one list without scores or ranks, and two references."""

from collections.abc import Iterator
from pathlib import Path

from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.data.repository import locate
from cemt.data.shares import place
from cemt.errors import InputError
from cemt.formats.reading import read

SYSTEMS = (
    *("AISP-SJTU", "DLUT", "HuaweiTSC", "JDExploreAcademy", "Lan-Bridge", "LanguageX", "NiuTrans"),
    *("Online-A", "Online-B", "Online-G", "Online-W", "Online-Y"),
)
_URL = "https://raw.githubusercontent.com/wmt-conference/wmt22-news-systems/20240a2e96a50e823ea8cdf37fd8af52547146e3"
_FILES = (
    "txt/sources/generaltest2022.zh-en.src.zh",
    *(f"txt/references/generaltest2022.zh-en.ref.{reference}.en" for reference in "AB"),
    *(f"txt/system-outputs/generaltest2022.zh-en.hyp.{system}.en" for system in SYSTEMS),
)


def files(config: DataConfig) -> list[Path]:
    if config.pair not in (None, "zh-en"):
        raise InputError(f"data=wmt22 has only the pair zh-en, not {config.pair}")
    return [locate(config, "wmt22", _URL, name) for name in _FILES]


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    """About 60% of the sources are train, 20% dev and 20% test."""
    source, reference_a, reference_b, first, *others = files(config)
    for segment in read(first, "text", source=source, references=[reference_a, reference_b], systems=others):
        for hypothesis, system in zip(segment.hypotheses, SYSTEMS, strict=True):
            hypothesis.system = system
        at = place(segment, seed=22)
        yield "train" if at < 0.6 else "dev" if at < 0.8 else "test", segment
