"""One page's requests and the replies to them, as JSON text. Every host passes its messages through here."""

import logging
import re
from collections.abc import Callable
from typing import Any

import msgspec

from neuronet.errors import NeuronetError, shown
from visualize.workbench import commands, limits
from visualize.workbench.actions import editing, loading, moving, shaping, taking
from visualize.workbench.session import Session

OPTIONS_HINT = " For such options, name the file to the neuronet workbench command."

ACTIONS: dict[type[commands.Command], Callable[[Session, Any], object]] = {
    commands.Hello: lambda *_: None,
    commands.Look: lambda *_: None,
    commands.Play: moving.play,
    commands.Pause: moving.pause,
    commands.Tick: moving.tick,
    commands.Step: moving.step,
    commands.Back: moving.back,
    commands.Rewind: moving.rewind,
    commands.Prefer: editing.prefer,
    commands.Select: editing.select,
    commands.Breakpoint: editing.set_breakpoint,
    commands.Diagnose: editing.diagnose,
    commands.Edit: editing.edit,
    commands.Configure: editing.configure,
    commands.Reset: shaping.reset,
    commands.Undo: shaping.undo,
    commands.Seed: shaping.seed,
    commands.Layers: shaping.layers,
    commands.Layer: shaping.layer,
    commands.Formula: loading.formula,
    commands.Toy: loading.toy,
    commands.Example: loading.example,
    commands.Drawing: loading.drawing,
    commands.Point: loading.point,
    commands.Table: loading.table,
    commands.Adjust: loading.adjust,
    commands.Open: loading.open_model,
    commands.Download: taking.download,
}


class Conversation:
    """Remembers what the page has been sent, so that a reply holds only the sections that changed."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._sent: dict[str, bytes] = {}

    def answer(self, text: str) -> str:
        """Never raises: whatever is wrong comes back as the reply's "error"."""
        reply: dict[str, Any] = {"view": {}}
        try:
            limits.require_within(len(text), limits.MESSAGE_BYTES, "bytes in one message", "Send a smaller file.")
            request = msgspec.json.decode(text, type=commands.Request)
            reply["id"] = request.id
            self._act(commands.read_command(request), reply)
        except NeuronetError as error:
            reply["error"] = str(error) + OPTIONS_HINT * bool(re.search(r" --[a-z]", str(error)))
        except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
            reply["error"] = f"The page sent a message that cannot be read: {shown(error, 200)}. Nothing has changed."
        except Exception as error:  # A fault of ours, or of the user's own activation, must not end the session.
            logging.getLogger(__name__).exception("The workbench could not answer a request.")
            reply["error"] = f"That failed with {type(error).__name__}: {shown(error, 200)}"
        return msgspec.json.encode(reply).decode()

    def _act(self, command: commands.Command, reply: dict[str, Any]) -> None:
        if isinstance(command, commands.Hello):
            self._sent.clear()
        self.session.catch_up()
        if result := ACTIONS[type(command)](self.session, command):
            reply["notice" if isinstance(result, str) else "file"] = result
        sections = {name: msgspec.json.encode(section) for name, section in self.session.view().items()}
        reply["view"] = {name: msgspec.Raw(text) for name, text in sections.items() if self._sent.get(name) != text}
        self._sent = sections
