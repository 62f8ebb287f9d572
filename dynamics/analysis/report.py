"""The result of an analysis, and how it reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import sympy as sp

from ..document import Document, Table, Text, joined, profile_text, short
from ..flow import FTRL
from ..profiles import Support
from . import export
from .continuum import Continuum
from .rest_point import RestPoint
from .stability import Stability

_MAX_LISTED = 30


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Document):
    """Every rest point of a flow. It prints as a table, and exports `latex` and `to_dict`.

    Attributes
    ----------
    flow : FTRL
    rest_points : tuple of RestPoint
        Those that are isolated within their support, by support size and then support.
    continua : tuple of Continuum
        One for each support that holds a family.
    exceptions : dict
        For a support, the parameter values at which it may hold more rest points than are listed.
    max_support : int or None
        The bound on supports that was asked for.

    Examples
    --------
    >>> analysis = dy.analyze(dy.Replicator(dy.catalog.hawk_dove()))
    >>> [(point.x, point.stability.value) for point in analysis.rest_points[1:]]
    [(((0, 1),), 'unstable'), (((1/3, 2/3),), 'asymptotically stable')]
    """

    flow: FTRL
    rest_points: tuple[RestPoint, ...]
    continua: tuple[Continuum, ...]
    exceptions: Mapping[Support, Any]
    max_support: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """All of the analysis in plain types, for `json.dumps`.

        Examples
        --------
        >>> dy.analyze(dy.Replicator(dy.catalog.hawk_dove())).to_dict()["rest_points"][-1]["x"]
        [['1/3', '2/3']]
        """
        return {
            "flow": export.flow(self.flow),
            "max_support": self.max_support,
            "rest_points": [*map(export.rest_point, self.rest_points)],
            "continua": [*map(export.continuum, self.continua)],
            "exceptions": [
                {"support": export.lists(s), "when": str(c)} for s, c in self.exceptions.items()
            ],
        }

    def blocks(self) -> Iterator[Text | Table]:
        """The paragraphs and tables of the report."""
        flow, game = self.flow, self.flow.game
        bound = f", using at most {self.max_support} actions each" if self.max_support else ""
        order = " ".join(f"({', '.join(actions)})" for actions in game.actions)
        yield f"Rest points{bound}, as shares of {order}:"

        points, hidden = _leading(self.rest_points)
        reasons = {
            reason: k + 1 for k, reason in enumerate(dict.fromkeys(p.reason for p in points))
        }
        headers = ["x", "Nash", "eigenvalues", "type", "verdict", "why"]
        rows = [
            [
                profile_text(p.x),
                _nash(p),
                _eigenvalues(p),
                p.kind,
                _verdict(p),
                f"[{reasons[p.reason]}]",
            ]
            for p in points
        ]
        if flow.parameters:
            headers.insert(1, "exists")
            rows = [
                [row[0], _when(p.exists_when), *row[1:]]
                for row, p in zip(rows, points, strict=True)
            ]
        yield Table(headers, rows)
        yield Table(["why", ""], [[f"[{k}]", reason] for reason, k in reasons.items()])
        if hidden:
            yield f"And {hidden} more points, all unstable since an unused action invades; the JSON form lists them."

        continua, hidden = _leading(self.continua)
        if self.continua:
            yield "Continua of rest points:"
            yield from map(_continuum, continua)
        if hidden:
            yield f"And {hidden} more continua, unstable throughout since an unused action invades."
        if self.exceptions:
            yield "At these parameter values there may be more rest points; substitute them and analyse again:"
            yield Table(
                ["when", "on"],
                [[when, support_text(flow, s)] for s, when in self.exceptions.items()],
            )
        if any(flow.exploration):
            yield "A point that is Nash only in the explored game G^eps shows its gap in the game given."
        if not all(h.key == 1 for h in flow.regularizers):
            yield "Across a face, eigenvalues need not show the invasion rates, which decide the verdict."
        if flow.is_rounded:
            yield "Some floats were taken at their binary value, so rounding may have broken a tie; give fractions to be sure."


def _leading(items: Sequence[Any]) -> tuple[Sequence[Any], int]:
    """Of a long list, those that are somewhere Nash, stable ones first; and how many are left."""
    if len(items) <= _MAX_LISTED:
        return items, 0
    nash = [item for item in items if item.explored_nash_when != sp.false]
    nash.sort(key=lambda item: all(verdict == Stability.UNSTABLE for _, verdict in item.cases))
    return nash, len(items) - len(nash)


def _when(condition: Any, always: str = "always", never: str = "never") -> Text:
    return (
        always if condition == sp.true else never if condition == sp.false else ["if ", condition]
    )


def _nash(point: RestPoint) -> Text:
    def given(condition: Any) -> Text:
        return _when(sp.true if condition == point.exists_when else condition, "yes", "no")

    if point.nash_when == point.explored_nash_when:
        return given(point.nash_when)
    if point.flow.parameters:
        return [given(point.nash_when), "; in G^eps ", given(point.explored_nash_when)]
    return ["in G^eps, gap ", short(point.nash_gap)]


def _eigenvalues(point: RestPoint) -> Text:
    brief = point.flow.parameters or sum(len(used) - 1 for used in point.support) <= 2
    try:
        along = point.face_eigenvalues if brief else point.approximate_face_eigenvalues
    except RuntimeError:
        return "no formula"
    parts = (
        joined(map(short, values)) for values in (along, point.transversal_eigenvalues) if values
    )
    return joined(parts, "; across: ")


def _verdict(point: RestPoint) -> Text:
    if len(point.cases) == 1:
        return point.stability
    return joined(([verdict, " if ", when] for when, verdict in point.cases), "; ")


def support_text(flow: FTRL, support: Support) -> str:
    """Each player's used actions, by name."""
    game = flow.game
    return " x ".join(
        "{" + ", ".join(game.actions[i][a] for a in used) + "}" for i, used in enumerate(support)
    )


def _continuum(continuum: Continuum) -> Text:
    flow, game = continuum.flow, continuum.flow.game
    text: list[Text] = [
        f"{support_text(flow, continuum.support)}, of dimension {continuum.dimension}"
    ]
    if continuum.equations:
        text += [", with ", *joined(sp.Eq(e, 0, evaluate=False) for e in continuum.equations)]
    if continuum.exists_when != sp.true:
        text += [", exists if ", continuum.exists_when]

    def where(condition: Any) -> Text:
        if condition in (continuum.rests_when, sp.false):
            return " nowhere" if condition == sp.false else " throughout"
        return [" for ", condition]

    if continuum.rests_when != sp.true:
        text += [", is at rest for ", continuum.rests_when]
    text += [": Nash", where(continuum.nash_when)]
    if continuum.explored_nash_when != continuum.nash_when:
        text += [", Nash in G^eps", where(continuum.explored_nash_when)]
    text += [["; ", verdict, where(when)] for when, verdict in continuum.cases]
    mentioned = sp.Tuple(
        *continuum.equations, continuum.nash_when, *(when for when, _ in continuum.cases)
    )
    names = chain(*game.actions)
    legend = [
        [x, f" = P({name})"]
        for x, name in zip(chain(*flow.x), names, strict=True)
        if mentioned.has(x)
    ]
    return [*text, ".", *([" Here ", *joined(legend), "."] if legend else [])]
