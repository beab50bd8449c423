"""`diagnose`: which checks run, and in what order."""

from typing import Any

import numpy as np

from neuronet.debugging.diagnosis import design_faults, neuron_faults, training_faults
from neuronet.debugging.diagnosis.case import Case, checked_rows
from neuronet.debugging.diagnosis.finding import Finding
from neuronet.debugging.targets import suited_targets
from neuronet.errors import DataError, SettingError, shown
from neuronet.modeling.model import Model
from neuronet.network import Network
from neuronet.training.history import History

# A plateau often comes with these, so they do not rule `stuck` out as the other findings do.
FOUND_ON_PLATEAUS = {"learning_rate_too_high", "saturated_neurons", "vanishing_gradients"}


def diagnose(
    network: Network | Model,
    X: Any = None,
    y: Any = None,
    *,
    history: History | None = None,
    validation: tuple[Any, Any] | None = None,
) -> list[Finding]:
    """Why the network does not learn X and y, likeliest cause first. A healthy run gives an empty list.

    `history` is what `fit` returned, and `validation` is a pair of held-out inputs and targets. A Model brings
    its own; any data passed with it is in the user's units and labels. The network is not changed.
    """
    if validation is not None and (not isinstance(validation, tuple | list) or len(validation) != 2):
        raise DataError("validation must be a pair of inputs and targets: validation=(X_valid, y_valid).")
    if not isinstance(history, History | None):
        raise SettingError(f"history is {shown(history)}, but must be the History that fit returned.")
    if isinstance(network, Model):
        return _diagnose_model(network, X, y, history, validation)
    if not isinstance(network, Network):
        raise SettingError(f"diagnose takes a Network or a Model, not {shown(network)}.")
    if X is None or y is None:
        raise DataError("diagnose needs the training data: diagnose(net, X, y, history=history).")
    with np.errstate(all="ignore"):
        # With either of these faults, training cannot even start.
        if finding := neuron_faults.broken_weights(network.layers) or design_faults.targets_out_of_range(network, y):
            return [finding]
        held_out = None if validation is None else checked_rows(network, *validation, "validation ")[:2]
        return _examine(Case(network, *checked_rows(network, X, y), history or History(), held_out))


def _diagnose_model(model: Model, X: Any, y: Any, history: History | None, validation: Any) -> list[Finding]:
    def encoded(inputs: Any, targets: Any) -> tuple[Any, Any]:
        return model.encoding.encode_inputs(inputs), model.encoding.encode_targets(targets)

    rows: Any
    held_out: Any = None if validation is None else encoded(*validation)
    if X is not None and y is not None:
        rows = encoded(X, y)
    elif model.problem and X is None and y is None:
        rows, held_out = model.problem.train, held_out or model.problem.test
    elif model.problem:
        raise DataError("Give both X and y, or neither to use the rows that the model was fitted to.")
    else:
        raise DataError("A saved model holds no training rows. Pass them: diagnose(model, X, y).")
    rows, held_out = (pair and (pair[0], suited_targets(model, pair[1])) for pair in (rows, held_out))
    return diagnose(model.network, *rows, history=history or model.history, validation=held_out)


def _examine(case: Case) -> list[Finding]:
    is_good = case.fit.is_good and not case.has_diverged
    causes = [training_faults.restless_fit(case)] if is_good else _causes(case)
    return [finding for finding in (*causes, training_faults.overfitting(case)) if finding]


def _causes(case: Case) -> list[Finding]:
    found = [
        design_faults.unscaled_inputs(case),
        design_faults.no_nonlinearity(case),
        design_faults.missing_bias(case),
        training_faults.learning_rate_too_high(case),
        identical := neuron_faults.identical_neurons(case),
    ]
    if not case.is_learning:
        blocked = [neuron_faults.dead_neurons(case), neuron_faults.saturated_neurons(case)]
        found += [*blocked, neuron_faults.exploding_gradients(case)]
        found.append(None if any(blocked) or identical else neuron_faults.vanishing_gradients(case))
    elif case.history.snapshots and neuron_faults.saturated_neurons(case.at_start):  # Not by learning a sharp edge.
        found.append(neuron_faults.saturated_neurons(case))
    findings = [finding for finding in found if finding]
    if all(finding.code in FOUND_ON_PLATEAUS for finding in findings) and not training_faults.instability(case):
        findings += filter(None, [training_faults.stuck(case)])
    return findings
