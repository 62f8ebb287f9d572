"""A rest point, and what is proved about it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import sympy as sp

from ..algebra.conditions import condition
from ..algebra.fields import BALLS, RATIONALS, Field, Unknown, precision
from ..algebra.symbolic import Case, Symbolic
from ..flow import FTRL
from ..profiles import ExactProfile, Support
from . import local
from .search.found import Point
from .site import Site
from .stability import Stability, Verdict
from .verdicts import UNDECIDED, judge

T = TypeVar("T")
_EXACT_DIMENSION = 4  # of a face whose Jacobian is worked with exactly though it holds radicals
_TOO_MANY = Verdict(Stability.UNDECIDED, "the parameters give too many cases")


class RestPoint:
    """A rest point of a flow. Its attributes are worked out when they are first asked for.

    Numbers are exact, or 30-digit values from certified enclosures where the degree is high.

    Attributes
    ----------
    flow : FTRL
    support : profile of index tuples
        The actions that are chosen, beyond what exploration gives them.

    Examples
    --------
    >>> point = dy.classify(dy.Replicator(dy.catalog.rps_good()), [1 / 3] * 3)
    >>> point.stability.value, point.kind, point.eigenvalues
    ('asymptotically stable', 'spiral sink', (-1/6 - sqrt(3)*I/2, -1/6 + sqrt(3)*I/2))
    """

    def __init__(
        self, flow: FTRL, support: Support, point: Point, assumptions: Sequence[Any] = ()
    ) -> None:
        self.flow, self.support = flow, support
        self._point, self._assumptions = point, assumptions
        self._is_symbolic = bool(flow.parameters) or not all(z.is_number for z in chain(*point.z))

    @cached_property
    def x(self) -> ExactProfile:
        """The strategies played, exploration included."""
        if not any(self.flow.exploration):
            return self._point.z
        tidy = sp.factor if self._is_symbolic else sp.expand
        return tuple(tuple(map(tidy, shares)) for shares in self.flow.played(self._point.z))

    @cached_property
    def _field(self) -> Symbolic:
        """The exact field of everything that the tests ask about."""
        flow, z = self.flow, self._point.z
        weights = [
            flow.regularizers[i].weight(z[i][a])
            for i, used in enumerate(self.support)
            if len(used) > 1
            for a in used
        ]
        settings = [
            *flow.speed,
            *flow.exploration,
            *(h.key for h in flow.regularizers if not isinstance(h.key, sp.Lambda)),
        ]
        required = [expr for expr, _ in self._point.requires]
        entries = chain(flow.explored_game.payoffs.flat, *z, weights, settings, required)
        return Symbolic(entries, self._assumptions)

    def _site(self, field: Field) -> Site:
        return Site(self.flow, self.support, self._point, field)

    def _sites(self) -> Iterator[Site]:
        """The point in each field that can hold it, cheapest first."""
        exact = self._point.enclosure is None
        for field in (RATIONALS, BALLS) if exact else (BALLS,):
            if field not in self._known:
                try:
                    self._known[field] = self._site(field)
                except Unknown:
                    self._known[field] = None
            if site := self._known[field]:
                yield site
        if exact and (
            self._known[RATIONALS] is None
            or sum(len(s) - 1 for s in self.support) <= _EXACT_DIMENSION
        ):
            yield self._site(self._field)

    @cached_property
    def _known(self) -> dict[Field, Site | None]:
        return {}

    def _number(self, ask: Callable[[Site], T]) -> T:
        """The answer of the first field that can give one."""
        with precision():
            for site in self._sites():
                try:
                    return ask(site)
                except Unknown:
                    continue
        raise RuntimeError(f"a sign at the rest point {self.x} could not be decided")

    def _explore(
        self, ask: Callable[[Site], T], otherwise: T | None = None
    ) -> list[tuple[Case, T | None]]:
        """The answer in each case of the parameters; None where the point does not exist."""

        def answer() -> T | None:
            site = self._site(self._field)
            return ask(site) if local.exists(site) else None

        overflow: Any = object()
        outcomes = self._field.explore(answer, overflow if otherwise is None else otherwise)
        if any(outcome is overflow for _, outcome in outcomes):
            raise RuntimeError(
                f"the conditions at {self.x} have too many cases; fix some parameters"
            )
        return outcomes

    def _when(self, holds: Callable[[Site], bool]) -> Any:
        if self._is_symbolic:
            return condition(self._field, self._explore(holds), bool)
        return sp.S(self._number(lambda site: local.exists(site) and holds(site)))

    def _fact(self, holds: Callable[[Site], bool], name: str) -> bool:
        if not self._is_symbolic:
            return self._number(holds)
        answers = {answer for _, answer in self._explore(holds)} - {None}
        if len(answers) > 1:
            raise ValueError(
                f"{name} depends on the parameters: it holds when {self._when(holds)}; substitute numbers"
            )
        return True in answers

    @cached_property
    def exists_when(self) -> Any:
        """The condition on the parameters under which it is at rest on its support."""
        return self._when(lambda site: True)

    @cached_property
    def nash_when(self) -> Any:
        """The condition under which it exists and is a Nash equilibrium of the game given."""
        return self._when(local.is_nash)

    @cached_property
    def explored_nash_when(self) -> Any:
        """The condition under which it exists and its choices are Nash in the explored game."""
        return self._when(local.is_explored_nash)

    @cached_property
    def is_nash(self) -> bool:
        """Whether `x` is a Nash equilibrium of the game given. See also `nash_when`."""
        return self._fact(local.is_nash, "is_nash")

    @cached_property
    def is_strict(self) -> bool:
        """Whether `x` is a strict Nash equilibrium of the game given."""
        return self._fact(local.is_strict, "is_strict")

    @cached_property
    def nash_gap(self) -> sp.Expr:
        """The least delta for which `x` is a delta-equilibrium of the game given."""
        return self._exactly(local.nash_gap)

    def _exactly(self, ask: Callable[[Site], T]) -> T:
        """A value from an exact field, if the point has one."""
        if self._is_symbolic or (
            self._point.enclosure is None and not all(z.is_Rational for z in chain(*self._point.z))
        ):
            return ask(self._site(self._field))
        return self._number(ask)

    @cached_property
    def _verdicts(self) -> list[tuple[Case, Verdict | None]]:
        if self._is_symbolic:
            return self._explore(judge, _TOO_MANY)
        best = UNDECIDED
        with precision():
            for verdict in map(judge, self._sites()):
                best = best if verdict is UNDECIDED else verdict
                if best.stability != Stability.UNDECIDED:
                    break
        return [({}, best)]

    @cached_property
    def cases(self) -> tuple[tuple[Any, Stability], ...]:
        """Disjoint conditions, each with its verdict, that together make `exists_when`."""
        found = {verdict.stability for _, verdict in self._verdicts if verdict}
        if not self._is_symbolic:
            return ((sp.true, *found),)
        return tuple(
            (condition(self._field, self._verdicts, lambda v, s=s: v and v.stability == s), s)  # type: ignore[misc]
            for s in Stability
            if s in found
        )

    @property
    def stable_when(self) -> Any:
        """The condition under which it exists and is proved asymptotically stable."""
        return next(
            (when for when, s in self.cases if s == Stability.ASYMPTOTICALLY_STABLE), sp.false
        )

    @property
    def stability(self) -> Stability:
        """The verdict, wherever the point exists."""
        found = {verdict.stability for _, verdict in self._verdicts if verdict}
        return found.pop() if len(found) == 1 else Stability.DEPENDS

    @property
    def reason(self) -> str:
        """Why the verdict holds; with parameters, why each of `cases` does."""
        reasons: dict[Stability, dict[str, None]] = {}
        for _, verdict in self._verdicts:
            if verdict:
                reasons.setdefault(verdict.stability, {})[verdict.reason] = None
        texts = {s: ", or ".join(reasons[s]) for s in Stability if s in reasons}
        return "; ".join(f"{s}: {text}" if len(texts) > 1 else text for s, text in texts.items())

    @cached_property
    def certificate(self) -> sp.Expr | None:
        """The function that proves the verdict, in ``flow.x`` or ``flow.y``, where one does.

        It is monotone near the point, among the actions that the reason speaks of.
        """
        builders = [verdict.certificate for _, verdict in self._verdicts if verdict]
        found = {build and build() for build in builders}
        return found.pop() if len(found) == 1 else None

    @cached_property
    def kind(self) -> str:
        """Sink, source, saddle or centre, with "spiral" where it turns; else "degenerate"."""
        if self._is_symbolic:
            kinds = {kind for _, kind in self._explore(local.kind)} - {None}
            return str(kinds.pop() if len(kinds) == 1 else Stability.DEPENDS)
        try:
            return self._number(local.kind)
        except RuntimeError:
            return str(Stability.UNDECIDED)

    @cached_property
    def face_eigenvalues(self) -> tuple[sp.Expr, ...]:
        """The eigenvalues along the point's face, with multiplicity."""
        small = sum(len(used) - 1 for used in self.support) <= 2
        if self._is_symbolic or (small and self._point.enclosure is None):
            rational = not self._is_symbolic and all(g.is_Rational for g in self._field.generators)
            roots = local.exact_face_eigenvalues(self._site(RATIONALS if rational else self._field))
        else:
            roots = self._number(local.exact_face_eigenvalues)
        if roots is None and self._is_symbolic:
            raise RuntimeError(f"the eigenvalues at {self.x} have no formula; substitute numbers")
        return tuple(roots or self.approximate_face_eigenvalues)

    @cached_property
    def approximate_face_eigenvalues(self) -> tuple[sp.Expr, ...]:
        """`face_eigenvalues` to 30 digits, which is faster where the degree is high."""
        return tuple(self._number(local.enclosed_face_eigenvalues))

    @cached_property
    def invasion_rates(self) -> dict[tuple[int, int], sp.Expr]:
        """For each unused ``(player, action)``, its payoff less that of the used actions."""
        return self._exactly(
            lambda site: {key: site.field.express(d) for key, d in site.invasion.items()}
        )

    @cached_property
    def transversal_eigenvalues(self) -> tuple[sp.Expr, ...]:
        """The eigenvalues across the face: the invasion rates for the entropy, 0 for q < 1.

        A regularizer that is not steep has none, since its flow is no ODE on the boundary.
        """
        return tuple(local.transversal_eigenvalues(self.flow, self.invasion_rates))

    @property
    def eigenvalues(self) -> tuple[sp.Expr, ...]:
        """`face_eigenvalues`, then `transversal_eigenvalues`."""
        return self.face_eigenvalues + self.transversal_eigenvalues

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RestPoint) and (self.x, self.flow) == (other.x, other.flow)

    def __hash__(self) -> int:
        return hash(self.x)

    def __repr__(self) -> str:
        return f"<RestPoint {self.x}: {self.stability}>"
