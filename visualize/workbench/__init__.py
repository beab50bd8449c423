"""The live page, and its three hosts."""
