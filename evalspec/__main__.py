"""Runs the command line as a process of its own."""

import gc
import logging


def main() -> None:
    # Imports make a million objects and little garbage. To search them for cycles, as they are
    # made and again at the exit, would take a fifth of a short run.
    gc.set_threshold(1_500_000, 10, 100)
    logger = logging.getLogger("evalspec")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    try:
        from evalspec.cli.commands import app

        app(prog_name="evalspec")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
