"""Default training by gradient descent, for every problem that is not a small curve."""

from neuronet.modeling.problem import Problem
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.history import History


def defaults(problem: Problem, settings: Settings) -> Settings:
    """The settings with every open choice made."""
    return settings.with_defaults(hidden=(15, 15), activation="tanh", epochs=200, batch_size=32)


def train(problem: Problem, settings: Settings) -> tuple[Network, History]:
    settings = defaults(problem, settings)
    network = settings.make_network(problem)
    return network, network.fit(*problem.train, **settings.fit_options())
