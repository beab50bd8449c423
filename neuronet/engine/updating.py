"""The optimizers' update rules."""

from typing import Any

from neuronet.engine import protocol as p
from neuronet.engine.compiling import inner
from neuronet.engine.simd import lane_count, load, magnitude, precision, sqrt, store, where, with_sign


@inner
def update(weights: Any, rows: int, layer: Any, job: Any, batch: int, factor: float) -> None:
    """Move one layer's weights by the gradients summed over `batch` samples. Row 0 holds the biases."""
    rule, decay, square_decay, epsilon = job.rule, job.decay, job.square_decay, job.epsilon
    gradients, velocities, squares = weights + job.gradients, weights + job.velocities, weights + job.squares
    trainable, is_masked, width, pitch = (
        weights + job.trainable,
        job.trainable != 0,
        layer.width,
        layer.weight_pitch,
    )
    mean_correction = square_correction = 1.0
    if rule == p.ADAM:
        mean_correction, square_correction = 1 / (1 - decay**job.steps), 1 / (1 - square_decay**job.steps)
    # A running mean that decays for ever ends among the subnormal numbers, which are very slow.
    negligible = 1e-290 if precision(weights) == 64 else 1e-34
    rate, l1, l2, share = job.bias_rate * factor, 0.0, 0.0, 1 / batch
    for row in range(rows):
        at = row * pitch
        while at < row * pitch + width:
            w = load(weights + at)
            direction = g = load(gradients + at) * share + (l2 * w + where(w == 0.0, 0.0, with_sign(l1, w)))
            if rule >= p.MOMENTUM and rule != p.RMSPROP:
                velocity = decay * load(velocities + at) + ((1 - decay) * g if rule == p.ADAM else g)
                store(velocities + at, where(magnitude(velocity) < negligible, 0.0, velocity))
                direction = g + decay * velocity if rule == p.NESTEROV else velocity * mean_correction
            if rule >= p.RMSPROP:
                square = square_decay * load(squares + at) + (1 - square_decay) * (g * g)
                store(squares + at, where(square < negligible, 0.0, square))
                direction = direction / (sqrt(square * square_correction) + epsilon)
            moved = w - rate * direction
            store(weights + at, where(load(trainable + at) > 0.0, moved, w) if is_masked else moved)
            at += lane_count(weights)
        rate, l1, l2 = job.weight_rate * factor, job.l1, job.l2
