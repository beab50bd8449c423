"""neuronet check."""

import shlex
import sys
from pathlib import Path

import pytest
from PIL import Image

from neuronet import Network


@pytest.fixture
def starter(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    text = cli("check", "--template", "python").out
    Path("step.py").write_text(text)
    return text


def test_the_starter_passes(cli, starter):
    result = cli("check", "step.py:step", "--sizes", "2,4,1", "--no-batch")
    assert result.status == 0 and "is right" in result.out


def test_a_mistake_gives_status_1_clean_json_and_a_picture(cli, starter):
    Path("step.py").write_text(starter.replace("-= learning_rate", "+= learning_rate") + "print('loaded')\n")
    result = cli("check", "step.py", "--json", "--out", "wrong.png")
    assert result.status == 1 and "loaded" in result.err
    assert (result.json["ok"], result.json["mistakes"], result.json["first_difference"]) == (
        False,
        ["sign_flipped"],
        "y0",
    )
    with Image.open("wrong.png") as picture:
        assert picture.convert("L").entropy() > 0.2
    assert "already exists" in cli("check", "step.py", "--out", "wrong.png").err


def test_a_method_in_a_file_that_imports_its_neighbour(cli, starter):
    Path("course").mkdir()
    Path("course/neighbour.py").write_text(starter)
    Path("course/mine.py").write_text("import neighbour\nclass Net:\n    train = staticmethod(neighbour.step)\n")
    assert cli("check", "course/mine.py:Net.train").status == 0


def test_a_program_that_fails_gives_status_1(cli):
    result = cli("check", "--exec", shlex.join([sys.executable, "-S", "-c", "pass"]), "--sizes", "2,1", "--timeout", 60)
    assert result.status == 1 and "printed 0 numbers" in result.out


def test_a_saved_network_gets_the_gradient_check(cli):
    Network([2, 3, 1]).save("net.json")
    result = cli("check", "net.json")
    assert result.status == 0 and "right at 13 parameters" in result.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give one thing"),
        (["step.py", "--exec", "./step"], "Give one thing"),
        (["missing.py:step"], "There is no file"),
        (["step.py:train"], "It has: 'step'"),
        (["step.cpp"], "--exec"),
        (["broken.py"], "SyntaxError"),
        (["endless.py", "--timeout", "0.05"], "__main__"),
        (["--template", "cobol"], "python, cpp, javascript"),
        (["step.py", "--out", "wrong.txt"], ".png"),
        (["step.py", "--sizes", "two"], "--sizes"),
    ],
)
def test_bad_input_gives_status_2(cli, starter, words, message):
    Path("broken.py").write_text("def step(:\n")
    Path("endless.py").write_text("while True: pass\n")
    result = cli("check", *words)
    assert result.status == 2 and message in result.err
