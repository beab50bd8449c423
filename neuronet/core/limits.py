"""How large a network may be. Checked before anything is allocated."""

from collections.abc import Sequence
from itertools import pairwise

from neuronet.errors import LimitError

MAX_LAYERS = 128
MAX_NEURONS = 100_000
MAX_PARAMETERS = 10_000_000


def parameter_count(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * neurons for inputs, neurons in pairwise(sizes))


def check_size(sizes: Sequence[int]) -> None:
    for count, limit, what in (
        (len(sizes), MAX_LAYERS, "layers"),
        (sum(sizes), MAX_NEURONS, "neurons"),
        (parameter_count(sizes), MAX_PARAMETERS, "weights and biases"),
    ):
        if count > limit:
            raise LimitError(
                f"This network would have {count:,} {what}, but the limit is {limit:,}. Use fewer or smaller layers."
            )
