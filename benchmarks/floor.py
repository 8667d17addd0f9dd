"""What a report costs before any work of its own: its libraries, and with a folder, the decoding of every line."""

from __future__ import annotations

import gc
import os
import sys
from glob import glob
from importlib import import_module


def main() -> None:
    gc.disable()
    for library in ("click", "msgspec", "orjson"):
        import_module(library)
    if len(sys.argv) < 2:
        return
    from cachehooks.system.workers import map_on_all_cores
    from cachehooks.transcript.lines import lines_of, open_transcript
    from cachehooks.transcript.rows import DECODE_ERRORS, decode_row

    def decode(path: str) -> None:
        with open_transcript(path) as file:
            for line in lines_of(file):
                try:
                    decode_row(line)
                except DECODE_ERRORS:
                    continue

    paths = glob(os.path.join(sys.argv[1], "**", "*.jsonl"), recursive=True)
    list(map_on_all_cores(decode, sorted(paths, key=os.path.getsize, reverse=True)))


if __name__ == "__main__":
    main()
