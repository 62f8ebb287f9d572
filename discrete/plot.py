"""Stochastic runs, drawn with the orbit of their ODE."""

from textwrap import shorten
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from dynamics.equations import action_labels
from dynamics.output import one_line
from dynamics.plot.geometry import StateSpace

from .convergence import is_settled

if TYPE_CHECKING:
    from .comparison import Comparison

# Safe for the colour-blind.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_OTHER = "0.6"
_PATHS = 80


def plot_runs(comparison: "Comparison", ax: Axes | None = None) -> Axes:
    """The runs, coloured by where they end: in the state space if it is small, else over time."""
    if ax is None:
        ax = plt.subplots(figsize=(6.4, 6.4), layout="constrained")[1]
    runs, orbit, game = comparison.runs, comparison.orbit, comparison.game
    leading = [limit for limit in comparison.limits if limit is not None][: len(_COLOURS)]
    palette: dict[Any, str] = dict(zip(leading, _COLOURS, strict=False))
    colours = [palette.get(limit, _OTHER) for limit in comparison.ends]
    x = [shares.reshape(-1, *shares.shape[-2:]) for shares in orbit.x]

    if StateSpace.can_draw(game):
        space = StateSpace(game)
        space.draw(ax)
        paths, orbits = space.place(runs.x), space.place(x)
        ends, starts = paths[:, -1].T, orbits[:_PATHS, 0].T
        ax.scatter(ends[0], ends[1], s=14, c=colours, linewidths=0, zorder=3)
        ax.scatter(starts[0], starts[1], s=30, facecolors="white", edgecolors="black", zorder=5)
    else:
        # One share tells the most: the one on which the runs differ most, over all their records.
        shares = np.concatenate(runs.x, axis=-1)
        k = int(shares.var(axis=(0, 1)).argmax())
        paths = np.stack(np.broadcast_arrays(runs.clock, shares[..., k]), axis=-1)
        orbits = np.stack(np.broadcast_arrays(orbit.t, np.concatenate(x, axis=-1)[..., k]), axis=-1)
        ax.set(
            xlabel="clock: the sum of the steps", ylim=(-0.03, 1.03), xlim=(0, runs.clock[-1] or 1)
        )
        ax.set_ylabel(f"share of {action_labels(game)[k]}", parse_math=False)
    ax.add_collection(
        LineCollection([*paths[:_PATHS]], colors=colours[:_PATHS], linewidths=0.6, alpha=0.35)
    )
    ax.add_collection(LineCollection([*orbits[:_PATHS]], colors="black", linewidths=1.8, zorder=4))

    doubt = ": rounding decides its end" * (comparison.orbit_undecided > 0)
    entries: list[tuple[Any, str]] = [("black", f"the ODE's orbit{doubt}")]
    entries += [
        (c, f"{comparison.limits[limit]:.1%} {_verb(limit)} {comparison.name(limit, 60):.60}")
        for limit, c in palette.items()
    ]
    rest = sum(share for limit, share in comparison.limits.items() if limit not in palette)
    entries += [(_OTHER, f"{rest:.1%} end elsewhere")] if rest else []
    legend = ax.legend(
        [Line2D([], [], color=colour) for colour, _ in entries], [label for _, label in entries],
        loc="upper center", bbox_to_anchor=(0.5, -0.1 if ax.axison else 0), frameon=False,
        fontsize="small",
    )  # fmt: skip
    for text in legend.get_texts():
        text.set_parse_math(False)
    shown = f"; {_PATHS} paths drawn" if len(runs) > _PATHS else ""
    name = shorten(one_line(game.title), 70, placeholder="...")
    title = f"{name}\n{len(runs):,} runs of {runs.rounds[-1]:,} rounds{shown}"
    ax.set_title(title.strip(), fontsize="medium", parse_math=False)
    return ax


def _verb(limit: Any) -> str:
    return "end at" if is_settled(limit) else "are near the unstable"
