"""The numbers stored in an ONNX file, or in a side file next to it."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from neuronet.core.arrays import Array
from neuronet.core.limits import MAX_PARAMETERS
from neuronet.errors import FileError, LimitError, ModelFileError, shown

MAX_VALUES = 16 * MAX_PARAMETERS  # Room for the largest network, and for each step's copy of its weights.


class Tensors:
    """Reads one model's tensors, and counts every value read or computed against a limit."""

    def __init__(self, name: str, folder: Path | None) -> None:
        self.name, self.folder = name, folder
        self._values = 0

    def reserve(self, count: int) -> None:
        self._values += count
        if count > MAX_PARAMETERS or self._values > MAX_VALUES:
            raise LimitError(
                f"{self.name} holds more values than a network at the limit of {MAX_PARAMETERS:,} weights and "
                "biases needs. Use fewer or smaller layers."
            )

    def read(self, tensor: Any) -> Array:
        if min(tensor.dims, default=0) < 0:
            raise ValueError(f"the tensor {shown(tensor.name)} has a negative size")
        self.reserve(math.prod(tensor.dims))
        if tensor.data_location == TensorProto.EXTERNAL:
            tensor = TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=self._side_bytes(tensor))
        return numpy_helper.to_array(tensor)

    def _side_bytes(self, tensor: Any) -> bytes:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        where = f"{self.name} keeps its weights in the side file {shown(entries['location'], 200)}"
        if self.folder is None:
            raise ModelFileError(
                f"{where}, which did not come with it. Open the model by its path, or export it as one file "
                "(in PyTorch, with external_data=False)."
            )
        path = (self.folder / entries["location"]).resolve()
        if not path.is_relative_to(self.folder.resolve()):
            raise ModelFileError(f"{where}, which lies outside the model's folder. Export the model as one file.")
        if not path.is_file():
            raise FileError(f"{where}, which is missing. Put it in the same folder as the model.")
        length = math.prod(tensor.dims) * np.dtype(helper.tensor_dtype_to_np_dtype(tensor.data_type)).itemsize
        try:
            with path.open("rb") as file:
                file.seek(int(entries.get("offset", 0)))
                content = file.read(length)
        except OSError as error:
            raise FileError(f"{where}, which cannot be read: {error.strerror}. Check the file.") from None
        if len(content) != length:
            raise ModelFileError(f"{where}, which is too short. Copy it again, or export the model again.")
        return content
