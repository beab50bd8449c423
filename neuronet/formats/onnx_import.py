"""from_onnx: a multi-layer perceptron from an ONNX file."""

from os import PathLike
from pathlib import Path
from typing import Any

from neuronet.errors import LimitError, ModelFileError, NeuronetError, SettingError, shown
from neuronet.formats.assembly import importing
from neuronet.formats.extras import needs
from neuronet.modeling.model import Model
from neuronet.network import Network
from neuronet.storage.files import read_limited

MAX_BYTES = 256 << 20
MAX_NODES = 5_000


def from_onnx(source: str | PathLike[str] | bytes | Any, *, name: str = "model.onnx") -> Network | Model:
    """The network in an ONNX file, given as a path, as bytes or as a ModelProto. `name` is for the last two.

    The result is a Model if the file scales its inputs or names its classes, and otherwise a Network.
    Either takes each sample as one flat row. Whatever cannot be represented exactly is a ModelFileError.
    """
    with needs("onnx", "Reading an ONNX file"):
        import onnx
        from google.protobuf.message import DecodeError

        from neuronet.formats.onnx_reader import read_graph, read_own_export
        from neuronet.formats.onnx_tensors import Tensors

    folder = None
    if isinstance(source, str | PathLike):
        name, folder = str(source), Path(source).expanduser().parent
        source = read_limited(source, MAX_BYTES)
    quoted = shown(name, 200)
    if not isinstance(source, bytes | onnx.ModelProto):
        raise SettingError(f"from_onnx takes a path, bytes or an onnx.ModelProto, not a {type(source).__name__}.")
    try:
        with importing(quoted):
            proto = onnx.load_model_from_string(source) if isinstance(source, bytes) else source
            _check_nodes(len(proto.graph.node), quoted)
            tensors, title = Tensors(quoted, folder), Path(name).name
            return read_own_export(proto, tensors, title) or read_graph(proto, tensors, title)
    except NeuronetError:
        raise
    # A damaged graph can hand any operator any kind of value, of any shape.
    except (DecodeError, ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        detail = f"it refers to {shown(error)}, which is not there" if type(error) is KeyError else shown(error, 200)
        raise ModelFileError(
            f"{quoted} is damaged or is not an ONNX model: {detail.rstrip('.')}. Copy or export it again."
        ) from None


def _check_nodes(count: int, name: str) -> None:
    if count == 0:
        raise ValueError("it has no operators")
    if count > MAX_NODES:
        raise LimitError(f"{name} has {count:,} operators, but the limit is {MAX_NODES:,}. Use a smaller model.")
