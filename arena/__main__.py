"""The `arena` process."""

import gc

from arena import cli
from arena.process import prepare_process


def main() -> None:
    gc.set_threshold(50_000)  # The default, 700, has imports and long reads look over the same objects many times.
    prepare_process()
    try:
        cli.main()
    finally:
        gc.freeze()  # Spares the exit one last search for cycles.


if __name__ == "__main__":
    main()
