"""The forward pass as the code under test may have made it: rightly, without biases, or with shared weights."""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from neuronet.core.arrays import Array
from neuronet.debugging.checking.observations import Call
from neuronet.debugging.checking.slips import repeat_row


class Values(NamedTuple):
    """z and a start with the inputs, so layer i is fed by a[i] and gives a[i + 1]."""

    weights: list[Array]
    z: list[Array]
    a: list[Array]


@dataclass(frozen=True, eq=False)
class ForwardPass:
    without_bias: range
    shared: range  # The layers whose neurons all hold one row of weights,
    row: int  # and which row that is.
    _known: dict[Call, Values] = field(default_factory=dict)

    def values(self, call: Call) -> Values:
        if call not in self._known:
            self._known[call] = self._compute(call)
        return self._known[call]

    def _compute(self, call: Call) -> Values:
        probe = call.probe
        values = Values([], [probe.inputs], [probe.inputs])
        for layer, activation in enumerate(call.claim.activations(len(probe.weights))):
            matrix = repeat_row(probe.weights[layer], self.row) if layer in self.shared else probe.weights[layer]
            values.weights.append(matrix)
            values.z.append(values.a[-1] @ matrix.T + (0 if layer in self.without_bias else probe.biases[layer]))
            values.a.append(activation(values.z[-1]))
        return values


def forward_passes(layers: int) -> list[ForwardPass]:
    """Each mistake in no layer, in all, in all but the first or last, or in one."""
    spans = [range(layers), range(layers - 1), range(1, layers), *(range(one, one + 1) for one in range(layers))]
    scopes = list(dict.fromkeys([range(0), *spans]))
    sharings = [(range(0), 0), *product(scopes[1:], (-1, 0))]
    return [ForwardPass(without_bias, *sharing) for sharing, without_bias in product(sharings, scopes)]
