"""The debugger's replies as plain text, for commands that come from a pipe."""

import io

from rich.console import Console

from visualize.terminal.debugger import views
from visualize.terminal.debugger.diagram import diagram
from visualize.terminal.debugger.session import Reply, Session

WIDTH = 100


def opening_text(session: Session) -> str:
    buffer = io.StringIO()
    Console(file=buffer, width=WIDTH, color_system=None).print(diagram(session.debugger, WIDTH, 9))
    picture = [line.rstrip() for line in buffer.getvalue().splitlines()]
    return "\n".join([session.title, views.settings(session.debugger), *picture])


def reply_text(session: Session, reply: Reply) -> str:
    debugger = session.debugger
    page = reply.page or (debugger.current if reply.moved else None)
    parts = [page if page is None or isinstance(page, str) else page.text(digits=session.digits, width=WIDTH)]
    if reply.moved:
        parts = [f"[{views.place(debugger)}; {views.upcoming(debugger)}]", *parts]
        parts.append(views.watch_line(debugger, session.digits))
    return "\n".join(filter(None, [*parts, reply.message]))
