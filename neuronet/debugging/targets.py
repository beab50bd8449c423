"""A model's encoded targets, in the form that its network's loss takes."""

import numpy as np

from neuronet.core.arrays import Array
from neuronet.modeling.model import Model


def suited_targets(model: Model, targets: Array) -> Array:
    """Only the cross-entropies take class indices. Any other loss gets one-hot rows."""
    if model.encoding.classes and targets.ndim == 1 and not model.network.loss.is_cross_entropy:
        return np.eye(model.network.sizes[-1])[targets]
    return targets
