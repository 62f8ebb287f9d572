"""A flow's equations as text and as LaTeX."""

from math import prod

import sympy as sp

from .games.game import Game
from .games.nature import Nature
from .output import latex_text, one_line
from .profiles import ExactProfile

_MAX_TERMS = 600


def is_readable(game: Game | Nature) -> bool:
    """Whether the equations are short enough to show unasked."""
    return sum(game.shape) * prod(game.shape[j] for j in game.seats) <= _MAX_TERMS


def action_labels(game: Game | Nature) -> list[str]:
    """Every action's name in turn, after its player's if there are several."""
    return [
        one_line(f"{player}: {action}" if len(game.players) > 1 else action)
        for player, actions in zip(game.players, game.actions, strict=True)
        for action in actions
    ]


def text(game: Game | Nature, x: ExactProfile, field: ExactProfile) -> str:
    """One line for each action."""
    labels = action_labels(game)
    width = max(map(len, labels))
    rows = zip(labels, sum(x, ()), sum(field, ()), strict=True)
    return "\n".join(f"{label:{width}}  {share}' = {rate}" for label, share, rate in rows)


def latex(game: Game | Nature, x: ExactProfile, field: ExactProfile) -> str:
    """An ``aligned`` environment with one line for each action."""
    indices = {share: share.name[2:].replace("_", ",") for share in sum(x, ())}
    names = {share: f"x_{{{index}}}" for share, index in indices.items()}
    rates = (sp.latex(rate, symbol_names=names) for rate in sum(field, ()))
    labels = map(latex_text, action_labels(game))
    lines = [
        rf"\dot{{x}}_{{{index}}} &= {rate} && \text{{{label}}}"
        for index, rate, label in zip(indices.values(), rates, labels, strict=True)
    ]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
