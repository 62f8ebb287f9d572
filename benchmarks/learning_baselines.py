"""The same learners in NumPy, written for speed, and as a plain loop. See `learning.py`."""

import numpy as np

SCALE, EXPONENT, EXPLORATION, NOISE = 0.1, 0.6, 0.1, 1.0
TOLERANCE = 1e-14


class Choice:
    """The choice map of Tsallis's q on scores ``(player, action, run)``."""

    def __init__(self, q):
        self.q, self.multiplier = q, 0.0

    def __call__(self, y):
        """The choices. Newton's method starts from the last round's multiplier."""
        q = self.q
        lag = y - y.max(axis=1, keepdims=True)
        if q == 1:
            return np.exp(lag, out=lag)
        if q > 2:
            return self._bracketed(lag)
        lag *= q - 1
        level = self.multiplier + 1
        while True:
            base = lag + level
            if q == 2:
                x = np.maximum(base, 0)
                slope = (base > 0).sum(axis=1, keepdims=True)
            elif q < 1:
                inverse = 1 / base
                x = inverse if q == 0 else inverse * inverse if q == 0.5 else base ** (1 / (q - 1))
                slope = np.einsum("iar,iar->ir", x, inverse)[:, None]
            else:
                weight = np.maximum(base, 0, out=base) ** (1 / (q - 1) - 1)
                x, slope = weight * base, weight.sum(axis=1, keepdims=True)
            total = x.sum(axis=1, keepdims=True)
            if abs(total - 1).max() < TOLERANCE:
                self.multiplier = level - 1
                return x
            level = level + ((1 - total) if q == 2 else (total ** (1 - q) - 1) * total) / slope

    def _bracketed(self, lag):
        """For q > 2: the support from all pairs of actions, then Newton on its least share."""
        r = self.q - 1
        lag *= r
        ahead = (np.maximum(lag[:, None] - lag[:, :, None], 0) ** (1 / r)).sum(axis=2)
        used = ahead < 1
        lead = np.maximum(lag - np.where(used, lag, 0).min(axis=1, keepdims=True), 0)
        least = 1 - (ahead * used).max(axis=1, keepdims=True)
        while True:
            level = least**r
            base = lead + level
            x = base ** (1 / r) * used
            excess = x.sum(axis=1, keepdims=True) - 1
            if excess.max() < TOLERANCE:
                return x
            least -= excess * least / (level * (x / base).sum(axis=1, keepdims=True))


def across_runs(game, q, feedback, runs, steps, measure):
    """The first player's last share and regret in a square game. Runs are the contiguous axis."""
    rng = np.random.Generator(np.random.SFC64(1))
    A, B = game.payoffs.astype(float)
    n, choose = len(A), Choice(q)
    tables, lanes, players = np.array([A, B.T]), np.arange(runs), np.arange(2)[:, None]
    if feedback == "loss":
        tables -= tables.max(axis=(1, 2), keepdims=True)
    is_bandit, draws = feedback in ("gain", "loss"), feedback not in ("exact", "noisy")
    y, regret, play, noise = np.zeros((4, 2, n, runs))
    luck, joint = np.zeros((2, runs)), np.zeros(n * n * runs)
    first_cell, first_score = players * n * n, players * n * runs + lanes
    for k in range(1, steps + 2):
        x = choose(y)
        x *= (1 - EXPLORATION) / x.sum(axis=1, keepdims=True) if q == 1 else 1 - EXPLORATION
        x += EXPLORATION / n
        if k > steps:
            break
        if draws:
            left, drawn = rng.random((2, runs)), np.zeros((2, runs), np.intp)
            for a in range(n - 1):
                left -= x[:, a]
                drawn += left >= 0
            if is_bandit or measure:
                u = tables.take(first_cell + drawn * n + drawn[::-1])
            if measure or not is_bandit:
                v = np.array([tables[i].take(drawn[1 - i], axis=1) for i in range(2)])
        else:
            v = tables @ x[::-1]
        if measure:
            mean = np.einsum("iar,iar->ir", v, x)
            regret += v - mean[:, None]
            play += x
            if draws:
                luck += mean - u
                joint[(drawn[0] * n + drawn[1]) * runs + lanes] += 1
            else:
                joint += (x[0][:, None] * x[1]).ravel()
        step = SCALE * k**-EXPONENT
        if is_bandit:
            own = first_score + drawn * runs
            y.reshape(-1)[own] += step * u / x.take(own)
            continue
        if feedback in ("noisy", "semi-bandit, Gaussian"):
            v += NOISE * rng.standard_normal(out=noise)
        elif feedback == "semi-bandit, Student":
            v += rng.standard_t(5, v.shape)
        elif feedback == "semi-bandit, Laplace":
            v += rng.laplace(size=v.shape)
        v *= step
        y += v
    return x[0, 0], regret[0].max(axis=0)


def plain_loop(game, steps, measure):
    """One run of gain-bandit eps-Hedge, as a researcher would first write it."""
    rng = np.random.default_rng(1)
    A, B = game.payoffs.astype(float)
    n = len(A)
    y, regret, play = np.zeros((3, 2, n))
    luck, joint = np.zeros(2), np.zeros((n, n))
    for k in range(1, steps + 1):
        x = []
        for scores in y:
            weights = np.exp(scores - scores.max())
            x.append(EXPLORATION / n + (1 - EXPLORATION) * weights / weights.sum())
        a, b = (rng.choice(n, p=shares) for shares in x)
        for i, (own, v) in enumerate([(a, A[:, b]), (b, B[a])]):
            y[i, own] += SCALE * k**-EXPONENT * v[own] / x[i][own]
            if measure:
                mean = v @ x[i]
                regret[i] += v - mean
                luck[i] += mean - v[own]
                play[i] += x[i]
        if measure:
            joint[a, b] += 1
    return x[0][0], regret[0].max()
