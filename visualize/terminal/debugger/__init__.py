"""The debugger in a terminal: typed commands, and a screen that shows the network and the current step."""

import lazy_loader

# The screen's libraries load on first use, so that other commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
