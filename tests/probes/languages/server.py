"""An HTTP server and its client. Each write to "answers" holds the stack that makes it."""

import asyncio
import http.server
import os
import sys
import threading
import traceback
import urllib.request

ANSWERS = os.open("answers", os.O_WRONLY)


def stack():
    frames = traceback.extract_stack()[-2::-1]
    return "\n".join(f"{f.name} {f.filename} {f.lineno}" for f in frames).encode()


def answer():
    os.write(ANSWERS, stack())
    return 0


def generate():
    yield answer()


def delegate():
    yield from generate()


async def inner():
    await asyncio.sleep(0)
    answer()


async def outer():
    await asyncio.gather(inner(), inner())


def größe(_):
    return answer()


class Handler(http.server.BaseHTTPRequestHandler):
    def __init__(self, *arguments):
        answer()
        super().__init__(*arguments)

    def do_GET(self):
        list(delegate())
        sorted([1], key=größe)
        exec(compile("\n" * len(self.path) + "answer()", self.path, "exec"))
        asyncio.run(outer())
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        answer()


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
for i in range(int(sys.argv[1])):
    urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/{i * i}").read()
server.shutdown()
