"""The `cachehooks` command."""

import sys

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000  # more than the imports make


def main() -> None:
    if sys.argv[1:] == ["statusline"]:  # it has a time budget that importing click would spend
        from cachehooks.statusline import segment

        segment.main()
        return
    import gc

    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    from cachehooks.cli import group

    try:
        group.main()
    finally:
        gc.freeze()  # spares the collections at exit


if __name__ == "__main__":
    main()
