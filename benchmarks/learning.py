"""Time `discrete.simulate` beside NumPy doing the same work, and check that the two agree.

Run it as ``python benchmarks/learning.py``. It prints the tables of ``docs/learning-speed.md``.
"""

import subprocess
import sys
import time
from functools import partial

import learning_baselines as baseline
import numpy as np
from scipy import stats
from tabulate import tabulate

import discrete as ds
import dynamics as dy

RUNS, REPEATS = 1024, 3
REGULARIZERS = {
    "entropy": 1,
    "Euclidean": 2,
    "log-barrier": 0,
    "Tsallis 1/2": 0.5,
    "Tsallis 0.3": 0.3,
    "Tsallis 3/2": 1.5,
    "Tsallis 3": 3,
}
FEEDBACK = {
    "exact": ds.Exact(),
    "noisy": ds.Noisy(baseline.NOISE),
    "semi-bandit": ds.SemiBandit(),
    "semi-bandit, Gaussian": ds.SemiBandit(baseline.NOISE),
    "semi-bandit, Student": ds.SemiBandit(stats.t(5)),
    "semi-bandit, Laplace": ds.SemiBandit(stats.laplace()),
    "gain": ds.Bandit("gain"),
    "loss": ds.Bandit("loss"),
}
LONG_RUN = """
import resource, sys
import discrete as ds, dynamics as dy
learner = ds.Learner(step=ds.Power(0.1, 0.6), exploration=0.1, feedback=ds.Bandit("gain"))
ds.simulate(dy.catalog.random_game((3, 3), rng=3), learner, int(sys.argv[1]), rng=0).clock
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)
"""


def with_gamedyn(game, q, feedback, runs, steps, measure, workers=None):
    """The first player's last share and regret, from `simulate`."""
    learner = ds.Learner(
        dy.Tsallis(q),
        step=ds.Power(baseline.SCALE, baseline.EXPONENT),
        exploration=baseline.EXPLORATION,
        feedback=FEEDBACK[feedback],
    )
    keep = None if measure else ()
    done = ds.simulate(
        game, learner, steps, runs=runs, record=[], keep=keep, rng=0, workers=workers
    )
    return done.x[0][:, -1, 0], done.regret()[0][:, -1] if measure else np.zeros(runs)


def timed(job, rounds, repeats=REPEATS, clock=time.process_time):
    """The best of a few timings, in nanoseconds per round, and the job's answer."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        answer = job()
        seconds.append(clock() - start)
    return min(seconds) / rounds * 1e9, answer


def race(n, q, feedback, steps, measure, repeats=REPEATS):
    """NumPy's processor time, gamedyn's wall time, and its processor time on one thread."""
    work = (dy.catalog.random_game((n, n), rng=n), q, feedback, RUNS, steps, measure)
    theirs, expected = timed(partial(baseline.across_runs, *work), RUNS * steps, repeats)
    ours, found = timed(partial(with_gamedyn, *work), RUNS * steps, repeats + 1, time.perf_counter)
    alone, _ = timed(partial(with_gamedyn, *work, workers=1), RUNS * steps, repeats)
    for a, b in zip(found, expected, strict=True):
        if (
            not np.allclose(a, b)
            and stats.ks_2samp(a.round(9), b.round(9), method="asymp").pvalue < 1e-5
        ):
            raise SystemExit(f"the results differ for {n} actions, q = {q} and {feedback} feedback")
    return theirs, ours, alone


def show(title, rows, headers):
    """Print a table in Markdown."""
    print(f"{title}\n\n{tabulate(rows, headers, 'github', floatfmt='.1f')}\n", flush=True)


def kept(measure):
    """What accumulates, in words."""
    return "regret, averages and joint play" if measure else "nothing"


def bandit_runs():
    """Many runs of gain-bandit eps-Hedge."""
    rows = []
    for n, measure in (3, False), (3, True), (10, False), (10, True):
        theirs, ours, alone = race(n, 1, "gain", 10_000, measure)
        rows.append([f"{n}x{n}", kept(measure), theirs, ours, theirs / ours, theirs / alone])
    headers = ["game", "kept", "NumPy, ns", "gamedyn, ns", "ratio", "ratio on one thread"]
    show(f"{RUNS} runs of bandit eps-Hedge", rows, headers)


def combinations():
    """Every regularizer with every feedback, keeping what `simulate` keeps by default."""
    rows = []
    for name, q in REGULARIZERS.items():
        times = [race(3, q, feedback, 3000, True, repeats=2) for feedback in FEEDBACK]
        rows.append([name, *(f"{t / ours:.1f} ({t / alone:.1f})" for t, ours, alone in times)])
    show("Ratios to NumPy on all cores (and on one thread)", rows, ["", *FEEDBACK])


def one_run():
    """A million rounds of one run. The loop's time per round is from a shorter run."""
    game, rows = dy.catalog.random_game((3, 3), rng=3), []
    for measure in False, True:
        theirs, _ = timed(partial(baseline.plain_loop, game, 50_000, measure), 50_000)
        ours, _ = timed(partial(with_gamedyn, game, 1, "gain", 1, 10**6, measure), 10**6, 5)
        rows.append([kept(measure), theirs, ours, theirs / ours])
    show("One run", rows, ["kept", "Python loop, ns", "gamedyn, ns", "ratio"])


def memory():
    """The peak of a whole process that plays one run."""
    rows = [
        [f"10^{k}", float(subprocess.check_output([sys.executable, "-c", LONG_RUN, str(10**k)]))]
        for k in (4, 8)
    ]
    show("Memory", rows, ["rounds", "peak, MB"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, bandit_runs, combinations, one_run)}
    for name in sys.argv[1:] or parts:
        parts[name]()
