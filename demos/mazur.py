"""Matt Mazur's "A Step by Step Backpropagation Example", one neuron at a time, and then backwards."""

from pathlib import Path

import typer

from neuronet import SGD, Debugger, Network
from visualize.steps import export_steps


def main(out: Path = Path(__file__).parent / "output") -> float:
    net = Network.from_weights(
        [[[0.15, 0.20], [0.25, 0.30]], [[0.40, 0.45], [0.50, 0.55]]],
        [[0.35, 0.35], [0.60, 0.60]],
        activation="sigmoid",
        output_activation="sigmoid",
        loss="half_sse",
    )
    for layer in net.layers[1:]:
        for neuron in layer:
            neuron.freeze("bias")  # The article trains only the weights.
    debugger = Debugger(net, [[0.05, 0.10]], [[0.01, 0.99]], optimizer=SGD(0.5))

    while debugger.position.epoch == 1:
        print(debugger.step().text(digits=9, width=120), end="\n\n")
    debugger.step("phase")
    loss = debugger.step().value
    print(f"The loss after the update is {loss:.9f}. The article prints 0.291027924.\n")

    debugger.goto(epoch=1)
    print(f"Back at the start, the first weight is {net['h1.0'].weights[0]} again.\n")
    print(debugger.gradient("h1.0", "x0"), end="\n\n")

    for name in ("mazur.md", "mazur.tex", "mazur.gif"):
        print("Wrote", *export_steps(debugger, out / name))
    return loss


if __name__ == "__main__":
    typer.run(main)
