"""`python -I -S launch.py LIBRARIES MODULE [ARGUMENT...]` runs MODULE.main(ARGUMENT...) without site set-up."""

import os
import sys

if __name__ == "__main__":
    sys.path += [os.path.dirname(os.path.dirname(os.path.abspath(__file__))), *sys.argv[1].split(os.pathsep)]
    __import__(sys.argv[2], fromlist=["main"]).main(*sys.argv[3:])
