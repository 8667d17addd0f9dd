"""cachehooks completion"""

import click
from click.shell_completion import get_completion_class

from cachehooks.cli.group import cli


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a completion script: eval "$(cachehooks completion bash)"."""
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(cli, {}, "cachehooks", "_CACHEHOOKS_COMPLETE").source())
