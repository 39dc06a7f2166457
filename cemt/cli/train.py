"""``cemt train``"""

import argparse

from cemt.cli.main import log_to_stderr
from cemt.training.launch import launch


def run(args: argparse.Namespace) -> None:
    launch(args.overrides, log_to_stderr)
