"""Saying why a run diverged."""

from neuronet.core.graph import NeuronGraph
from neuronet.core.samples import Samples
from neuronet.training.optimizers import GradientOptimizer, Optimizer

LARGE_VALUE = 20.0


def likely_cause(graph: NeuronGraph, samples: Samples, optimizer: Optimizer) -> str:
    """One or two sentences: the cause, and the way out."""
    rate = optimizer.learning_rate if isinstance(optimizer, GradientOptimizer) else None
    for name, data in (("inputs", samples.inputs), ("targets", samples.targets)):
        if data is not None and (largest := max(data.max(), -data.min())) > LARGE_VALUE:
            also = f", or lower the learning rate from {rate:g}" if rate else ""
            return (
                f"The likely cause is unscaled data: the {name} reach {largest:.3g}. "
                f"Scale them to about ±1, as fit_curve and fit_table do{also}."
            )
    for layer in graph.layers:
        if not layer.activation.built_in:
            return (
                f"The likely cause is the activation {layer.activation.name!r} giving NaN or infinity, "
                "or too high a learning rate. Check the function and its derivative, or lower the rate."
            )
    if rate:
        return f"The likely cause is too high a learning rate: try one ten or a hundred times below {rate:g}."
    return "The likely cause is very large weights. Start again from new ones."
