"""Neurons, layers and their arithmetic: the definition of the mathematics."""
