"""The script, the picture and the recording."""

import base64
import gzip
import io
import json
import random
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from neuronet import Network, datasets, fit_formula, fit_table, load
from visualize.workbench.replay import export_html


def weights_from(script):
    names = {}
    exec(script, names)
    return names["net"].parameters.values.tolist()


def recording_in(page):
    return json.loads(gzip.decompress(base64.b64decode(re.search(r'text/plain">([^<]*)<', page)[1])))


def anything(bench, dice):
    """One thing that a user might do next."""
    neurons = [neuron for neuron in bench.network if neuron.inputs]
    neuron, hidden = dice.choice(neurons), dice.choice(neurons[:3]).name
    edge = {"neuron": neuron.name, "source": dice.choice([*(source.name for source in neuron.inputs), "bias"])}
    options = bench.view["options"]
    return dice.choice(
        [
            *[("tick", {})] * 5,
            *[("step", {})] * 4,
            ("back", {}),
            ("prefer", {"unit": dice.choice(options["units"]), "speed": dice.randrange(7)}),
            ("rewind", {"epoch": max(0, bench.status["epoch"] + dice.randint(-2, 2))}),
            ("edit", {**edge, "action": "set", "value": dice.uniform(-1, 1)}),
            ("edit", {**edge, "action": dice.choice(["freeze", "unfreeze", "cut", "reconnect"])}),
            ("edit", {"neuron": hidden, "action": dice.choice(["switch_off", "switch_on", "freeze"])}),
            ("configure", {"optimizer": dice.choice(options["optimizers"])}),
            ("configure", {"momentum": 0.5}),
            ("configure", {"learning_rate": dice.choice([0.003, 0.02]), "l2": dice.choice([0, 0.01])}),
            ("configure", {"batch_size": dice.choice([1, 7, None]), "l1": dice.choice([0, 0.001])}),
            ("configure", {"loss": dice.choice(options["losses"])}),
            ("layer", {"layer": dice.randint(1, 2), "activation": dice.choice(["relu", "sigmoid", "linear"])}),
            dice.choice([("point", {"x": 0.1, "y": 0.2}), ("reset", {}), ("undo", {}), ("seed", {}), ("look", {})]),
            ("download", {"what": "model"}),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_script_repeats_any_run_bit_for_bit(talk, seed):
    dice = random.Random(seed)
    bench = talk(["x^3", "moons"][seed % 2], hidden=(3,), dtype=["float64", "float64", "float32"][seed % 3])
    if seed % 4 == 1:
        bench("adjust", features=["x", "y²", "sin y"])
    for turn in range(1, 61):
        type, details = anything(bench, dice)
        if type == "tick":
            bench("play")
        error = bench.attempt(type, **details).get("error")
        assert not error or (type in ("edit", "configure", "layer", "undo") and "That failed" not in error)
        if turn % 30 == 0:
            assert weights_from(bench.download("script")) == bench.weights


def test_the_script_repeats_a_notebooks_edits_and_a_large_table(talk):
    network, (X, y) = Network([2, 40, 1], output_activation="sigmoid"), datasets.moons(6000)
    network["h1.0"].cut("x1")
    bench = talk(network, X, y)
    bench.train(1)
    network["y0"].bias = 0.5
    bench("play")
    bench("tick")
    assert weights_from(bench.download("script")) == bench.weights


def test_the_script_of_a_table_runs_by_itself_whatever_the_columns_are_called(talk, flowers, tmp_path):
    bench = talk()
    bench("table", name='"""; exit(4) #.csv', content=flowers)
    bench.train(4)
    (tmp_path / "run.py").write_bytes(bench.download("script"))
    printed = subprocess.run([sys.executable, tmp_path / "run.py"], capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"After 4 epochs: .*'loss': ([^,]+)", printed)[1]) == pytest.approx(
        bench.status["train_loss"]
    )


@pytest.mark.parametrize("command", [("toy", {"name": "moons"}), ("example", {"name": "mazur"})])
def test_the_picture_is_a_png_and_no_download_moves_the_run(talk, command):
    bench = talk(hidden=(3,))
    bench(command[0], **command[1])
    bench.train(3)
    bench("step")
    before = bench.weights, bench.view["step"]
    assert Image.open(io.BytesIO(bench.download("picture"))).width > 800
    frames = recording_in(bench.download("recording").decode())["frames"]
    assert [frame.get("status", bench.status)["epoch"] for frame in frames] == [0, 1, 2, 3]
    assert (bench.weights, bench.view["step"]) == before


def test_a_saved_formulas_page_replays_the_run_that_made_it(tmp_path):
    model = fit_formula("x^2", hidden=(4,))
    model.save(tmp_path / "model.json")
    export_html(load(tmp_path / "model.json"), tmp_path / "page.html")
    recording = recording_in((tmp_path / "page.html").read_text())
    base = recording["base"]
    assert base["values"]["columns"][2]["weights"] == model.network.weights[1].tolist()
    assert recording["frames"][0]["status"]["train_loss"] > 1000 * base["status"]["train_loss"]
    assert [step["step"]["phase"] for step in recording["steps"]] == [
        *["forward"] * 5, "loss", *["backward"] * 5, *["update"] * 5
    ]  # fmt: skip


def test_a_page_without_data_says_so_and_leaves_the_network_alone(tmp_path):
    model = fit_table(
        {"a": np.arange(30.0), "b": np.arange(30.0) % 7, "c": np.arange(30.0) ** 2}, hidden=(3,), epochs=5
    )
    model.save(tmp_path / "model.json")
    for subject in (load(tmp_path / "model.json"), model.network):
        before = model.network.parameters.values.copy()
        export_html(subject, tmp_path / "page.html")
        recording = recording_in((tmp_path / "page.html").read_text())
        assert "no data" in recording["base"]["data"]["notes"][0] and len(recording["steps"]) == 13
        assert np.array_equal(model.network.parameters.values, before)


def test_the_picture_of_a_long_run_gives_its_true_number_of_epochs(talk, monkeypatch):
    figures = []
    monkeypatch.setattr("visualize.figures.saving.figure_bytes", lambda figure, _: figures.append(figure) or b"png")
    bench = talk(hidden=(2,))
    bench("prefer", speed=6)
    bench.train(4200)
    bench.download("picture")
    texts = [text.get_text() for text in figures[0].findobj(lambda artist: hasattr(artist, "get_text"))]
    assert any(f"{bench.status['epoch']:,} epochs" in text for text in texts)
    (axes,) = (axes for axes in figures[0].axes if axes.get_xlabel() == "epoch")
    assert max(axes.lines[0].get_xdata()) == pytest.approx(bench.status["epoch"], rel=0.01)


def test_a_run_too_long_for_a_history_is_saved_with_its_number_of_epochs_and_no_false_count(talk):
    bench = talk(hidden=(2,))
    bench.session.network.epochs_trained = 40_000
    bench("look")
    bench.train(2)
    saved = bench.saved_model()
    assert saved.network.epochs_trained == 40_002 and not saved.history.loss
    assert "40,002 epochs" in saved.notes[-1]


def test_the_longest_history_that_is_saved_can_be_opened_again(talk):
    bench = talk("xor", hidden=(2,), batch_size=160)
    with bench.session.run.moving() as debugger:
        debugger.train(40_000)
    bench("open", name="model.json", content=bench.download("model"))
    assert bench.saved_model().history.epochs == bench.status["epoch"] == 40_000
