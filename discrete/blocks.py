"""Feeding the kernel: one block of runs, from its start to its end, in chunks of rounds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from dynamics.compiled.payoffs import flat_tables, seat_rows
from dynamics.games.game import Game
from dynamics.games.nature import Nature
from dynamics.profiles import Floats

from .kernel import Chunk, Players, Record, State, advance
from .learner import Learner
from .streams import new_streams

# Blocks and chunks are sized by the game alone, so that neither the number of workers nor what
# is recorded changes which random number goes where.
_LANES = 128
_BLOCK_NUMBERS = 2**22
_CHUNK_NUMBERS = 2**20  # a few milliseconds of work, so that a run can stop at once


@dataclass(frozen=True)
class Experiment:
    """What all the blocks of a simulation share."""

    game: Game | Nature
    learners: tuple[Learner, ...]
    steps: int
    keep: frozenset[str]

    @property
    def rows(self) -> int:
        """The number of actions of all players together."""
        return sum(self.game.shape)

    @property
    def profiles(self) -> int:
        """The number of pure profiles."""
        return prod(self.game.shape[j] for j in self.game.seats)

    @property
    def has_draws(self) -> bool:
        """Whether actions are drawn. If one player's are, everyone's are."""
        return any(learner.feedback.draws_actions for learner in self.learners)

    @property
    def lanes(self) -> int:
        """The number of runs in a full block."""
        return min(_LANES, max(_BLOCK_NUMBERS // self.profiles, 1))

    @cached_property
    def players(self) -> Players:
        """The learners, for the kernel."""
        return Players(
            seat_rows(self.game.shape, self.game.seats),
            np.concatenate([learner.regularizer.choice_map for learner in self.learners]),
            np.array([learner.feedback.draws_actions for learner in self.learners]),
            np.array([learner.feedback.sees_all_actions for learner in self.learners]),
        )

    @cached_property
    def _tables(self) -> Floats:
        assert isinstance(self.game, Game)
        baselines = [learner.feedback.baseline for learner in self.learners]
        return flat_tables([self.game.float_payoffs(i, b) for i, b in enumerate(baselines)])[None]

    def tables(self, n: Any) -> Floats:
        """The payoffs of the rounds `n`; a game has one set of tables for them all."""
        if isinstance(self.game, Game):
            return self._tables
        if not len(n):
            return np.empty((0, 1, self.rows))
        return self.game.float_payoffs(n, self.learners[0].feedback.baseline)[:, None]

    def compile(self) -> None:
        """Play no rounds, to compile the kernel in the calling thread, where Ctrl-C can stop it."""
        if not advance.signatures:
            idle = replace(self, steps=0)
            record = idle.new_record(1, np.zeros(1, np.int64))
            list(Block(idle, np.zeros((1, self.rows)), record, [0]).play())

    def new_record(self, runs: int, rounds: Any, make: Any = np.empty) -> Record:
        """Room for everything that is recorded, each array made by ``make(shape, dtype)``."""
        players, keep = len(self.learners), self.keep
        widths = {
            "x": self.rows,
            "y": self.rows,
            "regret": players * ("regret" in keep),
            "luck": players * ("regret" in keep and self.has_draws),
            "play": self.rows * ("time_average" in keep),
        }
        arrays = {name: make((runs, len(rounds), width), float) for name, width in widths.items()}
        actions = make((runs, self.steps, players * ("actions" in keep)), np.int32)
        return Record(rounds, actions=actions, **arrays)


class Block:
    """A block of runs with its own random streams, writing to its own part of the record."""

    def __init__(self, experiment: Experiment, y0: Floats, record: Record, seed: Any) -> None:
        self.experiment, self.record, self.lanes = experiment, record, len(y0)
        draws, *self.noises = np.random.default_rng(seed).spawn(1 + len(experiment.learners))
        self.clock = np.zeros(len(record.rounds))

        def zeros(*rows: int, dtype: type = float) -> Any:
            return _aligned(np.zeros((*rows, self.lanes), dtype))

        rows, mixes = experiment.rows, not experiment.players.draws_actions.all()
        self.state = State(
            streams=_aligned(new_streams(draws, self.lanes)[: None if experiment.has_draws else 0]),
            y=_aligned(y0.T),
            regret=zeros(rows * (record.regret.size > 0)),
            luck=zeros(record.luck.shape[2]),
            play=zeros(record.play.shape[2]),
            joint=zeros(experiment.profiles * ("joint" in experiment.keep)),
            x=zeros(rows),
            v=zeros(rows),
            drawn=zeros(len(experiment.game.seats), dtype=np.int64),
            weights=zeros(experiment.profiles * mixes),
            work=zeros(),
            index=zeros(dtype=np.int64),
        )

    def play(self) -> Iterator[int]:
        """Play all the rounds, and yield the number played over all lanes after each chunk."""
        experiment, rounds = self.experiment, self.record.rounds
        work = experiment.rows + len(experiment.learners) * len(self.state.weights) // 8
        length = max(_CHUNK_NUMBERS // (work * max(self.lanes, 8)), 1)
        slot, elapsed = 0, 0.0
        for done in range(0, max(experiment.steps, 1), length):
            chunk = self._chunk(done, min(length, experiment.steps - done))
            first, slot = slot, advance(experiment.players, chunk, self.state, self.record, slot)
            count = chunk.steps.shape[1]
            if not np.isfinite(self.state.x).all():
                raise RuntimeError(
                    f"the scores overflowed by round {done + count}; use a smaller step or rescale "
                    "the payoffs"
                )
            clock = np.cumsum(np.append(0, chunk.steps[0] * chunk.rates[0, :-1])) + elapsed
            self.clock[first:slot], elapsed = clock[rounds[first:slot] - done], clock[-1]
            yield count * self.lanes

    def _chunk(self, done: int, count: int) -> Chunk:
        experiment = self.experiment
        learners = experiment.learners
        n = np.arange(done + 1, done + count + 2)
        distinct = {id(learner): learner for learner in learners}
        values = {
            key: (one.steps(n[:-1]), *one.choice_settings(n)) for key, one in distinct.items()
        }
        steps, rates, exploration = map(
            np.array, zip(*(values[id(one)] for one in learners), strict=True)
        )
        errors = np.empty((0, 0, 0))
        if any(learner.feedback.is_noisy for learner in learners):
            parts = zip(learners, experiment.game.shape, self.noises, strict=True)
            errors = np.hstack(
                [one.feedback.errors(n[:-1], (count, k, self.lanes), rng) for one, k, rng in parts]
            )
        is_last = done + count == experiment.steps
        return Chunk(done, is_last, experiment.tables(n[:-1]), steps, rates, exploration, errors)


def _aligned(array: Any) -> Any:
    """A copy that starts on a cache line, which makes the kernel a fifth faster."""
    buffer = np.empty(array.size + 8, array.dtype)
    copy = buffer[-buffer.ctypes.data % 64 // 8 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy
