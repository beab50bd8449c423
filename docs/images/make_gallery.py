"""Make the pictures of the README, gallery.md and inspect.md: python docs/images/make_gallery.py

The MNIST and letters pictures download those sets, unless NEURONET_DATA names a folder that has them.
"""

import io
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import visualize
from neuronet import SGD, Network, diagnose, fit_formula, fit_table
from neuronet.modeling.fitting import fit_problem
from neuronet.modeling.settings import Settings
from neuronet.modeling.sources import load_problem

HERE = Path(__file__).parent


def save(drawn: Axes | Figure, name: str, *, dpi: int = 90) -> None:
    """With 256 colours, which makes a third of the bytes."""
    figure, content = drawn.get_figure(root=True), io.BytesIO()
    assert figure is not None
    figure.savefig(content, dpi=dpi)
    pyplot.close(figure)
    picture = Image.open(content).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(HERE / f"{name}.png", optimize=True)


def small_network() -> None:
    net = Network([3, 4, 3, 1], activation="sigmoid", seed=3)
    net.fit([[0.8, 0.6, 0.4], [0.1, 0.9, 0.7], [0.5, 0.2, 0.9]], [1, 0, 0.5], epochs=20)
    save(visualize.draw_network(net), "network-weights")
    save(visualize.draw_network(net, x=[0.8, 0.6, 0.4], target=1, focus="h2.1"), "network-gradients")
    net["h1.0"].switch_off()
    net["h2.0"].cut("h1.3")
    net["h2.2"].freeze()
    save(visualize.draw_network(net), "network-edited")
    save(visualize.plot_weights(net), "weight-matrices", dpi=80)


def curves() -> None:
    parabola = fit_formula("x^2")
    save(visualize.report(parabola), "report", dpi=120)
    save(visualize.plot_fit(parabola, x_range=(-3, 3)), "fit-outside")
    wave = fit_formula("sin(3x)", domain=(-2, 2), noise=0.15, hidden=(6,))
    save(visualize.plot_fit(wave), "fit")
    save(visualize.plot_neuron_curves(wave), "neuron-curves")
    slow = fit_formula("sin(3x)", domain=(-2, 2), hidden=(6,), optimizer="adam", epochs=1000)
    save(visualize.plot_weight_history(slow), "weight-history")
    visualize.animate_training(slow, HERE / "training.gif", frames=16, seconds_per_frame=0.25)


def dead_neurons() -> None:
    x = np.linspace(-1, 1, 50)
    net = Network([1, 6, 1], activation="relu")
    for name in ("h1.0", "h1.2", "h1.3", "h1.5"):
        net[name].bias = -3
    history = net.fit(x, np.sin(3 * x), epochs=200, optimizer=SGD(0.02))
    save(visualize.draw_network(net, findings=diagnose(net, x, np.sin(3 * x), history=history)), "network-findings")


def table() -> None:
    random = np.random.default_rng(0)
    length, mass, angle = random.uniform([0.2, 0.1, 5], [2, 3, 60], (400, 3)).T
    period = 2 * np.pi * np.sqrt(length / 9.81) * (1 + np.radians(angle) ** 2 / 16) + random.normal(0, 0.05, 400)
    columns = {"length (m)": length, "mass (kg)": mass, "angle (°)": angle, "period (s)": period}
    model = fit_table(columns, target="period (s)", hidden=(6,))
    save(visualize.report(model, title="A simulated pendulum"), "report-table")


def classes() -> None:
    spirals = fit_problem(load_problem("spirals"), Settings())
    save(visualize.report(spirals), "report-spirals", dpi=80)
    letters = fit_problem(load_problem("letters"), Settings(hidden=(32,), epochs=30))
    save(visualize.plot_confusion(letters), "confusion")
    mnist = fit_problem(load_problem("mnist"), Settings(hidden=(16, 16), epochs=8))
    save(visualize.report(mnist), "report-mnist")


if __name__ == "__main__":
    for make in (small_network, curves, dead_neurons, table, classes):
        make()
