"""Locks with the C libraries of Debian 13 and sid, which build-aux/install-runtimes fetches."""

import re
from pathlib import Path

import pytest

from harness import SOURCE_DIR, build_probe, read_text, start, utrace
from harness.hangs import cycle, deadlocks, tid_of, wait_for_deadlock
from harness.runtimes import ALL_VERSIONS

each_release = pytest.mark.parametrize("release", ["sid", *(["trixie"] if ALL_VERSIONS else [])])


def linked_to(release):
    folder = SOURCE_DIR / f"build/runtimes/glibc-{release}/usr/lib/x86_64-linux-gnu"
    if not folder.exists():
        pytest.skip(f"the C library of {release} is missing: run build-aux/install-runtimes")
    for name in "ld-linux-x86-64.so.2", "libc.so.6":
        Path(name).write_bytes((folder / name).read_bytes())
        Path(name).chmod(0o755)
    return ["./ld-linux-x86-64.so.2", "--library-path", "."]


@each_release
@pytest.mark.parametrize(
    ("way", "names"), [("join", ["main", "child"]), ("mutexes", ["left", "right"])]
)
def test_deadlocks(release, way, names):
    target = start(*linked_to(release), build_probe("hangs"), way)
    tids = [tid_of(target, name) for name in names]
    text = wait_for_deadlock(target.pid)
    assert deadlocks(text) == cycle(*tids)
    assert way != "join" or "waits to join" in text


@each_release
def test_malloc(release):
    Path("arena.c").write_text("""
        #include <malloc.h>
        #include <pthread.h>
        #include <stdlib.h>
        void *churn(void *p) {
            for (int i = 0; i < 300; i++) {
                void *volatile block = malloc(100000);
                free(block), malloc_trim(0);
            }
            return p;
        }
        int main(void) {
            pthread_t threads[4];
            mallopt(M_ARENA_MAX, 1);
            for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, churn, 0);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
        }""")
    command = [*linked_to(release), build_probe(Path("arena.c"))]
    utrace("--locks", "-e", "futex,brk,madvise", "-o", "trace", *command).check()
    assert set(re.findall(r"/\* (\w+)", read_text("trace"))) - {"join"} == {"malloc"}
