"""`Workbench` can be imported without the notebook extra. Only making one needs it."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from neuronet.errors import MissingExtraError

if TYPE_CHECKING or find_spec("anywidget"):
    from visualize.workbench.widget import Workbench as Workbench
else:

    class Workbench:
        def __init__(self, *_: Any, **__: Any) -> None:
            raise MissingExtraError(
                "Workbench needs anywidget. Install it with: pip install anywidget, and restart the kernel. "
                "Or run neuronet workbench in a terminal."
            )
