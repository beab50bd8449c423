"""One module per command. Each has a Typer function named `command`."""
