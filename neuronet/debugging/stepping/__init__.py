"""Walking through real training one neuron at a time, in both directions."""

from neuronet.debugging.stepping.debugger import Debugger
from neuronet.debugging.stepping.program import Position
from neuronet.debugging.stepping.step import Step

__all__ = ["Debugger", "Position", "Step"]
