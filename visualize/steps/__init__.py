"""One training step for a handout or a slide: as a worked example, as pictures, or as a GIF."""

import lazy_loader

# matplotlib loads on first use, so that the terminal debugger starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
