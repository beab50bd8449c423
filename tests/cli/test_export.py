from pathlib import Path

import networkx
import numpy as np
import pytest

from neuronet import Network, fit_table, from_onnx, load


@pytest.fixture
def net(cli):
    net = Network([2, 3, 1])
    net.save("net.json")
    return net


def test_onnx_with_a_key_to_its_columns(cli):
    runtime = pytest.importorskip("onnxruntime")
    table = {"size": np.arange(40.0) % 13, "colour": ["red", "blue"] * 20, "price": np.arange(40) * 2.5}
    model = fit_table(table, target="price", epochs=5)
    model.save("model.json")
    result = cli("export", "model.json", "--onnx", "model.onnx")
    assert result.status == 0
    assert "float32, (samples, 2)" in result.out
    assert "column 1: colour (0 = blue, 1 = red)" in result.out
    (outputs,) = runtime.InferenceSession("model.onnx").run(None, {"input": np.float32([[7, 1]])})
    np.testing.assert_allclose(outputs[0], model.predict({"size": 7, "colour": "red"}), rtol=1e-5)


def test_the_format_follows_from_the_name(cli, net):
    pytest.importorskip("onnx")
    result = cli("export", "net.json", "a.GraphML", "--out", "a.onnx", "--dtype", "float64", "--json")
    assert [file["format"] for file in result.json["files"]] == ["graphml", "onnx"]
    assert networkx.read_graphml("a.GraphML").number_of_edges() == 9
    assert from_onnx("a.onnx").weights[0].tolist() == net.weights[0].tolist()
    assert cli("export", "a.onnx", "back.json").status == 0
    assert load("back.json").predict([1, 2]) == net.predict([1, 2])


def test_nothing_is_written_if_one_file_exists(cli, net):
    Path("taken.graphml").write_text("mine")
    result = cli("export", "net.json", "new.graphml", "taken.graphml")
    assert (result.status, Path("taken.graphml").read_text(), Path("new.graphml").exists()) == (2, "mine", False)
    assert cli("export", "net.json", "taken.graphml", "--overwrite").status == 0
    assert len(networkx.read_graphml("taken.graphml")) == 6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["net.json"], "--onnx FILE"),
        (["net.json", "net.pt"], "to_torch"),
        (["net.json", "a.graphml", "--dtype", "float32"], "--dtype applies to --onnx"),
        (["net.json", "a.onnx", "--graphml", "a.onnx"], "the same"),
        (["absent.json", "a.graphml"], "absent.json"),
    ],
)
def test_a_bad_request_is_explained(cli, net, words, message):
    result = cli("export", *words)
    assert result.status == 2
    assert message in result.err


def test_a_page_with_and_without_data(cli, net):
    Path("rows.csv").write_text("x0,x1,y0\n1,2,0.5\n3,4,0.25\n5,7,1\n")
    assert cli("export", "net.json", "--html", "with.html", "--data", "rows.csv").status == 0
    assert cli("export", "net.json", "without.html").status == 0
    with_rows, without = (Path(name).read_text(encoding="utf-8") for name in ("with.html", "without.html"))
    assert with_rows.startswith("<!doctype html>")
    assert len(with_rows) > len(without)  # With data, it also holds a run of further training.
