import contextlib
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import cos, e, exp, log, pi, sin, sqrt

from neuronet.data.formula import parse_formula, parse_range
from neuronet.errors import DataError, LimitError, NeuronetError

x = np.array([0.2, 0.5, 0.9])

MEANINGS = {
    **dict.fromkeys(["y = x²", "Y=X^2", "x**2", "f(x)=x*x", "f(t) = t²", "x^2 = y", "pow(x, 2)", "x.^2"], x**2),
    "2x + 1": 2 * x + 1,
    "-x^2": -(x**2),
    "−x² × 3 ÷ 2": -(x**2) * 1.5,
    "2^-x": 2**-x,
    "2^3^x": 2 ** (3**x),
    "x⁻¹": 1 / x,
    "1 - x - 2": -1 - x,
    "1/2x": x / 2,
    "½x²": x**2 / 2,
    "sin(3x)": sin(3 * x),
    "SIN x": sin(x),
    "sin 2πx": sin(2 * pi * x),
    "xsinx": x * sin(x),
    "sin x cos x + 1": sin(x) * cos(x) + 1,
    "sin x / x": sin(x) / x,
    "sin x^2": sin(x**2),
    **dict.fromkeys(["sin²x", "sin^2(x)", "sin^2 x", "sin(x)^2", "sine(x)²"], sin(x) ** 2),
    **dict.fromkeys(["sin⁻¹x", "sin^-1(x)", "asin(x)"], np.arcsin(x)),
    "x(x+1)(x-2)": x * (x + 1) * (x - 2),
    "x^2sin(x)": x**2 * sin(x),
    "2|x-1||x|": 2 * abs(x - 1) * x,
    "||x|-1|": abs(x - 1),
    "√x + √2x": sqrt(x) + sqrt(2) * x,
    "e^x": exp(x),
    "eˣ": exp(x),
    "xe^-x^2": x * exp(-(x**2)),
    "e^{-2x}": exp(-2 * x),
    "1e-3x": x / 1000,
    "2e-x": 2 * e - x,
    "ln x + log(x)": 2 * log(x),
    "log10(x) + log_2 x + log(x, 3)": np.log10(x) + np.log2(x) + log(x) / log(3),
    "np.sin(math.pi*x)": sin(pi * x),
    "max(0.3, x, 0.4)": np.maximum(x, 0.4),
    "x(x > 0.4)": x * (x > 0.4),
    "x % 0.4": x % 0.4,
    "(-x)^(1/3)": -np.cbrt(x),
    "(-x)^(2/3)": np.cbrt(x) ** 2,
    "y = 3": np.full(3, 3.0),
}


@pytest.mark.parametrize("text", MEANINGS)
def test_formulas_mean_what_people_mean(text):
    formula = parse_formula(text)
    np.testing.assert_allclose(formula(x), MEANINGS[text], rtol=1e-13)
    assert parse_formula(formula.text) == formula == pickle.loads(pickle.dumps(formula))


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("x**2", "y = x²"),
        ("-2*x^3+1", "y = −2x³ + 1"),
        ("1/2x", "y = (1/2)·x"),
        ("log(2*pi*x)", "y = ln(2πx)"),
    ],
)
def test_the_tidy_form_shows_how_it_was_read(typed, tidy):
    assert parse_formula(typed).text == tidy


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("x^", 3, "found the end"),
        ("2(x+1", 2, "never closed"),
        ("x+1)", 4, "out of place"),
        ("sqr(x)", 1, "Did you mean sqrt"),
        ("a*x", 1, "only variable is x"),
        ("x2", 2, r"x\^2"),
        ("0,5x", 2, "decimals with a point"),
        ("e^2x", 4, r"e\^\(2x\)"),
        ("sin2(x)", 5, "unclear"),
        ("__import__('os')", 1, "no meaning"),
    ],
)
def test_errors_point_at_the_place(text, place, advice):
    with pytest.raises(DataError, match=f"character {place}: .*{advice}"):
        parse_formula(text)


@pytest.mark.parametrize("text", ["x+" * 1500, "(" * 900, "-" * 900, "x" * 900, "sin" * 600, "x^" * 900])
def test_length_and_nesting_are_limited(text):
    with pytest.raises(LimitError):
        parse_formula(text + "x")


@pytest.mark.parametrize("points", [100, 101])
@pytest.mark.parametrize(
    ("text", "low", "high", "where"),
    [
        ("sqrt(x)", -1, 1, "from x = -1 to 0"),
        ("sqrt(x^2 - 2)", -3, 3, "from x = -1.41421 to 1.41421"),
        ("asin(x)", -2, 2, "from x = -2 to -1 and from x = 1 to 2"),
        ("exp(x)", 0, 1000, "from x = 709.783 to 1000, where it is infinite or too large"),
        ("1/x", -1, 1, "at x = 0,"),
        ("1/x + x^2", -1e4, 1e4, "at x = 0,"),
        ("x^-2", -1, 2, "at x = 0,"),
        ("1/(x-0.3)^2", -1, 1, "at x = 0.3,"),
        ("1/(1+cos x)", 0, 5, "at x = 3.14159,"),
        ("tan(x)", -2, 2, "at x = -1.5708, 1.5708,"),
        ("tan(x)", 0, pi / 2, "at x = 1.5708,"),
        ("ln(x)", 0, 1, "at x = 0,"),
        ("ln|x - 1/3|", 0, 1, "at x = 0.333333,"),
        ("e^(1/x)", -1, 2, "from x = 0 to 0.0014"),
        ("1/0", -1, 1, "from x = -1 to 1"),
    ],
)
def test_an_undefined_formula_says_where(text, low, high, where, points):
    formula = parse_formula(text)
    with pytest.raises(DataError, match=where) as caught:
        formula.sample(np.linspace(low, high, points))
    if text not in ("1/0", "exp(x)"):
        suggested = parse_range(str(caught.value).split("such as ")[1].rstrip("."))
        assert np.isfinite(formula.sample(np.linspace(*suggested))).all()


@pytest.mark.parametrize(
    "text",
    ["sqrt|x|", "sqrt(1-x²)", "x^(1/3)", "floor(3x)", "1/(x²+1e-8)", "tan(x)", "tanh(1e5x)", "atan(1e7 x^3)"],
)
def test_kinks_steps_and_peaks_are_defined(text):
    formula, points = parse_formula(text), np.linspace(-1, 1, 101)
    np.testing.assert_allclose(formula.sample(points), formula(points), atol=1e-12)


@pytest.mark.parametrize("hole", [0.0, 1e-17])
@pytest.mark.parametrize(
    ("text", "low", "limit"),
    [
        ("sin(x)/x", -10, 1),
        ("(1 - cos x)/x²", -1, 0.5),
        ("(e^x - 1 - x)/x²", -1, 0.5),
        ("x²/(1 - cos x)", -1, 2),
        ("x ln x", 0, 0),
        ("e^(-1/x²)", -1, 0),
        ("|x|/x", -1, 0),
    ],
)
def test_a_hole_is_filled_with_its_limit(text, low, limit, hole):
    assert parse_formula(text).sample([low, hole, 1])[1] == pytest.approx(limit, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        *[(text, (-1, 1)) for text in ["-1,1", "-1:1", "-1 1", "-1..1", "(−1; 1)", " -1 to 1 ", "[-1 1]"]],
        ("0..2pi", (0, 2 * pi)),
        ("[-pi, pi]", (-pi, pi)),
        ("-2 -1", (-2, -1)),
        ("0-10", (0, 10)),
        ("0 - 10", (0, 10)),
        ("0,5; 1,5", (0.5, 1.5)),
        ("(1/2),(3/2)", (0.5, 1.5)),
        ("1e-3 1e3", (0.001, 1000)),
    ],
)
def test_ranges(text, ends):
    assert parse_range(text) == ends


@pytest.mark.parametrize("text", ["", "1", "1,1", "2,1", "0,1,2", "0,x", "0,1/0", "a,b", "-1e308,1e308"])
def test_bad_ranges_are_refused(text):
    with pytest.raises(NeuronetError, match="range"):
        parse_range(text)


PIECES = [*"xxx12e0.π+-*/^()|,²⁻√ <%=", "sin", "tan", "log", "log2", "max", "1e308", "..", "(x)"]
TYPED = st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
WELL_FORMED = st.recursive(
    st.sampled_from(["x", "x", "2", "0", "0.5", "e", "pi", "1e-9", "1e300"]),
    lambda inner: (
        st.builds("({}){}({})".format, inner, st.sampled_from("+-*/^<%"), inner)
        | st.builds("{}({})".format, st.sampled_from(["-", "abs", "sqrt", "ln", "tan", "log2", "erf"]), inner)
    ),
    max_leaves=8,
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=500)
@given(TYPED)
def test_any_text_gives_a_result_or_a_neuronet_error(text):
    with contextlib.suppress(NeuronetError):
        low, high = parse_range(text)
        assert low < high
    with contextlib.suppress(NeuronetError):
        assert np.isfinite(parse_formula(text).sample(np.linspace(-2, 2, 9))).all()


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(WELL_FORMED)
def test_any_formula_reads_back_from_its_tidy_form(text):
    formula = parse_formula(text)
    assert parse_formula(formula.text).tree == formula.tree
    with contextlib.suppress(DataError):
        assert np.isfinite(formula.sample(np.linspace(-2, 2, 9))).all()
