"""The same arithmetic as the neurons', compiled with Numba."""
