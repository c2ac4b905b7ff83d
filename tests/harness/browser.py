"""Headless Chromium with a real mouse and keyboard, driven through its DevTools pipe."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from .processes import start
from .waiting import TIMEOUT, is_readable_within, wait_until

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]


class Page:
    """A local file, shown in a browser of its own. `errors` lists what its scripts threw."""

    def __init__(self, path):
        chromium = shutil.which("chromium") or pytest.skip("chromium is missing")
        is_root = os.geteuid() == 0
        home = Path("browser").absolute()
        home.mkdir()
        flags = [*_FLAGS, f"--user-data-dir={home}", *["--no-sandbox"] * is_root]
        # It takes commands on descriptor 3 and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
        options = {"root": is_root, "env": {"HOME": str(home), "TMPDIR": "."}}
        self._process = start(*shell, chromium, *flags, stdout=subprocess.PIPE, **options)
        self._unread, self._last_id, self._session = b"", 0, {}
        self.errors = []

        target = self.command("Target.createTarget", url="about:blank")
        self._session = self.command("Target.attachToTarget", flatten=True, **target)
        self.command("Runtime.enable")
        self.resize(1220, 800)
        self.command("Page.navigate", url=Path(path).absolute().as_uri())
        loaded = "location.protocol == 'file:' && document.readyState == 'complete'"
        wait_until(lambda: self.evaluate(loaded), "the page to load")

    def _receive(self):
        pipe = self._process.popen.stdout.fileno()
        while b"\0" not in self._unread:
            assert is_readable_within(pipe, 2 * TIMEOUT), "the browser does not answer"
            data = os.read(pipe, 1 << 20)
            assert data, "the browser has ended"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def command(self, method, **parameters):
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": parameters}
        self._process.send(json.dumps(request | self._session) + "\0")
        while (message := self._receive()).get("id") != self._last_id:
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(message["params"])
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.command("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.command("Emulation.setDeviceMetricsOverride", **size)

    def area_of(self, element):
        """ELEMENT is an expression in JavaScript."""
        return self.evaluate(f"{element}.getBoundingClientRect().toJSON()")

    def _use_mouse(self, element, action, **details):
        area = self.area_of(element)
        x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
        self.command("Input.dispatchMouseEvent", type=action, x=x, y=y, **details)

    def hover(self, element):
        self._use_mouse(element, "mouseMoved")

    def click(self, element):
        for action in "mousePressed", "mouseReleased":
            self._use_mouse(element, action, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else ""
            self.command("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)
            self.command("Input.dispatchKeyEvent", type="keyUp", key=key)
