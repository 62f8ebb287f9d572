"""Time bandit eps-Hedge beside NumPy vectorised across runs, and check that the two agree.

Run it as ``python benchmarks/bandit_runs.py``.
"""

import time
from functools import partial

import numpy as np
from scipy.stats import ks_2samp
from tabulate import tabulate

import discrete as ds
import dynamics as dy

RUNS, STEPS, REPEATS = 1024, 10_000, 5
SCALE, EXPONENT, EXPLORATION = 0.1, 0.6, 0.1


def with_numpy(game, measure):
    """The last strategies and the regrets of the first player. Runs are the contiguous axis."""
    rng = np.random.Generator(np.random.SFC64(1))
    A, B = game.payoffs.astype(float)
    n = len(A)
    tables, lanes, players = np.array([A, B.T]), np.arange(RUNS), np.arange(2)[:, None]
    y, regret, play = np.zeros((3, 2, n, RUNS))
    luck, joint = np.zeros((2, RUNS)), np.zeros(n * n * RUNS)
    first_cell, first_score = players * n * n, players * n * RUNS + lanes
    for k in range(1, STEPS + 2):
        x = np.exp(y - y.max(axis=1, keepdims=True))
        x *= (1 - EXPLORATION) / x.sum(axis=1, keepdims=True)
        x += EXPLORATION / n
        if k > STEPS:
            break
        left, drawn = rng.random((2, RUNS)), np.zeros((2, RUNS), np.intp)
        for a in range(n - 1):
            left -= x[:, a]
            drawn += left >= 0
        u = tables.take(first_cell + drawn * n + drawn[::-1])
        if measure:
            v = np.array([tables[i].take(drawn[1 - i], axis=1) for i in range(2)])
            mean = np.einsum("iar,iar->ir", v, x)
            regret += v - mean[:, None]
            luck += mean - u
            play += x
            joint[(drawn[0] * n + drawn[1]) * RUNS + lanes] += 1
        own = first_score + drawn * RUNS
        y.reshape(-1)[own] += SCALE * k**-EXPONENT * u / x.take(own)
    return x[0, 0], regret[0].max(axis=0)


def with_gamedyn(game, measure, workers=None):
    """The same, from `simulate`."""
    learner = ds.Learner(
        step=ds.Power(SCALE, EXPONENT), exploration=EXPLORATION, feedback=ds.Bandit("gain")
    )
    keep = None if measure else ()
    runs = ds.simulate(
        game, learner, STEPS, runs=RUNS, record=[], keep=keep, rng=0, workers=workers
    )
    return runs.x[0][:, -1, 0], runs.regret()[0][:, -1] if measure else np.zeros(RUNS)


def timed(job):
    """The best of a few timings after a warm-up, in nanoseconds per round, and the job's answer."""
    answer, seconds = job(), []
    for _ in range(REPEATS):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds) / (RUNS * STEPS) * 1e9, answer


def main():
    """Print the table."""
    rows = []
    for n, measure in (3, False), (3, True), (10, False), (10, True):
        game = dy.catalog.random_game((n, n), rng=n)
        theirs, expected = timed(partial(with_numpy, game, measure))
        ours, found = timed(partial(with_gamedyn, game, measure))
        alone, _ = timed(partial(with_gamedyn, game, measure, workers=1))
        if any(ks_2samp(a, b).pvalue < 1e-4 for a, b in zip(found, expected, strict=True)):
            raise SystemExit(f"the distributions of the results differ on the {n}x{n} game")
        work = f"{n}x{n}, " + ("regret, averages and joint play" if measure else "nothing kept")
        rows.append([work, theirs, ours, theirs / ours, theirs / alone])
    headers = ["work", "NumPy, ns", "gamedyn, ns", "ratio", "ratio on one thread"]
    print(tabulate(rows, headers, "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
