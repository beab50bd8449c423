"""The working of a forward, loss or backward step, read off the neurons just after it."""

import numpy as np

from neuronet.core.activations import LEAK, LOG_SOFTMAX, SOFTMAX, Activation, softmax
from neuronet.core.arrays import Array
from neuronet.core.layer import Layer
from neuronet.core.losses import Loss
from neuronet.core.neuron import Neuron
from neuronet.debugging.stepping.explaining.explanation import Equation, Working
from neuronet.debugging.stepping.explaining.notation import Symbol, symbol
from neuronet.errors import shown

# f(z), and f′(z), in which `a` stands for f(z).
ACTIVATION_RULES = {
    "linear": ("z", "1"),
    "sigmoid": ("1 / (1 + exp(-z))", "a * (1 - a)"),
    "bipolar_sigmoid": ("2 / (1 + exp(-z)) - 1", "(1 - a**2) / 2"),
    "tanh": ("tanh(z)", "1 - a**2"),
    "relu": ("max(0, z)", "1 if z > 0 else 0"),
    "leaky_relu": (f"z if z > 0 else {LEAK} * z", f"1 if z > 0 else {LEAK}"),
    "softplus": ("ln(1 + exp(z))", "1 / (1 + exp(-z))"),
    "silu": ("z / (1 + exp(-z))", "sigma(z) * (1 + z * (1 - sigma(z)))"),
    "sin": ("sin(z)", "cos(z)"),
}
OWN_RULES = "f(z)", "df(z)"
# One output's term, and its derivative by a.
LOSS_RULES = {
    "mse": ("(a - t)**2", "2 * (a - t)"),
    "sse": ("(a - t)**2", "2 * (a - t)"),
    "half_sse": ("(a - t)**2", "a - t"),
    "mae": ("abs(a - t)", "sign(a - t)"),
    "huber": ("huber(a - t)", "max(-1, min(1, a - t))"),
    "msle": ("(ln(1 + a) - ln(1 + t))**2", "2 * (ln(1 + a) - ln(1 + t)) / (1 + a)"),
}
Z, BEFORE_GATE = symbol("z"), Symbol("f(z)", "f(z)")
HUBER_NOTE = "huber(e) is e² / 2 for e from −1 to 1, and |e| − 0.5 beyond."
LARGE_Z = 10.0  # Past this, a softmax is shown with the largest z subtracted, as it is computed.
SATURATED_Z = 4.0  # Past this, 1 − σ(z) has too few digits left to show its logarithm.


def forward(neuron: Neuron) -> Working:
    f, weights, inputs = neuron.layer.activation, neuron.weights.astype(float), neuron.layer.previous.activations
    rule = "total(w * a) + b" if neuron.layer.has_bias else "total(w * a)"
    equations = [Equation("z", rule, neuron.z, {"w": weights, "a": inputs, "b": neuron.bias}, weights * inputs)]
    if f.needs_whole_layer:
        equations += _softmax(neuron, "a", neuron.activation, is_log=f is LOG_SOFTMAX)
        return Working(neuron.activation, equations, ["S sums over the z of every output."])
    if neuron.gate == 1:
        equations.append(Equation("a", _rules(f)[0], neuron.activation, {"z": neuron.z}))
    else:
        plain, symbols = float(f(neuron.z)), {"plain": BEFORE_GATE}
        equations.append(Equation("plain", _rules(f)[0], plain, {"z": neuron.z}, symbols=symbols))
        values = {"plain": plain, "gate": neuron.gate}
        equations.append(Equation("a", "gate * plain", neuron.activation, values, symbols=symbols))
    return Working(neuron.activation, equations, _notes(neuron))


def loss(function: Loss, output: Layer, target: Array, value: float) -> Working:
    z, a = output.z, output.activations
    values, terms = {"z": z, "a": a, "t": target, "n": len(a)}, function.terms(z, a, target)
    notes = [f"The loss is {function.name}; t is the target."] + [HUBER_NOTE] * (function.name == "huber")
    if function.is_cross_entropy and function.output != "sigmoid":
        return Working(value, _cross_entropy(output, target, terms, value), notes)
    if function.name == "half_sse":
        rule, terms = f"total({LOSS_RULES['half_sse'][0]}) / 2", 2 * terms
    elif not function.is_cross_entropy:
        rule = f"total({LOSS_RULES[function.name][0]})"
    elif np.abs(z).max() < SATURATED_Z:
        rule, terms = "-total(t * ln(a) + (1 - t) * ln(1 - a))", -terms
    else:
        rule = "total(ln(1 + exp(z)) - t * z)"
        notes.append("This is −t·ln(a) − (1 − t)·ln(1 − a) in terms of z, since an output is close to 0 or 1.")
    rule = _averaged(rule, function, len(a))
    return Working(value, [Equation("L", rule, value, values, terms, significant=function.is_cross_entropy)], notes)


def add_epoch_sum(working: Working, so_far: float) -> None:
    """Shown only where it overflows, which is how a slow divergence first comes to light."""
    values = {"sum": so_far, "L": working.value}
    working.equations.append(Equation("sum", "sum + L", so_far + working.value, values, label=""))
    working.notes.append("The sum of this epoch's losses overflows.")


def output_delta(neuron: Neuron, function: Loss, target: Array) -> Working:
    layer, index, f = neuron.layer, neuron.index, neuron.layer.activation
    values = {"a": neuron.activation, "t": target[index], "n": len(layer)}
    if function.is_cross_entropy:
        equations, rule = [], "exp(a) - t" if f is LOG_SOFTMAX else _averaged("a - t", function, len(layer))
        if function.output == "linear":
            values["p"], rule = softmax(layer.z)[index], "p - t"
            equations = _softmax(neuron, "p", values["p"])
        equations.append(Equation("delta", rule, neuron.delta, values))
        return Working(neuron.delta, equations, [f"With {function.name}, the chain rule shortens to this."])

    gradients = function.gradient(layer.z, layer.activations, target) * function.share(len(layer))
    rule = _averaged(LOSS_RULES[function.name][1], function, len(layer))
    equations = [Equation("dL_da", rule, gradients[index], values)]
    if f is SOFTMAX:
        terms = layer.activations * gradients
        shared = Equation("c", "total(a * dL_da)", terms.sum(), {"a": layer.activations, "dL_da": gradients}, terms)
        values = {"a": neuron.activation, "dL_da": gradients[index], "c": shared.value}
        equations += [shared, Equation("delta", "a * (dL_da - c)", neuron.delta, values)]
        return Working(neuron.delta, equations, ["c sums over every output: raising one z lowers the other outputs."])
    slope = _slope(neuron)
    values = {"dL_da": gradients[index], "slope": slope.value}
    equations += [slope, Equation("delta", "dL_da * slope", neuron.delta, values, symbols=slope.symbols)]
    return Working(neuron.delta, equations, _notes(neuron))


def hidden_delta(neuron: Neuron) -> Working:
    following, slope = neuron.layer.next, _slope(neuron)
    weights, deltas = following.weights[:, neuron.index].astype(float), following.deltas
    values = {"w": weights, "delta": deltas, "slope": slope.value, "gate": neuron.gate}
    rule = "total(w * delta) * slope" + " * gate" * (neuron.gate != 1)
    delta = Equation("delta", rule, neuron.delta, values, weights * deltas, slope.symbols)
    return Working(neuron.delta, [slope, delta], _notes(neuron))


def slope_symbol(f: Activation, z: Symbol = Z) -> Symbol:
    """Such as σ′(z) or tanh′(z)."""
    name = symbol({"sigmoid": "sigma", "tanh": "tanh"}.get(f.name, "f"))
    return Symbol(f"{name.text}′({z.text})", f"{name.latex}'({z.latex})")


def _rules(f: Activation) -> tuple[str, str]:
    return ACTIVATION_RULES.get(f.name, OWN_RULES)


def _slope(neuron: Neuron) -> Equation:
    f, symbols = neuron.layer.activation, {"slope": slope_symbol(neuron.layer.activation)}
    values = {"z": neuron.z, "a": neuron.activation}
    if neuron.gate != 1:
        values["a"], symbols["a"] = float(f(neuron.z)), BEFORE_GATE
    return Equation("slope", _rules(f)[1], float(f.slope(neuron.z)), values, symbols=symbols)


def _notes(neuron: Neuron) -> list[str]:
    notes = [] if neuron.layer.activation.built_in else [f"f is your activation {shown(neuron.layer.activation.name)}."]
    if neuron.is_off:
        notes.append(f"{neuron.name} is switched off, so its gate is 0.")
    elif neuron.gate == 0:
        notes.append(f"Dropout leaves {neuron.name} out of this sample, so its gate is 0.")
    elif neuron.gate != 1:
        notes.append(f"Dropout keeps {neuron.name} for this sample; the gate, 1 / (1 − rate), makes up for the others.")
    return notes


def _averaged(rule: str, function: Loss, outputs: int) -> str:
    return f"({rule}) / n" if function.mean and outputs > 1 else rule


def _power_sum(z: Array) -> tuple[Equation, str]:
    """S, the denominator of a softmax, and the exponent that it uses."""
    shift = z.max() if np.abs(z).max() > LARGE_Z else 0.0
    exponent, powers = "z - z_max" if shift else "z", np.exp(z - shift)
    values = {"z": z, "z_max": shift}
    return Equation("S", f"total(exp({exponent}))", powers.sum(), values, powers, significant=True), exponent


def _softmax(neuron: Neuron, left: str, value: float, is_log: bool = False) -> list[Equation]:
    total, exponent = _power_sum(neuron.layer.z)
    rule = f"{exponent} - ln(S)" if is_log else f"exp({exponent}) / S"
    return [total, Equation(left, rule, value, {**total.values, "z": neuron.z, "S": total.value}, significant=True)]


def _cross_entropy(output: Layer, target: Array, terms: Array, value: float) -> list[Equation]:
    """Only the classes whose target is not 0 add anything."""
    used = target != 0
    values = {"z": output.z[used], "a": output.activations[used], "t": target[used]}
    if output.activation is LOG_SOFTMAX:
        return [Equation("L", "-total(t * a)", value, values, -terms[used])]
    if output.activation is SOFTMAX and values["a"].min() > 1e-300:
        return [Equation("L", "-total(t * ln(a))", value, values, -terms[used], significant=True)]
    total, exponent = _power_sum(output.z)
    values = {**total.values, **values, "S": total.value}
    return [total, Equation("L", f"total(t * (ln(S) - ({exponent})))", value, values, terms[used], significant=True)]
