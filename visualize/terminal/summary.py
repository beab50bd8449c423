"""A fit in words: what was trained, how good it is, and what looks wrong."""

import shutil
import textwrap
from collections.abc import Iterable

from neuronet.core.arrays import counted
from neuronet.debugging.diagnosis import Finding
from neuronet.modeling.model import Model
from neuronet.training.history import History
from visualize.words import METHODS

SCORE_HEADINGS = {"accuracy": "accuracy", "rmse": "RMSE", "max_error": "largest error", "r2": "R²"}
STOP_REASONS = {
    "epochs": "",
    "target_loss": ", until it reached the target loss",
    "early_stopping": ", until it stopped improving",
    "converged": ", until it converged",
    "callback": ", until it was told to stop",
    "interrupted": ", until Ctrl-C",
    "diverged": ", until it diverged",
}


def model_summary(model: Model) -> str:
    facts = {"Data": _data(model), "Network": _network(model), "Training": _training(model)}
    lines = [_wrapped(text, f"  {name:10}") for name, text in facts.items() if text]
    parts = ["\n".join([model.title, *lines]), *_score_tables(model), _wrapped(_meaning(model), "  ")]
    return "\n\n".join(filter(None, parts))


def findings_summary(findings: Iterable[Finding]) -> str:
    parts = [f"  {finding.code}\n{_wrapped(finding.message, '    ')}" for finding in findings]
    return "\n".join(["What looks wrong, likeliest cause first", *parts])


def scores_line(scores: dict[str, float]) -> str:
    """Such as "150 rows, accuracy 96.67%"."""
    named = (f"{heading} {_number(name, scores[name])}" for name, heading in SCORE_HEADINGS.items() if name in scores)
    return ", ".join([counted(round(scores["rows"]), "row"), *named])


def _data(model: Model) -> str:
    if model.source != "formula":
        return "\n".join(model.notes)
    (x,) = model.encoding.input_neurons
    noise = f", with noise of SD {model.sampling['noise']:g}" if model.sampling.get("noise") else ""
    return "\n".join(
        [f"{model.metrics.get('train_rows', 0):,.0f} points from x = {x.low:g} to {x.high:g}{noise}", *model.notes]
    )


def _network(model: Model) -> str:
    network = model.network
    activations = ", ".join(layer.activation.name for layer in network.layers[1:])
    return f"{network.shape} ({activations}), {network.parameter_count:,} weights and biases"


def _training(model: Model) -> str:
    history = model.history
    if not history.optimizer_name:
        return ""
    time = f" in {history.seconds:.1f} s" if history.seconds else ""
    kept = f"; the weights are those of epoch {history.best_epoch:,}" if history.best_epoch else ""
    return f"{_method(history)}\n{counted(history.epochs, 'epoch')}{time}{STOP_REASONS[history.stop_reason]}{kept}"


def _method(history: History) -> str:
    """Such as "SGD, learning rate 0.01, momentum 0.9, cosine schedule, batches of 32"."""
    parts = [METHODS[history.optimizer_name]]
    if history.optimizer_name == "lm":
        return parts[0]
    for name, value in history.optimizer_settings.items():
        parts.append(name.capitalize() if value is True else f"{name.replace('_', ' ')} {value:g}")
    if history.schedule != "constant":
        parts.append(f"{history.schedule} schedule")
    return ", ".join([*parts, f"batches of {history.batch_size:,}"])


def _score_tables(model: Model) -> list[str]:
    """One table, or one for each of several targets."""
    names = [target.name for target in model.encoding.targets]
    if "train_rows" not in model.metrics:
        return []
    return [_score_table(model, name, f"[{name}]" if len(names) > 1 else "") for name in names]


def _score_table(model: Model, target: str, suffix: str) -> str:
    metrics = model.metrics
    scores = [name for name in SCORE_HEADINGS if f"train_{name}{suffix}" in metrics]
    parts = {
        "train": "training rows",
        "test": "points between them" if model.source == "formula" else "held-out rows",
        "baseline": "baseline: commonest class" if "accuracy" in scores else "baseline: always the mean",
    }
    rows = [[target if suffix else "", "rows", *(SCORE_HEADINGS[name] for name in scores)]]
    for part, label in parts.items():
        if part == "baseline" or f"{part}_rows" in metrics:
            keys = [("rows", f"{part}_rows"), *((name, f"{part}_{name}{suffix}") for name in scores)]
            rows.append([label, *(_number(name, metrics[key]) if key in metrics else "" for name, key in keys)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  " + "   ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows
    )


def _meaning(model: Model) -> str:
    """What the chief score says, in a sentence."""
    metrics = model.metrics
    part, rows = ("test", "rows that it never saw") if "test_rows" in metrics else ("train", "rows that it trained on")
    if len(model.encoding.targets) > 1:
        return ""
    if (accuracy := metrics.get(f"{part}_accuracy")) is not None:
        count = round(metrics.get(f"{part}_rows", 0))
        return f"It is right for {round(accuracy * count):,} of {count:,} {rows}."
    error, baseline = metrics.get(f"{part}_rmse"), metrics.get("baseline_rmse")
    if error is None or not baseline:
        return ""
    where = "Between the training points" if model.source == "formula" else f"On {rows}"
    sentence = f"RMSE is the typical error, in the units of {model.encoding.targets[0].name}. {where}, it is"
    if error >= baseline:
        return f"{sentence} no smaller than the baseline's, so the network has learned nothing of use."
    if 0 < error < baseline / 100:
        return f"{sentence} {float(f'{baseline / error:.2g}'):,.0f} times smaller than the baseline's."
    return f"{sentence} {error / baseline:.0%} of the baseline's."


def _number(score: str, value: float) -> str:
    if score == "r2" and abs(value) < 1000:
        return f"{value:.6f}" if value > 0.999 else f"{value:.3f}"
    return format(value, {"rows": ",.0f", "accuracy": ".2%"}.get(score, ",.0f" if 1e4 <= value < 1e9 else ".4g"))


def _wrapped(text: str, heading: str) -> str:
    """Each line of `text` wrapped to the terminal, with `heading` before the first and the others under it."""
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 100) - len(heading), 30)
    lines = [
        line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, width, break_on_hyphens=False)
    ]
    return heading + f"\n{' ' * len(heading)}".join(lines) if lines else ""
