"""Default training for one input and one output."""

from neuronet.modeling.problem import Problem
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.history import History


def defaults(problem: Problem, settings: Settings) -> Settings:
    """The settings with every open choice made."""
    settings = settings.with_defaults(hidden=(15, 15), activation="tanh", optimizer=settings.optimizer_name or "lm")
    if settings.optimizer_name == "lm":
        return settings.with_defaults(epochs=300)
    return settings.with_defaults(epochs=1000, batch_size=8)


def start_network(problem: Problem, settings: Settings) -> Network:
    network = settings.make_network(problem)
    network.weights[0] *= 3
    return network


def train(problem: Problem, settings: Settings) -> tuple[Network, History]:
    settings = defaults(problem, settings)
    network = start_network(problem, settings)
    return network, network.fit(*problem.train, **settings.fit_options())
