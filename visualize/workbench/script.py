"""A Python script that repeats a run: the same data, starting weights, stretches of training and edits."""

import textwrap

import numpy as np

from neuronet.core.arrays import Array
from neuronet.errors import SettingError
from neuronet.network import Network
from visualize.workbench import limits
from visualize.workbench.problems import PLAIN
from visualize.workbench.run import Run
from visualize.workbench.sources import keywords

# Each is imported if the script uses it.
IMPORTS = {
    "np.": "import numpy as np",
    "get_activation(": "from neuronet.core.activations import get_activation",
    "Position(": "from neuronet.debugging.stepping import Position",
    "formula_problem(": "from neuronet.modeling.curves import formula_problem",
    "load_problem(": "from neuronet.modeling.sources import load_problem",
    "with_features(": "from visualize.workbench.problems import with_features",
    "with_test_share(": "from visualize.workbench.problems import with_test_share",
}
FROM_TOP = ("SGD", "Adam", "Debugger", "Network", "RMSprop")
OPENING = (
    '''"""Repeats a run from the neuronet workbench. Afterwards `net` holds the weights that the page showed."""'''
)


def write_script(run: Run) -> str:
    """The user's words appear only inside string literals."""
    if not all(layer.activation.built_in for layer in (*run.origin.layers, *run.network.layers)):
        raise SettingError("This network uses your own activation, which a script cannot hold. Download the model.")
    optimizer = run.first_training["optimizer"]
    if optimizer.schedule is not None or type(optimizer).__name__ not in FROM_TOP:
        raise SettingError(
            "This run uses a schedule or your own optimizer, which a script cannot hold. Download the model."
        )
    if run.dataset.is_empty:
        raise SettingError("There is no data yet, and so no run for a script to repeat. Download the model.")
    needs_rows = run.train.targets.ndim == 1 and run.network.loss.output not in ("softmax", "linear")
    targets = f"np.eye({run.network.sizes[-1]})[y]" if needs_rows else "y"
    ending = [f'print("After", net.epochs_trained, "epochs:", net.evaluate(X, {targets}))']
    body = "\n\n".join(map("\n".join, (_data(run), _network(run.origin), _training(run), ending)))
    top = ", ".join(name for name in FROM_TOP if f"{name}(" in body or f"{name}." in body)
    imports = [line for use, line in IMPORTS.items() if use in body]
    imports.insert("np." in body, f"from neuronet import {top}")
    return "\n\n".join([OPENING, "\n".join(imports), body]) + "\n"


def _data(run: Run) -> list[str]:
    dataset, lines = run.dataset, ["# The data, scaled as the network sees it."]
    code = dataset.source.code() if dataset.is_from_source and not dataset.points else ""
    if code and run.train.targets.ndim == dataset.problem.train.targets.ndim:
        lines.append(f"problem = {code}")
        if dataset.features != PLAIN:
            lines.append(f"problem = with_features(problem, {list(dataset.features)!r})")
        return [*lines, "(X, y), test = problem.train, problem.test"]
    size = sum(array.size for array in (*run.train, *(run.test or ())))
    limits.require_within(size, limits.MAX_SCRIPT_VALUES, "numbers in the script", "Download the model instead.")
    lines += [f"{name} = np.array({_numbers(array)})" for name, array in zip("Xy", run.train, strict=True)]
    held_out = ", ".join(f"np.array({_numbers(array)})" for array in run.test or ())
    return [*lines, f"test = {held_out or None}"]


def _network(start: Network) -> list[str]:
    layers = start.layers[1:]
    biases = [_numbers(layer.biases) if layer.has_bias else "None" for layer in layers]
    options = {
        "activation": [layer.activation.name for layer in layers],
        "loss": start.loss.name,
        "seed": start.seed,
        "dtype": start.dtype.name,
    }
    lines = [
        f"# The network, {start.shape}, with its starting weights.",
        f"weights = [{', '.join(_numbers(layer.weights) for layer in layers)}]",
        f"biases = [{', '.join(biases)}]",
        f"net = Network.from_weights(weights, biases, {keywords(options)})",
    ]
    lines += [f"net.epochs_trained = {start.epochs_trained}"] * (start.epochs_trained > 0)
    for name in ("frozen", "cut"):
        if len(places := np.flatnonzero(getattr(start.parameters, name))):
            lines.append(f"net.parameters.{name}[{_numbers(places)}] = True")
    return lines + [f"net[{neuron.name!r}].switch_off()" for neuron in start if neuron.is_off]


def _training(run: Run) -> list[str]:
    debugger = run.debugger
    lines = [
        "# The run. The engine and the neurons round differently, so each stretch names the one that ran it.",
        f"debugger = Debugger(net, X, y, validation=test, {keywords(run.first_training)})",
    ]
    for end, engine in [(debugger.start, ""), *debugger.route]:
        if engine:
            remark = f"  # To the end of epoch {end.epoch - 1:,}." * end.starts_epoch
            lines.append(f"debugger.goto({end!r}, engine={engine!r}){remark}")
        for change in run.changes:
            if change.position == end:
                lines += [change.code, *["debugger.refresh()"] * (not change.code.startswith("debugger."))]
    return lines


def _numbers(array: Array) -> str:
    """A list literal that gives back the same bits."""
    text = repr(array.tolist())
    if len(text) < 60:
        return text
    words = text[1:-1].split(" ")
    rows = (" ".join(words[start : start + 5]) for start in range(0, len(words), 5))
    return "[\n" + textwrap.indent("\n".join(rows), "    ") + "\n]"
