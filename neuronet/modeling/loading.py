"""Opening a model file."""

from collections.abc import Iterable
from os import PathLike

import msgspec

from neuronet.core.activations import ActivationLike
from neuronet.errors import shown
from neuronet.modeling.model import SAVED_HISTORY, Model, ModelRecord
from neuronet.network import Network
from neuronet.storage import model_file
from neuronet.storage.files import read_limited
from neuronet.training.history import History


def load(path: str | PathLike[str], *, activations: Iterable[ActivationLike] = ()) -> Network | Model:
    """What was saved: a Network or a Model. Pass `activations` if the network uses your own."""
    return from_json(read_limited(path, model_file.MAX_BYTES), name=str(path), activations=activations)


def from_json(content: bytes, *, name: str, activations: Iterable[ActivationLike] = ()) -> Network | Model:
    name = shown(name, 200)
    with model_file.reading(name):
        saved = model_file.decode(content, name)
        network = Network(seed=saved.network.seed, dtype=saved.network.dtype)
        model_file.restore(network, saved.network, activations)
        if saved.model is None:
            return network
        record = msgspec.convert(saved.model, ModelRecord)
        if not record.encoding.targets or set(record.history) - set(SAVED_HISTORY):
            raise ValueError("its model has no targets, or its history has unknown keys")
        history = msgspec.convert(record.history, History)
        return Model(network, **{**msgspec.structs.asdict(record), "history": history})
