"""The command ``gamedyn-learn``."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dynamics import command
from dynamics.analysis.analyze import analyze
from dynamics.games.game import Game

from .comparison import compare
from .feedback import Bandit, Exact, SemiBandit
from .learner import Learner
from .mean_field import mean_flow
from .schedules import Power
from .simulation import simulate

_FEEDBACK = {
    "bandit": Bandit("loss"),
    "bandit-gain": Bandit("gain"),
    "semi-bandit": SemiBandit(),
    "exact": Exact(),
}


def main(words: Sequence[str] | None = None) -> None:
    """Analyse a learner's mean flow, simulate the learner, and compare the two."""
    parser = command.Parser(
        "gamedyn-learn",
        "Analyse eps-Hedge's mean flow in a game, simulate it, and compare the two.",
    )
    add = parser.add_argument
    add(
        "--feedback",
        choices=_FEEDBACK,
        default="bandit",
        help="bandit, the default, estimates losses",
    )
    add("--exploration", default="0.1", metavar="EPS", help="in [0, 1); default 0.1")
    add(
        "--step",
        type=float,
        metavar="SCALE",
        help="round n's step is SCALE / n^DECAY; default 1 over the range of the payoffs",
    )
    add("--decay", type=float, default=0.6, help="default 0.6")
    add(
        "--steps",
        type=float,
        default=100_000,
        metavar="N",
        help="rounds in each run; default 100000",
    )
    add("--runs", type=int, default=1000, metavar="N", help="default 1000")
    add(
        "--start",
        metavar="SHARES",
        help="the first strategies, such as '0.8,0.2;0.5,0.5'; default uniform",
    )
    add("--seed", type=int, default=0, help="default 0")
    add(
        "--figure",
        metavar="FILE",
        help="a .png, .pdf or .svg file; default a new .png named after the game",
    )
    parser.run(_learn, words)


def _learn(options: argparse.Namespace) -> None:
    game = command.game_of(options)
    for parameter in game.parameters:
        raise ValueError(
            f"the game's parameter {parameter} has no value; give --set {parameter}=VALUE"
        )
    if options.seed < 0:
        raise ValueError(f"--seed is {options.seed}; give a whole number, at least 0")
    exploration = command.value(options.exploration, "--exploration")
    if exploration.free_symbols:
        raise ValueError(f"--exploration is {exploration}; give a number in [0, 1)")
    learner = Learner(
        command.regularizer_of(options),
        step=Power(_usual_step(game) if options.step is None else options.step, options.decay),
        exploration=exploration,
        feedback=_FEEDBACK[options.feedback],
    )
    start = options.start and [
        [command.value(p, "--start") for p in x.split(",")] for x in options.start.split(";")
    ]
    figure = command.figure_path(options.figure, f"{Path(options.game).stem}-runs")

    flow = mean_flow(game, learner)
    runs = simulate(
        game, learner, options.steps, runs=options.runs, x0=start, keep=(), rng=options.seed
    )
    comparison = compare(runs)
    analysis: Any = None
    try:
        analysis, missing = analyze(flow), None
    except (ValueError, RuntimeError) as error:  # the comparison does not need it
        missing = f"The rest points are not listed: {str(error).partition(';')[0]}."
    settings = {
        "feedback": repr(learner.feedback),
        "regularizer": repr(learner.regularizer),
        "step": repr(learner.step),
        "exploration": repr(learner.exploration),
        "seed": options.seed,
    }
    if options.json:
        parts = {
            "learner": settings,
            "analysis": analysis and analysis.to_dict(),
            "analysis_missing": missing,
        }
        report = json.dumps(
            parts | {"comparison": comparison.to_dict(), "figure": str(figure)}, indent=2
        )
    else:
        described = ", ".join(f"{name} {setting}" for name, setting in settings.items())
        report = f"Learner: {described}\n\n{command.describe(flow)}\n\n{analysis or missing}\n\n{comparison}"
    print(report)
    command.save_figure(comparison.plot, figure)
    if not options.json:
        print(f"\nSaved {figure}")


def _usual_step(game: Game) -> float:
    """One over the greatest range of a player's payoffs, so that their units do not matter."""
    spread = max(np.ptp(game.float_payoffs(i, "greatest")) for i in range(len(game.shape)))
    return float(f"{1 / spread:.3g}") if spread else 1.0
