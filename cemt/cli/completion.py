import argparse

import argcomplete

SHELLS = ("bash", "zsh", "fish")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'Put eval "$(cemt completion bash)" in ~/.bashrc, or the like for your shell.'
    parser.add_argument("shell", choices=SHELLS)


def run(args: argparse.Namespace) -> None:
    print(argcomplete.shellcode(["cemt"], shell=args.shell))
