"""Correct code passes, however it is written."""

import itertools
import math

import numpy as np
import pytest

from neuronet import NeuronetError, assert_backprop, check_backprop
from tests.checking.student_code import FUNCTIONS, LOSS_SLOPES, Loops, Vectorised, six_digits


@pytest.mark.parametrize(("doubled", "mean_outputs", "mean_batch"), list(itertools.product([False, True], repeat=3)))
def test_every_scaling_of_the_squared_error_passes_and_is_described(doubled, mean_outputs, mean_batch):
    step = Vectorised(doubled=doubled, mean_outputs=mean_outputs, mean_batch=mean_batch, dtype=np.float32)
    report = check_backprop(six_digits(step), activation="sigmoid", output_activation="sigmoid", loss="squared_error")
    assert (report.ok, report.mistakes, report.first_difference) == (True, [], None)
    assert report.conventions == [
        "squared error not halved" if doubled else "squared error halved",
        f"{'averaged' if mean_outputs else 'summed'} over the outputs",
        f"{'averaged' if mean_batch else 'summed'} over the batch",
    ]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_activation(name):
    options = {"activation": "relu" if name == "softmax" else name, "output_activation": name, "loss": "squared_error"}
    assert check_backprop(Loops(**options), **options)


@pytest.mark.parametrize(
    ("output", "loss"),
    [*(("softplus", loss) for loss in LOSS_SLOPES), ("sigmoid", "binary_cross_entropy"), ("softmax", "cross_entropy")],
)
def test_every_loss(output, loss):
    options = {"activation": "tanh", "output_activation": output, "loss": loss}
    assert check_backprop(Vectorised(**options, dtype=np.float32), **options)


@pytest.mark.parametrize("loss", ["mse", "binary_cross_entropy", "cross_entropy_logits"])
def test_pytorch_passes(loss):
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional
    losses = {"mse": functional.mse_loss, "binary_cross_entropy": functional.binary_cross_entropy_with_logits}

    def gradients(weights, biases, X, Y):
        weights, biases = ([torch.tensor(a, requires_grad=True) for a in part] for part in (weights, biases))
        z = functional.linear(torch.tensor(X), weights[0], biases[0])
        for matrix, bias in zip(weights[1:], biases[1:], strict=True):
            z = functional.linear(z.relu(), matrix, bias)
        losses.get(loss, functional.cross_entropy)(z, torch.tensor(Y)).backward()
        return [matrix.grad for matrix in weights], [bias.grad for bias in biases]

    output = "linear" if loss == "mse" else None
    assert_backprop(gradients, activation="relu", output_activation=output, loss=loss, returns="gradients", timeout=60)


def one_sample(weights, biases, x, y, rate):
    """Plain Python, with the sigmoid of every textbook."""
    a = [list(x)]
    for matrix, bias in zip(weights, biases, strict=True):
        a.append([1 / (1 + math.exp(-z)) for z in matrix @ a[-1] + bias])
    errors = [target - output for target, output in zip(y, a[-1], strict=True)]
    for layer in reversed(range(len(weights))):
        deltas = np.array([error * out * (1 - out) for error, out in zip(errors, a[layer + 1], strict=True)])
        errors = deltas @ weights[layer]
        weights[layer] += rate * np.outer(deltas, a[layer])
        biases[layer] += rate * deltas


def each_in_turn(weights, biases, X, Y, rate):
    for x, y in zip(X, Y, strict=True):
        one_sample(weights, biases, x, y, rate)


def in_out(weights, *rest):
    weights, biases = Vectorised()([matrix.T for matrix in weights], *rest)
    return [matrix.T for matrix in weights], biases


@pytest.mark.parametrize("step", [one_sample, each_in_turn])
def test_one_sample_may_be_flat_or_a_row(step):
    report = check_backprop(step, batch=False)
    assert report.ok and "batch" not in " ".join(report.conventions)
    assert "OverflowError" in str(report)


def test_the_other_layout():
    assert check_backprop(in_out, layout="in_out")


@pytest.mark.parametrize("sizes", [[1, 1], [1, 15, 15, 1], [2, 1, 2], [64, 10, 10]])
def test_fixed_sizes_are_the_only_ones_given(sizes):
    seen = set()

    def step(weights, biases, X, Y, rate):
        seen.add((X.shape[1], *map(len, biases)))
        return Vectorised()(weights, biases, X, Y, rate)

    assert check_backprop(step, sizes=sizes) and seen == {tuple(sizes)}


def test_your_own_activation():
    own = (lambda z: z / (1 + abs(z)), lambda z: 1 / (1 + abs(z)) ** 2)

    def step(weights, biases, X, Y, rate):
        z = X @ weights[0].T + biases[0]
        delta = (own[0](z) - Y) * own[1](z)
        return [weights[0] - rate * delta.T @ X], [biases[0] - rate * delta.sum(axis=0)]

    assert check_backprop(step, sizes=[3, 2], output_activation=own)


@pytest.mark.parametrize(
    ("step", "clue"),
    [
        (in_out, "layout='in_out'"),
        (one_sample, "batch=False"),
        (each_in_turn, "batch=False"),
        (Vectorised(activation="relu", output_activation="softmax", loss="cross_entropy"), "activation='relu'"),
    ],
)
def test_correct_code_under_the_wrong_options_is_told_the_right_ones(step, clue):
    report = check_backprop(step)
    assert not report.ok and report.mistakes == [] and clue in str(report)


def test_the_assertion_carries_the_report():
    assert_backprop(Vectorised())
    with pytest.raises(AssertionError, match=r"(?s)sign_flipped.*first wrong neuron is y0"):
        assert_backprop(Vectorised({"sign_flipped": "all"}))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"activation": "sigmod"}, "Did you mean 'sigmoid'"),
        ({"loss": "cross_entropy", "output_activation": "tanh"}, "needs a softmax output"),
        ({"sizes": [3]}, "at least one more layer"),
        ({"sizes": [784, 784, 10]}, "smaller sizes"),
        ({"activation": ["tanh", "relu"]}, "Add sizes="),
        ({"layout": "rows"}, "out_in, in_out"),
        ({"timeout": 0}, "timeout must be"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(NeuronetError, match=words):
        check_backprop(Vectorised(), **options)
