"""--hang on real servers that are busy and healthy: it finds no deadlock, and fails no request."""

import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from harness import run, start, wait_until
from harness.hangs import snapshot
from harness.postgresql import SERVER_OPTIONS, SOCKET_FOLDER, create_cluster

NGINX = """daemon off; pid nginx.pid; error_log stderr; worker_processes 2;
events {}
http {
    access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
    uwsgi_temp_path t; scgi_temp_path t;
    server {
        listen 127.0.0.1:%(port)d; root .;
        location /proxied/ { proxy_pass http://127.0.0.1:%(port)d/; }
    }
}"""
CLIENT = """import http.client, os, sys
print("ready", flush=True)
while not os.path.exists("stop"):
    for path in "/page", "/proxied/page":
        server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
        server.request("GET", path)
        assert len(server.getresponse().read()) == 300_000"""


def look_often(soak, *processes):
    for i in range(2000 if soak else 12):
        process = processes[i // 2 % len(processes)]
        assert "No deadlock was found." in snapshot(process.pid, *["--tree"] * (i % 2))


def test_nginx(soak):
    if not shutil.which("/usr/sbin/nginx"):
        pytest.skip("nginx is missing: install nginx-light")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    Path("nginx.conf").write_text(NGINX % {"port": port})
    Path("page").write_text("x" * 300_000)
    server = start("nginx", "-p", ".", "-e", "stderr", "-c", "nginx.conf")
    wait_until(Path("nginx.pid").exists, "nginx to listen")
    clients = [start("/usr/bin/python3", "-c", CLIENT, port) for _ in range(2)]
    for client in clients:
        client.wait_for_stdout("ready")
    look_often(soak, server, clients[0])
    Path("stop").touch()
    for client in clients:
        client.wait().check()
    server.send_signal(signal.SIGTERM)
    assert server.wait().check().stderr == ""


def test_postgresql(soak):
    folder = create_cluster()
    server = start(folder / "postgres", *SERVER_OPTIONS)
    server.wait_for_stderr("ready to accept connections")
    bench = [folder / "pgbench", "-h", SOCKET_FOLDER, "postgres"]
    run(*bench, "-i", cwd="data", timeout=120).check()
    # All six clients update the one row of a table, so they wait for each other.
    load = start(*bench, "-c6", "-j2", "-T3600", "-P1", cwd="data")
    load.wait_for_stderr("progress")
    look_often(soak, server, load)
    # It is how pgbench hears that its time is up.
    load.send_signal(signal.SIGALRM)
    assert re.search(r"actually processed: [1-9]", load.wait().check().stdout)
    run(folder / "pg_ctl", "stop", "-D", "data", "-m", "fast").check()
    assert not re.search("ERROR|PANIC", server.wait().check().stderr)
