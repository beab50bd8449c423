"""Faults that show in the course of training."""

import numpy as np

from neuronet.debugging.diagnosis.case import FEWEST_EPOCHS, WITHERED, Case, names
from neuronet.debugging.diagnosis.finding import Finding, percent
from neuronet.debugging.diagnosis.fit_quality import FAR
from neuronet.network import Network
from neuronet.training.optimizers import OPTIMIZERS, GradientOptimizer

RESTLESS = FAR / 2  # Bouncing about a fit matters if it leaves this share of the targets' variance.


def learning_rate_too_high(case: Case) -> Finding | None:
    history, symptom = case.history, instability(case)
    if (symptom or _may_overshoot(case)) and (trial := _better_rate(case)):
        rate, unexplained = trial
        evidence = (
            f"{symptom or f'The loss ended at {case.loss:.3g}.'} In a short trial, a rate of {rate:g} did far better "
            f"than {history.learning_rate:g}: the squared error fell to {percent(unexplained)} "
            "of the targets' variance."
        )
        return Finding("learning_rate_too_high", [], evidence, f"Start again with a learning rate of {rate:g}.")
    if not symptom:
        return restless_fit(case)
    lower = f"below {history.learning_rate / 10:g}" if history.learning_rate else "ten times lower"
    evidence = f"{symptom} The steps overshoot."
    return Finding("learning_rate_too_high", [], evidence, f"Start again with a learning rate {lower}.")


def instability(case: Case) -> str:
    """A sentence on how the loss misbehaves, or an empty string."""
    losses = np.array(case.history.loss)
    if case.history.stop_reason == "diverged" or not np.isfinite(losses).all():
        finite = losses[np.isfinite(losses)]
        return "Training diverged" + (f": the loss reached {finite.max():.3g}." if finite.size else " at once.")
    if len(losses) < 2:
        return ""
    late = losses[len(losses) // 2 :]
    if np.median(late) > max(2 * losses[0], case.baseline_loss):
        return f"The loss rose from {losses[0]:.3g} to {np.median(late):.3g}."
    if len(late) >= 5 and np.mean(np.diff(late) > 0.2 * late[:-1] + FAR * case.baseline_loss) > 0.2:
        return f"The loss keeps jumping between {late.min():.3g} and {late.max():.3g}."
    return ""


def _may_overshoot(case: Case) -> bool:
    """A run that glides into a local minimum may miss it at another rate too, but only by luck."""
    late = np.array(case.history.loss[case.history.epochs // 2 :])
    if max(case.history.loss, default=0) > 10 * case.baseline_loss:
        return True
    if case.history.epochs < FEWEST_EPOCHS:
        return len(late) > 1 and late.min() > 1.5 * case.baseline_loss
    return bool(np.mean(np.diff(late) > 0.05 * late[:-1]) > 0.1 or case.fit.unexplained > 0.9)


def _better_rate(case: Case) -> tuple[float, float] | None:
    """Train from the first weights, and from the last, at the same and at lower rates. Gives a rate that wins."""
    history = case.history
    if not history.learning_rate or history.optimizer_name not in OPTIMIZERS:
        return None
    for start, factors in ((case.at_start.network, (0.1, 0.01, 0.001)), (case.network, (0.1,))):
        to_beat = min(case.fit.unexplained, 1 + FAR, _replay(case, start, 1))
        unexplained, factor = min((_replay(case, start, factor), factor) for factor in factors)
        if unexplained < 0.7 * to_beat - FAR / 2:
            return history.learning_rate * factor, unexplained
    return None


def _replay(case: Case, start: Network, factor: float) -> float:
    history = case.history
    batch_size = min(history.batch_size or 1, len(case.inputs))
    updates = min(20_000, max(history.epochs, FEWEST_EPOCHS) * (len(case.inputs) // batch_size))
    settings = {name: value * factor if "rate" in name else value for name, value in history.optimizer_settings.items()}
    optimizer = OPTIMIZERS[history.optimizer_name](**settings)
    assert isinstance(optimizer, GradientOptimizer)  # No other kind has a learning rate.
    return case.try_training(start.copy(), optimizer, batch_size=batch_size, updates=updates, l2=history.l2)


def restless_fit(case: Case) -> Finding | None:
    """A rate that is only somewhat too high comes near a fit, and then bounces about it."""
    history, unexplained = case.history, case.fit.unexplained
    if not history.learning_rate or history.optimizer_name not in OPTIMIZERS:
        return None
    if case.has_classes or history.epochs < FEWEST_EPOCHS:
        return None
    lowest = min(history.loss[history.epochs // 2 :])
    if unexplained < RESTLESS or lowest < RESTLESS * case.baseline_loss:
        return None
    calmer = _replay(case, case.network, 0.1)
    if calmer > unexplained / 4 or calmer > _replay(case, case.network, 1) / 3:
        return None
    rate = history.learning_rate / 10
    return Finding(
        "learning_rate_too_high",
        [],
        f"The loss does not settle below {lowest:.3g}. In a short trial, a rate of {rate:g} cut "
        f"the squared error from {percent(unexplained)} to {percent(calmer)} of the targets' variance.",
        f"Train on with a learning rate of {rate:g}.",
    )


def stuck(case: Case) -> Finding | None:
    history = case.history
    if not case.fit.is_poor or not (case.has_stalled if history.loss else _gradients_cancel(case)):
        return None
    span = f"over the last {history.epochs - history.epochs // 2:,} epochs" if history.loss else "where it is"
    errors = case.fit.squares.mean(axis=0)
    return Finding(
        "stuck",
        names(case.network.layers[-1], errors >= errors.max() / 2),
        f"The loss has stalled near {case.loss:.3g} {span}; always answering with the mean would give "
        f"{case.baseline_loss:.3g}. The errors follow a pattern, so this is a plateau and not noise.",
        _way_off_the_plateau(case),
    )


def _gradients_cancel(case: Case) -> bool:
    """Without a history: the network has been trained, and its samples pull in no common direction."""
    if case.network.epochs_trained < 50:
        return False
    together = apart = 0.0
    for deltas, inputs in zip(case.trace.deltas, [case.inputs, *case.trace.activations], strict=False):
        together += np.sum((deltas.T @ inputs / len(inputs)) ** 2)
        apart += np.mean((deltas**2).sum(axis=1) * (inputs**2).sum(axis=1))
    return bool(together <= 0.01 * apart)


def _way_off_the_plateau(case: Case) -> str:
    network, rate = case.network, case.history.learning_rate
    if not network.trainable()[~network.parameters.cut].all():
        return "Some weights are frozen or some neurons are off. Release them, and train on."
    if (largest := np.abs(case.targets).max()) > 20:
        return f"The targets reach {largest:.3g}. Scale them to about ±1, as fit_curve and fit_table do."
    bias_rate = case.history.optimizer_settings.get("bias_learning_rate")
    if rate and bias_rate is not None and bias_rate < rate / 10:
        rates = f"The biases learn at {bias_rate:g} and the weights at {rate:g}."
        return f"{rates} Start again with the same rate for both."
    if case.history.l2 and np.abs(network.weights[-1]).max() < WITHERED:
        return f"The penalty l2={case.history.l2:g} has shrunk the weights to nothing. Start again with a weaker one."
    if (case.history.optimizer_name, rate) in (("adam", 0.01), ("lm", None)):
        return "Start again with more hidden neurons, another seed or activation, or a weaker penalty."
    return "Train on with Adam(0.01). If that fails, start again with more hidden neurons or another seed."


def overfitting(case: Case) -> Finding | None:
    """New rows fare far worse than training rows, or clearly worse than they did earlier in the run."""
    history, baseline = case.history, case.baseline_loss
    curve = history.validation_loss[: history.best_epoch]
    latest, best = (min(curve[-1], float(np.median(curve[-5:]))), min(curve)) if curve else (0.0, 0.0)
    held_out, doubt = latest, 0.0
    if case.validation:
        losses = case.losses(*case.validation)
        held_out, doubt = float(losses.mean()), float(losses.std() / np.sqrt(len(losses)))
    gap = held_out - case.loss
    has_memorised = gap > 9 * case.loss and gap > 0.04 * baseline
    is_far_worse = gap > 2 * case.loss and gap > 0.15 * baseline and history.best_epoch is None
    has_turned = gap > 0.5 * case.loss and latest > 1.25 * best + 0.03 * baseline
    if not (has_memorised or is_far_worse or has_turned):
        return None
    if case.loss > 0.9 * baseline or gap < 1.5 * doubt or not _accuracy_suffers(case):
        return None
    turn = f" The validation loss was lowest, {best:.3g}, after epoch {curve.index(best) + 1:,}." if has_turned else ""
    return Finding(
        "overfitting",
        [],
        f"The loss is {case.loss:.3g} on the training rows but {held_out:.3g} on held-out rows.{turn}",
        "Stop early with validation= and patience=, add a penalty such as l2=0.01, or use fewer neurons or more data.",
    )


def _accuracy_suffers(case: Case) -> bool:
    """A classifier that is only overconfident about a few rows has a high loss, yet serves well."""
    if not case.has_classes:
        return True
    held_out = case.history.validation_accuracy[: case.history.best_epoch]
    if case.validation:
        held_out = [case.network.evaluate(*case.validation).get("accuracy", 0.0)]
    return not held_out or case.network.evaluate(case.inputs, case.targets)["accuracy"] - held_out[-1] > 0.1
