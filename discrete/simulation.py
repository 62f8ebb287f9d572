"""Running learners: checking the request, and sharing blocks of runs among threads."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from dynamics.exact import require_numbers
from dynamics.games.game import Game
from dynamics.games.nature import Nature
from dynamics.numeric.memory import check_fits
from dynamics.numeric.starts import initial_scores
from dynamics.profiles import Floats
from dynamics.progress import progress_bar

from .blocks import Block, Experiment
from .kernel import Record
from .learner import learners_of
from .runs import Runs

_KEEPABLE = ("regret", "time_average", "joint", "actions")
_SMALL_TABLE = 1024
_RECORDS_PER_SCALE = 128


def simulate(
    game: Game | Nature,
    learner: Any,
    steps: int,
    *,
    runs: int = 1,
    x0: Any = None,
    y0: Any = None,
    record: Any = None,
    keep: Collection[str] | None = None,
    rng: Any = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Runs:
    """Play independent runs of a game among learners.

    Parameters
    ----------
    game : Game or Nature
    learner : Learner, or a list with one per player
    steps : int
        The number of rounds.
    runs : int
    x0, y0 : profile, optional
        The first strategies or the first scores; by default the scores are 0. Entries shaped
        ``(run, action)`` give each run its own start.
    record : list of int or "all", optional
        The numbers of updates after which the state is recorded. The start and the end always
        are. By default about 250, spaced to show both early and late play.
    keep : collection of str, optional
        What accumulates in every round, among ``"regret"``, ``"time_average"``, ``"joint"`` and
        ``"actions"``. By default the first two, and the third up to 1024 pure profiles.
    rng : int or numpy.random.Generator, optional
        It fixes the runs, bit for bit, whatever `workers`, `record` and `keep` are.
    workers : int, optional
        The number of threads; by default one per core.
    progress : bool, optional
        Whether to show a bar; by default for long work on a terminal or in a notebook.

    Examples
    --------
    >>> learner = ds.Learner(step=0.05, exploration=0.1, feedback=ds.Bandit("loss"))
    >>> runs = ds.simulate(dy.catalog.stag_hunt(), learner, 1000, runs=50, record=[10], rng=0)
    >>> runs.rounds.tolist(), runs.x[0].shape
    ([0, 10, 1000], (50, 3, 2))
    """
    learners = learners_of(game, learner)
    require_numbers(game.parameters, "simulation")
    steps, runs = _count(steps, "steps", 0), _count(runs, "runs", 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = _count((cores or 1) if workers is None else workers, "workers", 1)
    if isinstance(game, Nature) and not callable(game.v) and len(game.v) < steps:
        raise ValueError(f"steps is {steps}, but Nature has payoffs for {len(game.v)} rounds")

    experiment = Experiment(game, learners, steps, _kept(keep, game))
    if "actions" in experiment.keep and not experiment.has_draws:
        raise ValueError(
            "keep holds 'actions', but none are drawn; use SemiBandit or Bandit feedback"
        )
    rounds = _recorded_rounds(record, steps)
    cells = experiment.profiles * ("joint" in experiment.keep)
    sizes = experiment.new_record(runs, rounds, lambda shape, dtype: prod(shape))[1:]
    check_fits(sum(sizes) + runs * cells, "the record", "record fewer rounds or runs, or keep less")

    start = _start(experiment, runs, x0, y0)
    whole = experiment.new_record(runs, np.array(rounds, np.int64))
    joint, clock = np.empty((runs, cells)), np.empty(len(rounds))
    entropy = np.random.default_rng(rng).integers(2**32, size=4).tolist()

    def play(first: int) -> Iterator[int]:
        lanes = slice(first, first + experiment.lanes)
        part = Record(whole.rounds, *(array[lanes] for array in whole[1:]))
        block = Block(experiment, start[lanes], part, [*entropy, first])
        yield from block.play()
        joint[lanes] = block.state.joint.T
        if first == 0:
            clock[:] = block.clock

    experiment.compile()
    _share(play, range(0, runs, experiment.lanes), workers, runs * steps, progress)
    return Runs(experiment, whole, clock, joint)


def _share(
    play: Callable[[int], Iterator[int]],
    blocks: range,
    workers: int,
    total: int,
    progress: bool | None,
) -> None:
    """Play the blocks on threads. An error or Ctrl-C stops each one at the end of its chunk."""
    stop, played = threading.Event(), dict.fromkeys(blocks, 0)

    def work(first: int) -> None:
        for count in play(first):
            played[first] += count
            if stop.is_set():
                return

    pool = ThreadPoolExecutor(workers)
    try:
        with progress_bar(total, "rounds", progress) as bar:
            pending = {pool.submit(work, first) for first in blocks}
            while pending:
                finished, pending = wait(pending, 0.1, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                bar.update(sum(played.values()) - bar.n)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _count(value: Any, name: str, least: int) -> int:
    if not (
        isinstance(value, Real) and least <= float(value) < 2**62 and value == int(float(value))
    ):
        raise ValueError(f"{name} is {value!r}; give a whole number, at least {least}")
    return int(float(value))


def _kept(keep: Collection[str] | None, game: Game | Nature) -> frozenset[str]:
    if keep is None:
        small = prod(game.shape[j] for j in game.seats) <= _SMALL_TABLE
        return frozenset(_KEEPABLE[: 3 if small else 2])
    names = frozenset([keep] if isinstance(keep, str) else keep)
    for unknown in names.difference(_KEEPABLE):
        raise ValueError(f"keep holds {unknown!r}; choose among {', '.join(map(repr, _KEEPABLE))}")
    return names


def _recorded_rounds(record: Any, steps: int) -> Any:
    if isinstance(record, str) and record == "all":
        return range(steps + 1)
    if record is None:
        scales = (
            np.geomspace(1, max(steps, 1), _RECORDS_PER_SCALE),
            np.linspace(0, steps, _RECORDS_PER_SCALE + 1),
        )
        record = np.concatenate(scales).round().clip(max=steps)
    rounds = np.asarray(record)
    if (
        rounds.ndim != 1
        or rounds.dtype.kind not in "iuf"
        or not ((rounds >= 0) & (rounds <= steps) & (rounds == rounds.round())).all()
    ):
        raise ValueError(
            f"record is {record!r:.60}; give 'all', or a list of whole numbers from 0 to {steps}"
        )
    return np.union1d(rounds.astype(np.int64), [0, steps])


def _start(experiment: Experiment, runs: int, x0: Any, y0: Any) -> Floats:
    """The scores Y that each run holds before the first round."""
    shape, learners = experiment.game.shape, experiment.learners
    if x0 is None and y0 is None:
        y0 = [np.zeros(n) for n in shape]
    rates, exploration = np.array([learner.choice_settings([1]) for learner in learners])[..., 0].T
    y = initial_scores(shape, [learner.regularizer for learner in learners], exploration, x0, y0)
    if y.ndim == 2 and len(y) != runs:
        raise ValueError(f"there are {len(y)} starts and runs is {runs}; give runs={len(y)}")
    return np.broadcast_to(y / np.repeat(rates, shape), (runs, sum(shape)))
