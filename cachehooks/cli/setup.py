"""cachehooks setup"""

from __future__ import annotations

import click

from cachehooks.render.layout import wrap
from cachehooks.statusline import install
from cachehooks.system.client_settings import user_settings_path
from cachehooks.text import plain


@click.command()
@click.option("--undo", is_flag=True, help="Put back exactly what was there.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def setup(undo: bool, yes: bool) -> None:
    """Add cache health to the status line, keeping the line you have."""
    if not (yes or undo):
        click.confirm(f"Change statusLine in {plain(user_settings_path())}?", default=True, abort=True)
    click.echo("\n".join(wrap(install.undo() if undo else install.install())))
