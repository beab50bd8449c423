"""Reading the command line as people type it: `-x^2`, `-0.5`, `--range -1 1`, `--hidden 15 15`."""

from collections import deque
from typing import Any

from typer.core import TyperCommand, TyperOption

from neuronet.data.formula import parse_range
from neuronet.errors import NeuronetError


class TolerantCommand(TyperCommand):
    """A word that starts with one minus is a value, unless it is exactly an option such as -h."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [parameter for parameter in self.get_params(ctx) if isinstance(parameter, TyperOption)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        return super().parse_args(ctx, sort_words(args, takes_value))


def sort_words(args: list[str], takes_value: dict[str, bool]) -> list[str]:
    """The options, each with its value as one word; then `--` and the arguments."""
    waiting, options, arguments = deque(args), [], []
    while waiting and (word := waiting.popleft()) != "--":
        if takes_value.get(word):
            if not waiting:
                return [word]  # The parser reports the missing value.
            options += [word, _take_value(word, waiting)]
        elif word in takes_value or word.startswith("--"):
            options.append(word)
        else:
            arguments.append(word)
    return [*options, "--", *arguments, *waiting] if arguments or waiting else options


def _take_value(option: str, waiting: deque[str]) -> str:
    value = waiting.popleft()
    if option in ("--range", "--domain") and waiting and not waiting[0].startswith("--") and not _is_range(value):
        return f"{value.rstrip(',')}; {waiting.popleft()}"
    while option == "--hidden" and waiting and waiting[0].rstrip(",").isdecimal():
        value += f" {waiting.popleft()}"
    return value


def _is_range(text: str) -> bool:
    try:
        parse_range(text)
    except NeuronetError:
        return False
    return True
