"""Taking snapshots with --hang, and reading them."""

import re

from .json_lines import parse_json_lines
from .tasks import threads_of
from .tracers import utrace
from .waiting import read_text, wait_until


def tid_of(target, name):
    return int(target.wait_for_stdout(rf"^{name} (\d+)$")[1])


def wait_until_settled(*pids):
    """Until no thread has run between two looks."""

    def look():
        files = [f"/proc/{tid}/status" for pid in pids for tid in threads_of(pid)]
        return re.findall(r"^(?:State|voluntary\w+):\s*(\w+)", "".join(map(read_text, files)), re.M)

    wait_until(lambda: "R" not in (first := look()) and first == look(), "all threads to sleep")


def snapshot(pid, *options, status=0):
    return utrace("--hang", *options, "-p", pid).check(status).stdout


def objects(pid, *options, status=0):
    return parse_json_lines(snapshot(pid, "--json", *options, status=status))


def deadlocks(text):
    cycles = re.findall(r"^DEADLOCK.*", text, re.MULTILINE)
    return {frozenset(map(int, re.findall(r"\d+", line))) for line in cycles}


def wait_for_deadlock(pid):
    """For waiters that never settle, since they wake now and then to try again."""
    return wait_until(
        lambda: (result := utrace("--hang", "-p", pid)).status == 2 and result.stdout, "a deadlock"
    )


def cycle(*tids):
    return {frozenset(tids)}


def stack_under(text, pattern):
    return re.search(rf"{pattern}.*\n((?: > .*\n)+)", text)[1]
