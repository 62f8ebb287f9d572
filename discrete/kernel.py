"""The one compiled loop that every learner runs through.

It advances a block of runs, the *lanes*, by a chunk of rounds. Schedules and noise come in as
arrays. An array that is not wanted is empty.
"""

from typing import Any, NamedTuple

from dynamics.compiled.choice import choose
from dynamics.compiled.jit import entry, routine
from dynamics.compiled.payoffs import (
    drawn_payoffs,
    expected_payoffs,
    mean_payoff,
    own_payoff,
    profile_index,
    profile_weights,
)

from .streams import uniform


class Players(NamedTuple):
    """Who plays. `seats` is as in `dynamics.compiled.payoffs`; the rest is per player."""

    seats: Any
    maps: Any
    draws_actions: Any
    sees_all_actions: Any


class Chunk(NamedTuple):
    """The inputs of the rounds after `done` updates."""

    done: int
    is_last: bool
    tables: Any  # (round or 1, player, payoff)
    steps: Any  # (player, round)
    rates: Any  # (player, round + 1), for the strategy after the last update too
    exploration: Any  # like rates
    errors: Any  # (round, action, lane)


class State(NamedTuple):
    """What the runs carry from round to round, and scratch space. Lanes are the last axis."""

    streams: Any  # the state of each lane's random stream, if actions are drawn
    y: Any
    regret: Any  # per action: the sum of v_a - <v, x>
    luck: Any  # per player: the sum of <v, x> - v_drawn
    play: Any  # per action: the sum of x
    joint: Any  # per pure profile: the sum of its indicator, or of its chance
    x: Any
    v: Any
    drawn: Any
    weights: Any
    work: Any
    index: Any


class Record(NamedTuple):
    """Where the state is written after each of `rounds` updates: ``(lane, record, row)``."""

    rounds: Any
    x: Any
    y: Any
    regret: Any  # per player
    luck: Any
    play: Any
    actions: Any  # (lane, round, player), in every round


@entry
def advance(players: Players, chunk: Chunk, state: State, record: Record, slot: int) -> int:
    """Play the chunk's rounds. `slot` is the next record to write; return the one after them."""
    seats, rounds = players.seats, chunk.steps.shape[1]
    for t in range(rounds + chunk.is_last):
        for i in range(len(players.maps)):
            first, end = seats[i, 0], seats[i, 1]
            rate, exploration = chunk.rates[i, t], chunk.exploration[i, t]
            choose(
                players.maps[i],
                rate,
                exploration,
                state.y[first:end],
                state.x[first:end],
                state.work,
            )
        if slot < len(record.rounds) and record.rounds[slot] == chunk.done + t:
            _write(seats, chunk.rates[:, t], state, record, slot)
            slot += 1
        if t < rounds:
            if len(state.streams):
                for j in range(len(seats)):
                    shares = state.x[seats[j, 0] : seats[j, 1]]
                    uniform(state.streams, state.work)
                    _draw(shares, state.work, state.drawn[j])
            _tally(seats, state, record.actions, chunk.done + t)
            for i in range(len(players.maps)):
                _learn(players, chunk, state, i, t)
    return slot


@routine
def _draw(x: Any, left: Any, drawn: Any) -> None:
    """Invert the distribution function. Rounding never selects an action that has no chance."""
    for b in range(len(left)):
        drawn[b] = 0
    for a in range(1, len(x)):
        for b in range(len(left)):
            left[b] -= x[a - 1, b]
            drawn[b] = a if (left[b] >= 0) & (x[a, b] > 0) else drawn[b]


@routine
def _learn(players: Players, chunk: Chunk, state: State, i: int, t: int) -> None:
    """Find player i's payoffs in round t, count the regret, and add the estimate to the scores."""
    seats, drawn, work = players.seats, state.drawn, state.work
    first, end = seats[i, 0], seats[i, 1]
    y, x, v, own = state.y[first:end], state.x[first:end], state.v[first:end], drawn[i]
    table, step = chunk.tables[t if len(chunk.tables) > 1 else 0, i], chunk.steps[i, t]
    actions, lanes = y.shape

    if not players.draws_actions[i]:
        expected_payoffs(table, seats, i, state.x, v, state.weights)
    elif players.sees_all_actions[i] or len(state.regret):
        drawn_payoffs(table, seats, i, drawn, v, state.index)

    if len(state.regret):
        mean_payoff(v, x, work)
        regret = state.regret[first:end]
        for a in range(actions):
            for b in range(lanes):
                regret[a, b] += v[a, b] - work[b]
        if len(state.luck):
            luck = state.luck[i]
            for a in range(actions):
                for b in range(lanes):
                    gap = work[b] - v[a, b]
                    luck[b] += gap if own[b] == a else 0.0

    if players.sees_all_actions[i]:
        if len(chunk.errors):
            errors = chunk.errors[t, first:end]
            for a in range(actions):
                for b in range(lanes):
                    v[a, b] += errors[a, b]
        for a in range(actions):
            for b in range(lanes):
                y[a, b] += step * v[a, b]
    else:
        own_payoff(table, seats, i, drawn, work, state.index)
        for a in range(actions):
            for b in range(lanes):
                estimate = step * work[b] / x[a, b]
                y[a, b] += estimate if own[b] == a else 0.0


@routine
def _tally(seats: Any, state: State, actions: Any, n: int) -> None:
    """Add the round to the time averages, the joint frequencies and the list of actions."""
    lanes, play, joint = len(state.work), state.play, state.joint
    for a in range(len(play)):
        for b in range(lanes):
            play[a, b] += state.x[a, b]
    if len(joint) and len(state.streams):
        profile_index(seats, len(seats), state.drawn, state.index)
        for b in range(lanes):
            joint[state.index[b], b] += 1
    elif len(joint):
        for k in range(profile_weights(seats, len(seats), state.x, state.weights)):
            for b in range(lanes):
                joint[k, b] += state.weights[k, b]
    for i in range(actions.shape[2]):
        for b in range(lanes):
            actions[b, n, i] = state.drawn[i, b]


@routine
def _write(seats: Any, rates: Any, state: State, record: Record, slot: int) -> None:
    for b in range(len(state.work)):
        for i in range(len(rates)):
            for a in range(seats[i, 0], seats[i, 1]):
                record.x[b, slot, a] = state.x[a, b]
                record.y[b, slot, a] = rates[i] * state.y[a, b]
                if len(state.play):
                    record.play[b, slot, a] = state.play[a, b]
                if len(state.regret) and (
                    a == seats[i, 0] or state.regret[a, b] > record.regret[b, slot, i]
                ):
                    record.regret[b, slot, i] = state.regret[a, b]
            if len(state.luck):
                record.luck[b, slot, i] = state.luck[i, b]
