"""Usage: nginx_load.py SECONDS [TRACER...]. Writes what 100,000 requests take to "seconds"."""

import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http { access_log off; keepalive_requests 100000000; server { listen 127.0.0.1:%d; root .; } }
"""


def main(seconds, *tracer_words):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    Path("nginx.conf").write_text(CONFIGURATION % port)
    Path("index.html").write_text("x" * 612)
    server = subprocess.Popen(["/usr/sbin/nginx", "-p", ".", "-c", "nginx.conf"])
    try:
        # It writes this file once it listens.
        while not Path("nginx.pid").exists():
            assert server.poll() is None
        load = ["wrk", "-t1", "-c16", f"http://127.0.0.1:{port}/"]
        subprocess.run([*load, "-d1"], capture_output=True, check=True)
        if tracer_words:
            words = [*tracer_words, "-p", str(server.pid)]
            tracer = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
            assert "attached" in tracer.stderr.readline()
        report = subprocess.run([*load, f"-d{seconds}"], capture_output=True, text=True, check=True)
        if tracer_words:
            tracer.send_signal(signal.SIGINT)
            assert "lost" not in tracer.communicate()[1]
    finally:
        server.kill()
    assert "Non-2xx" not in report.stdout
    rate = float(re.search(r"Requests/sec: *(\S+)", report.stdout)[1])
    Path("seconds").write_text(str(100_000 / rate))


main(*sys.argv[1:])
