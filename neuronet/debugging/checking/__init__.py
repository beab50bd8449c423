"""Checking someone's own backpropagation, and the gradients of any network."""

from neuronet.debugging.checking.check import assert_backprop, check_backprop
from neuronet.debugging.checking.gradients import GradientReport, check_gradients
from neuronet.debugging.checking.programs import Program
from neuronet.debugging.checking.report import BackpropReport

__all__ = ["BackpropReport", "GradientReport", "Program", "assert_backprop", "check_backprop", "check_gradients"]
