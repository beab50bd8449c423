import numpy as np
import pytest

from neuronet import Network, fit_curve, fit_formula


def relative_error(model, function, low, high):
    x = np.random.default_rng(0).uniform(low, high, 5000)
    return np.sqrt(np.mean((model.predict(x) - function(x)) ** 2)) / function(x).std()


@pytest.mark.parametrize(
    ("formula", "function", "domain", "bound"),
    [
        ("y = x²", np.square, (-1, 1), 2e-5),
        ("x^2", np.square, (-1000, 1000), 2e-5),
        ("sin(3x)", lambda x: np.sin(3 * x), (-3, 3), 1e-3),
        ("exp(-400x^2)", lambda x: np.exp(-400 * x**2), (-1, 1), 1e-3),
        ("|x|", np.abs, (-1, 2), 5e-3),
        ("sqrt(x)", np.sqrt, (0, 1), 5e-3),
    ],
)
def test_default_fits_of_formulas(formula, function, domain, bound):
    model = fit_formula(formula, domain=domain)
    assert model.network.sizes == [1, 15, 15, 1]
    assert relative_error(model, function, *domain) <= bound


def test_21_points_of_a_wide_parabola_fit_as_well_as_a_narrow_one():
    x = np.linspace(-1, 1, 21)
    narrow, wide = (relative_error(fit_curve(k * x, (k * x) ** 2), np.square, -k, k) for k in (1, 10))
    assert wide < 1e-4 and wide < 3 * narrow


@pytest.mark.parametrize(("rows", "cycles", "bound"), [(80, 1, 0.12), (200, 15, 0.15), (50_000, 3, 0.015)])
def test_noise_is_smoothed_and_cycles_are_found(rows, cycles, bound):
    random = np.random.default_rng(1)
    x = random.uniform(0, 1, rows)

    def wave(x):
        return np.sin(2 * np.pi * cycles * x)

    assert relative_error(fit_curve(x, wave(x) + random.normal(0, 0.2, rows)), wave, 0, 1) < bound


@pytest.mark.parametrize(
    ("name", "bound"),
    [("Gauss1", 1.2 * 2.331798), ("Chwirut1", 1.2 * 3.361672), ("Thurber", 1.2 * 13.7146), ("ENSO", 1.5 * 2.226964)],
)
def test_held_out_error_on_nist_curves(real_data, name, bound):
    x, y = np.loadtxt(real_data / "curves" / f"{name}.csv", delimiter=",", skiprows=1).T
    inner, errors = np.argsort(x, kind="stable")[1:-1], []
    for fold in (inner[start::5] for start in range(5)):
        errors += list(fit_curve(np.delete(x, fold), np.delete(y, fold)).predict(x[fold]) - y[fold])
    assert np.sqrt(np.mean(np.square(errors))) <= bound


@pytest.mark.parametrize(
    ("options", "optimizer"),
    [
        ({"optimizer": "sgd"}, "SGD"),
        ({"learning_rate": 0.003}, "Adam"),
        ({"hidden": (64, 64), "epochs": 300}, "Adam"),
        ({"loss": "mae"}, "Adam"),
    ],
)
def test_ordinary_backprop_takes_over_when_asked_for_or_needed(options, optimizer):
    model = fit_formula("x^2", **options)
    assert model.history.optimizer.startswith(optimizer)
    assert relative_error(model, np.square, -1, 1) < 0.05


@pytest.mark.parametrize(
    ("x", "y"), [([0, 1], [3, 5]), ([1, 2, 3], [7, 7, 7]), ([1e-200, 2e-200, 3e-200], [1e200, 2e200, 3e200])]
)
def test_tiny_flat_and_extreme_data(x, y):
    assert fit_curve(x, y).predict(x) == pytest.approx(y, rel=1e-2)


def test_the_same_seed_gives_the_same_bits():
    first, second, other = (fit_formula("x^3", seed=seed).network for seed in (1, 1, 2))
    assert isinstance(first, Network)
    assert first.parameters.values.tobytes() == second.parameters.values.tobytes() != other.parameters.values.tobytes()
