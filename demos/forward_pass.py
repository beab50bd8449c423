"""One forward pass through a 3-4-3-1 network that is built a layer at a time, with three activations."""

from pathlib import Path

import typer
from matplotlib import pyplot

from neuronet import Layer, Network
from visualize import draw_network

INPUT = [0.8, 0.6, 0.4]
LAYERS = [  # One row of weights, and one bias, for each neuron.
    ([[0.2, -0.3, 0.4], [0.7, -0.5, 0.1], [-0.4, 0.9, 0.3], [0.5, 0.2, -0.6]], [0.1, 0.2, 0.05, -0.05]),
    ([[0.1, -0.2, 0.3, 0.5], [-0.4, 0.6, -0.1, 0.2], [0.7, -0.3, 0.8, -0.5]], [0.1, -0.1, 0.05]),
    ([[0.2, 0.5, -0.3]], [0.2]),
]
REFERENCE = {"binary_sigmoid": 0.599456355617, "bipolar_sigmoid": 0.097175143952, "ramp": 0.2272}


def main(out: Path = Path(__file__).parent / "output") -> dict[str, float]:
    out.mkdir(parents=True, exist_ok=True)
    outputs = {}
    for activation, reference in REFERENCE.items():
        net = Network()
        net.add(Layer(len(INPUT)))
        for weights, biases in LAYERS:
            net.add(Layer(len(weights), activation=activation, weights=weights, biases=biases))

        outputs[activation] = float(net.forward(INPUT)[0])
        print(f"=== {activation}", *net.layers, sep="\n\n")
        print(f"\nOutput {outputs[activation]:.12f}   (reference {reference:.12f})\n")

        draw_network(net, view="activations", title=f"Forward pass with {activation}")
        pyplot.savefig(out / f"forward_pass-{activation}.png")
    return outputs


if __name__ == "__main__":
    typer.run(main)
