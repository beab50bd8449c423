"""One neuron: a weighted sum on the way forward, and the chain rule on the way back."""

import numpy as np

from neuronet.core.wiring import WiredNeuron


class Neuron(WiredNeuron):
    """A lasting object that does its own arithmetic and remembers the result.

    Its `inputs`, `outputs`, `weights` and `bias`, and the ways to edit them, come from WiredNeuron.
    """

    z: float = 0.0  # Σ w·a + b
    activation: float = 0.0  # f(z)
    delta: float = 0.0  # ∂loss/∂z

    def weigh(self) -> None:
        """z = Σ w·a + b, over the neurons that feed this one."""
        connections = zip(self.weights.tolist(), self.inputs, strict=True)
        self.z = sum(weight * source.activation for weight, source in connections) + self.bias

    def activate(self) -> None:
        """a = f(z). Softmax needs the z of the whole layer, so weigh them all first."""
        f = self.layer.activation
        if f.needs_whole_layer:
            self.activation = float(f(np.array([peer.z for peer in self.layer.neurons]))[self.index])
        else:
            self.activation = self.gate * float(f(self.z))

    def forward(self) -> None:
        self.weigh()
        self.activate()

    def backward(self) -> None:
        """δ = (Σ w·δ) · f′(z), over the neurons that this one feeds."""
        error = sum(float(target.weights[self.index]) * target.delta for target in self.outputs)
        self.set_delta(error * float(self.layer.activation.slope(self.z)) * self.gate)

    def set_delta(self, delta: float) -> None:
        """∂loss/∂w = δ · a and ∂loss/∂b = δ. An output neuron gets its δ from the loss."""
        self.delta = delta
        self.weight_gradients[:] = [delta * source.activation for source in self.inputs]
        self.bias_gradient = delta

    def __repr__(self) -> str:
        numbers = f"z={self.z:.6g}, activation={self.activation:.6g}, delta={self.delta:.6g}"
        return f"<Neuron {self.name}{' (off)' if self.is_off else ''}: {numbers}>"
