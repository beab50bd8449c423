"""Models: a network with its scaling and encoding, and fits that need no tuning."""
