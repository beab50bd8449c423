"""Option groups: options that several commands share are declared once, as the fields of a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


class OptionGroup:
    """A command parameter whose type derives from this stands for all of that type's fields."""

    def given(self) -> dict[str, Any]:
        """The options that have a value, by name."""
        return {name: value for name, value in vars(self).items() if value is not None}


def expand_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as Typer needs it, with one parameter for each option."""
    parameters = inspect.signature(command, eval_str=True).parameters
    groups = {name: parameter.annotation for name, parameter in parameters.items() if _is_group(parameter.annotation)}
    flat = [parameter for name, parameter in parameters.items() if name not in groups]
    for group in groups.values():
        flat += inspect.signature(group).parameters.values()

    @functools.wraps(command)
    def run(**values: Any) -> Any:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        return command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    vars(run)["__signature__"] = inspect.Signature(keywords)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def _is_group(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, OptionGroup)
