"""A random stream for each lane: NumPy's SFC64, stepped across lanes so that it vectorises.

Drawing from a `Generator` one number at a time would take a third of a round.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynamics.compiled.jit import routine


def new_streams(rng: np.random.Generator, lanes: int) -> NDArray[np.uint64]:
    """Independent states, ``(4, lane)``. A lane's state does not depend on how many follow it."""
    return rng.integers(2**64, size=(lanes, 4), dtype=np.uint64).T.copy()


@routine
def uniform(streams: Any, out: Any) -> None:
    """Write the next number in [0, 1) of each stream to `out`."""
    word = np.uint64
    first, second, third, counter = streams[0], streams[1], streams[2], streams[3]
    for b in range(len(out)):
        p, q, r = first[b], second[b], third[b]
        bits = p + q + counter[b]
        counter[b] += word(1)
        first[b] = q ^ (q >> word(11))
        second[b] = r + (r << word(3))
        third[b] = ((r << word(24)) | (r >> word(40))) + bits
        out[b] = np.int64(bits >> word(11)) * 2.0**-53
