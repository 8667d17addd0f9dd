"""cachehooks statusline"""

import click

from cachehooks.statusline import segment


@click.command()
def statusline() -> None:
    """Print the status line segment for the client's JSON on standard input."""
    segment.main()
