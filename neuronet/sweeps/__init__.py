"""Training over a grid of settings and seeds."""

from neuronet.sweeps.results import Sweep, SweepRun
from neuronet.sweeps.sweeping import sweep

__all__ = ["Sweep", "SweepRun", "sweep"]
