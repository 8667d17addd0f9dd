"""The `cachehooks` command."""

import sys


def main() -> None:
    if sys.argv[1:] == ["statusline"]:  # it has a time budget that importing click would spend
        from cachehooks.statusline import segment

        segment.main()
        return
    from cachehooks.cli import group

    group.main()


if __name__ == "__main__":
    main()
