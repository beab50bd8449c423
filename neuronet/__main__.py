"""Starts the command line, as `neuronet` or `python -m neuronet`."""

import gc
import sys


def main() -> None:
    gc.set_threshold(100_000)  # Loading the libraries makes many lasting objects, and sweeping them is wasted time.
    try:
        from neuronet.cli import app  # Inside the try, since Ctrl-C may come while the libraries load.

        app.main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Likewise on the way out.


if __name__ == "__main__":
    main()
