"""From a problem and settings to a trained Model."""

from neuronet.modeling import backprop_recipe, curve_recipe
from neuronet.modeling.curve_starts import Start
from neuronet.modeling.metrics import measure
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.history import History


def resolve_settings(problem: Problem, settings: Settings) -> Settings:
    """The settings with every open choice made as `fit_problem` would make it."""
    return (curve_recipe if problem.is_curve else backprop_recipe).defaults(problem, settings)


def start_network(problem: Problem, settings: Settings) -> Network:
    """The untrained network that suits the problem, for those who run the training themselves."""
    settings = resolve_settings(problem, settings)
    return Start().network(problem, settings) if problem.is_curve else settings.make_network(problem)


def fit_problem(problem: Problem, settings: Settings) -> Model:
    network, history = (curve_recipe if problem.is_curve else backprop_recipe).train(problem, settings)
    return make_model(problem, network, history)


def make_model(problem: Problem, network: Network, history: History) -> Model:
    """Join a network to the problem that it was trained on, and measure it."""
    return Model(
        network,
        problem.encoding,
        history=history,
        metrics=measure(network, problem),
        title=problem.title,
        source=problem.source,
        notes=[*problem.notes, *curve_recipe.notes(problem, history)],
        image_shape=problem.image_shape,
        problem=problem,
    )
