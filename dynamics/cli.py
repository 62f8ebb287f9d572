"""The command ``gamedyn-analyze``."""

import argparse
import json
import re
from collections.abc import Sequence

import sympy as sp

from . import command
from .analysis.analyze import analyze
from .flow import FTRL


def main(words: Sequence[str] | None = None) -> None:
    """Print a game's equations, rest points and verdicts."""
    parser = command.Parser(
        "gamedyn-analyze", "Print a game's equations, rest points and verdicts."
    )
    parser.add_argument(
        "--exploration", default="0", metavar="EPS", help="a number in [0, 1), or a name"
    )
    parser.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="CHAIN",
        help="what holds of the parameters, such as 'T > R > P > S'; may be repeated",
    )
    parser.add_argument(
        "--max-support",
        type=int,
        metavar="K",
        help="look only where each player uses at most K actions",
    )
    parser.add_argument("--latex", action="store_true", help="print LaTeX")
    parser.run(_analyze, words)


def _analyze(options: argparse.Namespace) -> None:
    if options.json and options.latex:
        raise ValueError("give --json or --latex, not both")
    exploration = command.value(options.exploration, "--exploration")
    flow = FTRL(command.game_of(options), command.regularizer_of(options), exploration)
    assume = [claim for text in options.assume for claim in _inequalities(text)]
    analysis = analyze(flow, assume, max_support=options.max_support)
    if options.json:
        print(json.dumps(analysis.to_dict(), indent=2))
    elif options.latex:
        print(f"\\[\n{flow.latex()}\n\\]\n\n{analysis.latex()}")
    else:
        print(f"{command.describe(flow)}\n\n{analysis}")


def _inequalities(text: str) -> list[sp.Rel]:
    parts = re.split(r"(<=|>=|!=|<|>|==?)", text)
    if len(parts) < 3:
        raise ValueError(f"--assume is {text!r}; give inequalities, such as 'T > R > 0'")
    sides = [command.value(part, "--assume") for part in parts[::2]]
    return [
        sp.Rel(a, b, "==" if op == "=" else op)
        for a, op, b in zip(sides, parts[1::2], sides[1:], strict=False)
    ]
