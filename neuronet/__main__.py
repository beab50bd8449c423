"""Starts the command line, as `neuronet` or `python -m neuronet`."""

import sys


def main() -> None:
    try:
        from neuronet.cli import app  # Inside the try, since Ctrl-C may come while the libraries load.

        app.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
