"""An interactive shell on a real terminal."""

import os
import pty
import re
import select

from .processes import start
from .tracers import utrace_path
from .waiting import TIMEOUT


class Terminal:
    """In the shell, $U is utrace."""

    def __init__(self, *shell, root=False, **environment):
        self.master, slave = pty.openpty()
        environment = {"PS1": "prompt> ", "TERM": "dumb", "U": str(utrace_path())} | environment
        ends = {"stdin": slave, "stdout": slave, "stderr": slave}
        start(
            "setsid",
            "--ctty",
            *shell,
            "-i",
            root=root,
            env=environment,
            start_new_session=False,
            **ends,
        )
        os.close(slave)
        self.unread = ""
        self.expect("prompt> ")

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        """Returns all that was shown up to the end of the match."""
        while not (match := re.search(pattern, self.unread)):
            ready = select.select([self.master], [], [], TIMEOUT)[0]
            assert ready, f"no {pattern} in {self.unread}"
            self.unread += os.read(self.master, 65536).decode(errors="replace")
        shown, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return shown
