"""Draws debugger-step.png: the delta of the first hidden neuron in Mazur's example."""

from pathlib import Path

from neuronet.debugging.stepping.examples import mazur
from visualize.steps import draw_step

debugger = mazur()
debugger.step(count=8)
draw_step(debugger).savefig(Path(__file__).with_name("debugger-step.png"), dpi=75)
