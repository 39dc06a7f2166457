import argparse

from cemt.cache import EVICTED, PARTS, cache_root, evict, size_limit, size_of
from cemt.tables import Estimate, Table

_CLEARED = (*EVICTED, "judge")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clear",
        nargs="*",
        choices=_CLEARED,
        metavar="PART",
        help="delete what no running job uses: these parts, or all but judge and downloads",
    )
    parser.add_argument("--folder", metavar="DIR", help="the cache, if it was set with extraction.cache")


def run(args: argparse.Namespace) -> None:
    root, limit = cache_root(args.folder), size_limit()
    notes = [
        f"Beyond {limit / 1e9:g} GB (CEMT_CACHE_GB), the oldest of {', '.join(EVICTED)} are deleted.",
        "cemt cache --clear deletes those now, and --clear judge the judge's replies, which may have been paid for.",
    ]
    if args.clear is not None and root.is_dir():
        left = evict(0, args.clear or EVICTED, root)
        notes = ["Cleared, but for what running jobs use." if left else f"Cleared {', '.join(args.clear or EVICTED)}."]
    rows = [(part, Estimate(size_of(root / part) / 1e6, form=",.1f"), holds) for part, holds in PARTS.items()]
    print(f"{root}\n\n{Table(['part', 'MB', 'holds'], rows, notes).render()}", end="")
