"""The `arena` process."""

import gc

from arena import cli


def main() -> None:
    gc.set_threshold(50_000)  # The default, 700, has imports and long reads look over the same objects many times.
    try:
        cli.main()
    finally:
        gc.freeze()  # Spares the exit one last search for cycles.


if __name__ == "__main__":
    main()
