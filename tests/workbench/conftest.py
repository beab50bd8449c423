import base64
import importlib.util
import json
import os
from contextlib import ExitStack

import pytest

from benchmarks import chromium
from neuronet.modeling.loading import from_json
from neuronet.modeling.settings import Settings
from visualize.workbench.conversation import Conversation
from visualize.workbench.launching import open_source
from visualize.workbench.opening import dataset_for
from visualize.workbench.session import Session

PATIENCE_MS = 90_000


def make_session(subject="x²", X=None, y=None, **settings):
    if isinstance(subject, str):
        return Session(open_source(subject), None, Settings(**settings))
    return Session(dataset_for(subject, X, y), subject, Settings(**settings))


class Talk:
    """Plays the page's part in a conversation, without a browser."""

    def __init__(self, session):
        self.session, self.conversation, self.view = session, Conversation(session), {}
        self("hello")

    def attempt(self, type, **details):
        if "content" in details:
            details["content"] = base64.b64encode(details["content"]).decode()
        reply = json.loads(self.conversation.answer(json.dumps({"id": "1", "command": {"type": type, **details}})))
        self.view |= reply["view"]
        return reply

    def __call__(self, type, **details):
        reply = self.attempt(type, **details)
        assert "error" not in reply, reply["error"]
        return reply

    def train(self, epochs):
        self("play")
        until = self.status["epoch"] + epochs
        while self.status["playing"] and self.status["epoch"] < until:
            self("tick")
        self("pause")

    def download(self, what):
        return base64.b64decode(self("download", what=what)["file"]["content"])

    def saved_model(self):
        return from_json(self.download("model"), name="model.json")

    @property
    def status(self):
        return self.view["status"]

    @property
    def network(self):
        return self.session.network

    @property
    def weights(self):
        return self.network.parameters.values.tolist()


@pytest.fixture
def talk():
    return lambda *arguments, **settings: Talk(make_session(*arguments, **settings))


@pytest.fixture
def flowers():
    """A table with markup, quotes and code in its names. The class follows from the first column."""
    names = ["<img src=x onerror=alert(1)>", "</script><script>alert(2)</script>", "'''+exit(3)+'''"]
    rows = [
        f"{row % 20 + 30 * (row % 2)},{row * 7 % 11},{row * 3 % 13},{'<b>tall</b>' if row % 2 else 'short'}"
        for row in range(80)
    ]
    return "\n".join([",".join([*names, "kind"]), *rows]).encode()


@pytest.fixture(scope="module")
def require():
    """Skips a test that lacks something, or fails it where browser tests are required."""

    def check(is_there, what):
        if not is_there:
            (pytest.fail if os.environ.get("NEURONET_REQUIRE_BROWSER") == "1" else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="module")
def browser(require):
    require(importlib.util.find_spec("playwright"), "Playwright: pip install playwright")
    require(chromium.find_chromium(), "Chromium on the PATH")
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    with chromium.launched() as launched:
        yield launched


@pytest.fixture
def blank_page(browser):
    """The test fails if a script throws, a dialog opens, or anything is asked of another computer."""
    page, mishaps = browser.new_page(viewport=chromium.LAPTOP), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: mishaps.append(error.stack))
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    own = ("http://127.0.0.1:", "file:", "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(own) or mishaps.append(request.url))
    yield page
    page.close()
    assert not mishaps


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **settings: stack.enter_context(chromium.serving(make_session(*arguments, **settings)))
