"""Every hook starts here: runs it with the pinned libraries, or sees to their install."""

import os
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path += [os.path.dirname(here), here]
    import libraries

    from cachehooks.events import dispatch

    if "--remember" in sys.argv:
        libraries.remember_python()
    if libraries.are_installed():
        sys.path.append(libraries.FOLDER)
        dispatch.main(libraries.handle)
    else:
        import first_start

        dispatch.main(first_start.handle)
    os._exit(0)  # the answer is flushed, and an orderly shutdown would only add to the wait
