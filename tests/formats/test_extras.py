import importlib
import sys

import pytest

from neuronet import Network, from_onnx, from_sklearn, from_torch, to_onnx, to_torch
from neuronet.errors import MissingExtraError


@pytest.mark.parametrize(
    ("extra", "call"),
    [
        ("onnx", lambda folder: from_onnx(folder / "m.onnx")),
        ("onnx", lambda folder: to_onnx(Network([1, 1]), folder / "m.onnx")),
        ("torch", lambda folder: from_torch(None)),
        ("torch", lambda folder: to_torch(Network([1, 1]))),
        ("sklearn", lambda folder: from_sklearn(None)),
        ("sklearn", lambda folder: importlib.import_module("neuronet.estimators")),
    ],
)
def test_a_missing_library_says_what_to_install(extra, call, monkeypatch, tmp_path):
    for name in [*sys.modules, extra]:
        if name.split(".")[0] == extra:
            monkeypatch.setitem(sys.modules, name, None)
        elif name.startswith(("neuronet.formats.onnx_writer", "neuronet.formats.torch_", "neuronet.estimators")):
            monkeypatch.delitem(sys.modules, name)
    with pytest.raises(MissingExtraError, match=rf'pip install "neuronet\[{extra}\]"'):
        call(tmp_path)
