"""--hang and --locks on Python, Java and Go."""

import re

import pytest

from harness import parse_json_lines, read_text, start, utrace, wait_until
from harness.runtimes import (
    each_go,
    each_java,
    each_python,
    go_program,
    java_command,
    source,
    tool,
    user_for,
)


def report_of(version, command, is_final):
    """The text and the objects of the first snapshot that IS_FINAL."""
    user = user_for(version)
    target = start(*command, **user)
    target.wait_for_stdout("ready")

    def look():
        text = utrace("--hang", "--record=run", "-p", target.pid, **user).stdout
        return is_final(text) and text

    text = wait_until(look, "all to be stuck")
    assert utrace("--hang", "--replay=run", **user).stdout == text
    return text, parse_json_lines(utrace("--hang", "--json", "--replay=run", **user).stdout)


def own_frames(row, kind):
    return [frame["symbol"] for frame in row["stack"] if frame.get("kind") == kind]


@each_python
def test_python(version):
    command = [tool(version, "python3"), source("stuck.py")]
    text, rows = report_of(version, command, lambda t: "DEADLOCK" in t and "for fetcher-0" in t)
    verdict = text.partition("\n\n")[0]
    assert re.search(r"\(poster\) waits for mutex Ledger.lock, held by \d+ \(auditor\)", verdict)
    assert re.search(r"\(auditor\) waits for mutex accounts, held by \d+ \(poster\)", verdict)
    line = read_text("stuck.py").splitlines().index("            with self.lock:  # post") + 1
    assert re.search(rf"\(post\) \[0x\w+\] \S+/stuck.py:{line} \(python\)", text)
    assert "PyEval" not in text
    assert "(consumer) and 2 more with the same stack: condvar threading.Condition" in text

    locks = [r["lock"] for r in rows if r["type"] == "hang_wait" and r["lock"]["name"] == "plain"]
    assert len(locks) == 3
    assert len({lock["address"] for lock in locks}) == 1
    assert {lock["site"] for lock in locks} == {"<lambda>"}

    tasks = {tuple(sorted(row["tasks"])): row for row in rows if row["type"] == "hang_tasks"}
    fetchers = "fetcher-0", "fetcher-1", "fetcher-2"
    assert tasks.keys() == {fetchers, ("Task-1",)}
    assert own_frames(tasks[fetchers], "python") == ["wait", "fetch"]
    assert tasks["Task-1",]["awaits"] == "fetcher-0"


@each_java
@pytest.mark.parametrize("collector", ["-XX:+UseG1GC", "-XX:+UseZGC"])
def test_java(version, collector):
    command = java_command(version, "Stuck", collector)
    text, rows = report_of(version, command, lambda text: text.startswith("DEADLOCK"))
    wait = (
        r"\(the teller on the left\) waits for monitor Stuck\$Account, held by \d+ \(the teller on"
    )
    assert re.search(wait, text)
    # A collector's thread that is caught running is rightly shown in full.
    blocked = [part for part in text.split("\n\n") if not re.match(r".*: running\n", part)]
    assert len("\n\n".join(blocked).splitlines()) < 80
    stacks = [own_frames(row, "java") for row in rows if row["type"] == "hang_group"]
    assert ["Stuck.cross", "Stuck.lambda$main$0", "java.lang.Thread.run"] in stacks


@each_go
def test_go(version):
    command = [go_program(version, "stuck", "-ldflags=-s -w")]
    text, rows = report_of(
        version, command, lambda t: "92 more: chan receive" in t and "mutex" in t
    )
    groups = {row.get("state"): row for row in rows if row["type"] == "hang_tasks"}
    assert len(groups["chan receive"]["tasks"]) == 100
    assert "main.consume" in own_frames(groups["chan receive"], None)
    locker = groups.get("sync.Mutex.Lock") or groups["semacquire"]
    assert "main.update" in own_frames(locker, None)
    assert "main.main" in own_frames(groups["syscall"], None)
    assert "backtracing_error" not in text


@each_python
def test_a_python_lock_is_one_row_with_its_call_site(version):
    code = """if True:
        import threading, time
        shared = threading.Lock()
        def contend():
            for _ in range(20):
                with shared:
                    time.sleep(0.001)
        for thread in [threading.Thread(target=contend) for _ in range(4)]:
            thread.start()"""
    command = ["--locks", "--json", "-o", "trace", tool(version, "python3"), "-c", code]
    utrace(*command, **user_for(version)).check()
    locks = [row["lock"] for row in parse_json_lines(read_text("trace")) if "lock" in row]
    found = {(k["kind"], k["address"], k.get("site")) for k in locks if k.get("name") == "shared"}
    assert [(kind, site) for kind, _, site in found] == [("mutex", "contend")]
