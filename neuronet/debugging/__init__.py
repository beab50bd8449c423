"""The debugger, the backprop checker and diagnosis."""
