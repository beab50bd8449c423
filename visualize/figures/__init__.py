"""Pictures drawn with NetworkX and matplotlib."""
