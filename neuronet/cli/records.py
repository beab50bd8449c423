"""What --json says about a network or a model."""

from collections.abc import Iterable
from typing import Any

from neuronet.cli.opening import network_of
from neuronet.debugging.diagnosis import Finding
from neuronet.modeling.model import Model
from neuronet.network import Network


def model_record(opened: Network | Model) -> dict[str, Any]:
    network = network_of(opened)
    record: dict[str, Any] = {
        "network": {
            "sizes": network.sizes,
            "activations": [layer.activation.name for layer in network.layers[1:]],
            "loss": network.loss_name,
            "parameters": network.parameter_count,
            "seed": network.seed,
        }
    }
    if isinstance(opened, Network):
        return record
    history, encoding = opened.history, opened.encoding
    return {
        "title": opened.title,
        "task": opened.task,
        "inputs": [column.name for column in encoding.inputs],
        "targets": [column.name for column in encoding.targets],
        **record,
        "training": {
            **{name: getattr(history, name) for name in ("optimizer", "batch_size", "epochs", "stop_reason")},
            "final_loss": history.loss[history.kept_epoch - 1] if history.loss else None,
        },
        "metrics": {name: round(value) if name.endswith("_rows") else value for name, value in opened.metrics.items()},
        "notes": opened.notes,
    }


def finding_records(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [{"code": finding.code, "neurons": finding.neurons, "message": finding.message} for finding in findings]
