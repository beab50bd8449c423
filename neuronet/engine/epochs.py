"""The kernels that Python calls. `_run` takes blocks of samples forward, backward and through the update."""

import functools
import math
from typing import Any

import numba
import numpy as np

from neuronet.engine import protocol as p
from neuronet.engine.activating import activate, drop_out
from neuronet.engine.compiling import entry_point, inlined
from neuronet.engine.products import multiply, transpose
from neuronet.engine.randomness import draw_dropout, shuffle
from neuronet.engine.scoring import score
from neuronet.engine.simd import VECTOR_BYTES, address, lane_count, load, load_first, store
from neuronet.engine.updating import update

__all__ = ["VECTOR_BYTES", "dropout_scales", "runner", "shuffle_rows"]


@inlined
def _gather(memory: Any, layer: Any, inputs: Any, samples: Any, rows: int) -> None:
    """Copy the block's samples onto the input layer."""
    size, lanes = layer.size, lane_count(memory)
    for row in range(rows):
        source, target = inputs + samples[row] * size, memory + (layer.activations + row * layer.pitch)
        column = 0
        while column + lanes < size:
            store(target + column, load(source + column))
            column += lanes
        store(target + column, load_first(source + column, size - column))


@inlined
def _forward(memory: Any, before: Any, layer: Any, rows: int) -> None:
    """z = [1, a]·[b; W], then the activations."""
    shape = layer.pitch, before.pitch, 1, layer.weight_pitch, before.size + 1, 1.0, False
    multiply(memory + layer.z, memory + (before.activations - 1), memory + layer.weights, rows, layer.width, shape)
    activate(memory, layer, rows)


@inlined
def _backward(memory: Any, before: Any, layer: Any, rows: int, turned: Any) -> None:
    """The deltas of the layer before: (δ·Wᵀ) · f′(z)."""
    deltas, slopes, width, pitch = memory + before.deltas, memory + before.slopes, before.width, before.pitch
    weights = memory + (layer.weights + layer.weight_pitch)
    transpose(turned, before.weight_pitch, weights, layer.weight_pitch, width, layer.width)
    shape = pitch, layer.pitch, 1, before.weight_pitch, layer.size, 1.0, False
    multiply(deltas, memory + layer.deltas, turned, rows, width, shape)
    for row in range(rows):
        at = row * pitch
        while at < row * pitch + width:
            store(deltas + at, load(deltas + at) * load(slopes + at))
            at += lane_count(memory)


@inlined
def _gradient(target: Any, memory: Any, before: Any, layer: Any, rows: int, scale: float, add: bool) -> None:
    """[1, a]ᵀ·δ: the gradients of the biases and weights, summed over the block."""
    shape = layer.weight_pitch, 1, before.pitch, layer.pitch, rows, scale, add
    multiply(target, memory + (before.activations - 1), memory + layer.deltas, before.size + 1, layer.width, shape)


def _run(
    jobs: Any, layer_array: Any, memory_array: Any, inputs: Any, targets: Any, classes: Any, order_array: Any,
    epoch_table: Any, blocks: int,
) -> bool:  # fmt: skip
    """Carry the job on for at most `blocks` blocks, and say whether it is finished.

    `epoch_table` has a row per epoch: the schedule's factor goes in; the loss and the accuracy come out.
    """
    job, memory, order, count = jobs[0], address(memory_array), address(order_array), len(inputs)
    last, batch_size = len(layer_array) - 1, job.batch_size
    batch_start = job.position - job.position % batch_size
    for _ in range(blocks):
        position, batch_end = job.position, min(batch_start + batch_size, count)
        if position == 0 and job.shuffle:
            shuffle(order, count, job.stream, job.first_epoch + job.epochs_done)
        rows, samples = min(job.block_rows, batch_end - position), order + position
        ends_batch = position + rows == batch_end

        _gather(memory, layer_array[0], address(inputs), samples, rows)
        for index in range(1, last + 1):
            layer = layer_array[np.uintp(index)]
            _forward(memory, layer_array[np.uintp(index - 1)], layer, rows)
            if job.dropout > 0 and index < last:
                drop_out(memory, layer, index, rows, job)
        score(memory, layer_array[np.uintp(last)], job, address(targets), address(classes), samples, rows)

        job.steps += ends_batch
        factor = epoch_table[np.uintp(job.epochs_done), 0]
        for index in range(last if job.mode != p.EVALUATE else 0, 0, -1):
            before, layer = layer_array[np.uintp(index - 1)], layer_array[np.uintp(index)]
            if index > 1:  # Before this layer's weights move.
                _backward(memory, before, layer, rows, memory + job.scratch)
            if job.mode == p.TRAIN:
                weights, is_fused = memory + layer.weights, job.rule == p.FUSED
                target = weights if is_fused else weights + job.gradients
                scale = -job.weight_rate * factor / rows if is_fused else 1.0
                _gradient(target, memory, before, layer, rows, scale, is_fused or position > batch_start)
                if ends_batch and not is_fused:
                    update(weights, before.size + 1, layer, job, batch_end - batch_start, factor)

        job.position += rows
        batch_start = batch_end if ends_batch else batch_start
        if job.position == count:
            loss = job.loss_sum / count
            epoch_table[job.epochs_done, 1], epoch_table[job.epochs_done, 2] = loss, job.right / count
            job.epochs_done += 1
            job.position = job.right = batch_start = 0
            job.loss_sum = 0.0
            if job.epochs_done == len(epoch_table) or loss <= job.target_loss or not math.isfinite(loss):
                return True
    return False


@functools.cache
def runner(dtype: np.dtype) -> Any:
    """`_run`, compiled for one precision. Its data arguments also accept read-only arrays."""

    def array(kind: Any, dimensions: int = 1, readonly: bool = False) -> Any:
        return numba.types.Array(numba.from_dtype(np.dtype(kind)), dimensions, "C", readonly=readonly)

    data = array(dtype, 2, True), array(dtype, 2, True), array(np.int64, 1, True)
    signature = (
        array(p.JOB),
        array(p.LAYER, 1, True),
        array(dtype),
        *data,
        array(np.int64),
        array(float, 2),
        numba.int64,
    )
    return entry_point(_run, signature)


@entry_point
def shuffle_rows(order: Any, stream: Any, epoch: int) -> None:
    shuffle(address(order), len(order), stream, epoch)


@entry_point
def dropout_scales(scales: Any, rate: float, stream: Any, epoch: int, position: int, layer: int) -> None:
    draw_dropout(address(scales), len(scales), rate, stream, epoch, position, layer)
