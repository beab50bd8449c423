"""Why a network does not learn."""

from neuronet.debugging.diagnosis.finding import Finding, neuron_marks
from neuronet.debugging.diagnosis.verdict import diagnose

__all__ = ["Finding", "diagnose", "neuron_marks"]
