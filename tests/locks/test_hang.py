"""--hang: one snapshot of a process, its deadlocks, and that it goes on unharmed."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (
    ABIS,
    NATIVE,
    build_probe,
    give_to_user,
    read_text,
    start,
    start_utrace,
    state_of,
    status_field,
    threads_of,
    tracer_of,
    utrace,
    wait_for_state,
    wait_until,
    wait_until_blocked_in,
    wait_until_traced,
)
from harness.hangs import (
    cycle,
    deadlocks,
    objects,
    snapshot,
    stack_under,
    tid_of,
    wait_for_deadlock,
    wait_until_settled,
)

# How many snapshots a test takes of a program that never rests.
ROUNDS = 12


def hanging(way, *names, abi=NATIVE, flags=(), **options):
    """Returns the process, and then the tid of each named thread."""
    target = start(build_probe("hangs", *flags, abi=abi), way, **options)
    tids = [tid_of(target, name) for name in names]
    tid_of(target, "main")
    wait_until_settled(target.pid)
    return target, *tids


@pytest.mark.parametrize("abi", ABIS)
def test_two_mutexes(abi):
    target, left, right, bystander = hanging("mutexes", "left", "right", "bystander", abi=abi)
    text = snapshot(target.pid, status=2)
    assert re.search(rf"\nProcess {target.pid} \(hangs\), 4 threads\nCommand: \S+ mutexes\n", text)
    assert "(cross+" in stack_under(text, rf"\n{right} \(right\): futex\(")
    assert f"  {target.pid} (hangs) waits to join {bystander} (bystander)\n" in text
    assert f"  {bystander} (bystander) waits for mutex first, held by {left} (left)\n" in text
    assert deadlocks(text) == cycle(left, right)
    assert set(text.partition("\n\n")[0].splitlines()[1:]) == {
        f"  {left} (left) waits for mutex second, held by {right} (right)",
        f"  {right} (right) waits for mutex first, held by {left} (left)",
    }


def test_each_cycle_is_shown():
    target, a, b, c, selfish = hanging("two_cycles", "a", "b", "c", "selfish")
    text = snapshot(target.pid, status=2)
    assert deadlocks(text) == cycle(a, b, c) | cycle(selfish)
    assert f"mutex fourth, held by {selfish} itself\n" in text


@pytest.mark.parametrize(
    ("way", "names"),
    [
        ("rwlock", ["main", "reader"]),
        ("join", ["main", "child"]),
        ("inheriting", ["left", "right"]),
        ("leaderless", ["left", "right"]),
    ],
)
def test_other_deadlocks(way, names):
    target, *tids = hanging(way, *names)
    assert deadlocks(snapshot(target.pid, status=2)) == cycle(*tids)


def test_deadlock_between_processes():
    target, child = hanging("processes", "child")
    wait_until_settled(target.pid, child)
    assert deadlocks(snapshot(target.pid, "-p", child, status=2)) == cycle(target.pid, child)
    assert deadlocks(snapshot(target.pid, status=2)) == cycle(target.pid, child)


def test_a_cycle_with_a_time_out_is_no_deadlock():
    target, left, right = hanging("timed", "left", "right")
    # The first snapshot leaves the timed wait in restart_syscall.
    for _ in range(2):
        wait_until_settled(target.pid)
        text = snapshot(target.pid)
        assert "DEADLOCK" not in text
        assert f"{right} (right) waits, with a time-out, for mutex first, held by {left}" in text
        assert "\nA cycle that a time-out may break: " in text


def test_holder_has_exited():
    target, quitter = hanging("abandoned", "quitter")
    assert f"mutex first, held by {quitter}, which has exited" in snapshot(target.pid)
    (wait,) = (row for row in objects(target.pid) if row["type"] == "hang_wait")
    assert (wait["lock"]["holder"], wait["holder_state"]) == (quitter, "exited")


def test_calls_are_decoded_and_stacks_grouped():
    os.mkfifo("fifo")
    give_to_user(Path("fifo"))
    target, nap, _ = hanging("variety", "nap", "open")
    for _ in range(2):
        wait_until_settled(target.pid)
        assert "(idle) and 19 more with the same stack: condvar never in idle\n" in snapshot(nap)
        wait_until_settled(target.pid)
        text = snapshot(nap, "-k")
        assert re.search(rf"^{target.pid} \(hangs\): read\(0<pipe:\[\d+\]>, \.\.\.\)$", text, re.M)
        assert f"{nap} (nap): clock_nanosleep(CLOCK_REALTIME, 0, {{tv_sec=3600, " in text
        assert re.search(r"\(watch\\012\\033\): p?poll\(NULL, 0, (3600000\)|\{tv_sec=3)", text)
        assert "(open): openat(AT_FDCWD<" in text
        assert '"fifo", O_RDONLY)' in text
        assert re.search(r"^20 threads with the same stack:\n(\d+, ){19}\d+ \(idle\): ", text, re.M)
        assert text.count("(idle+") == 1
        assert "/* condvar never */" in text

    target.send("x")
    target.wait().check()


def test_json():
    target, left, right = hanging("mutexes", "left", "right", "bystander")[:3]
    rows = objects(target.pid, "-kk", status=2)
    assert rows[0]["verdict"] == "deadlock"
    (process,) = (row for row in rows if row["type"] == "hang_process")
    assert list(process.values())[1:4] == [target.pid, "hangs", 4]
    (group,) = (row for row in rows if len(row.get("threads", [])) == 2)
    assert {thread["pid"] for thread in group["threads"]} == {left, right}
    assert {thread["lock"]["name"] for thread in group["threads"]} == {"first", "second"}
    assert group["threads"][0]["call"]["args"]["val"] == 2
    assert any(f.get("symbol") == "cross" and f["file"].endswith("hangs.c") for f in group["stack"])
    assert rows[1] == {"type": "deadlock", "pids": sorted([left, right])}


def test_running_thread():
    target = start(build_probe("hangs"), "running")
    spin = tid_of(target, "spin")
    wait_until(lambda: re.search(r"running\n > \S+\(spin\+", snapshot(target.pid)), "spinning")
    assert tracer_of(spin) == 0


def test_stopped_process_stays_stopped():
    target, left, right = hanging("mutexes", "left", "right", "bystander")[:3]
    target.send_signal(signal.SIGSTOP)
    for tid in threads_of(target.pid):
        wait_for_state(tid, "T")
    assert f"{left} (left): stopped in futex(" in snapshot(target.pid, status=2)
    for tid in threads_of(target.pid):
        wait_for_state(tid, "T")
    target.send_signal(signal.SIGCONT)
    wait_for_state(right, "S")


def test_uninterruptible_thread():
    target = start(build_probe("hangs"), "in_vfork")
    tid_of(target, "main")
    wait_until(lambda: status_field(target.pid, "State")[0] == "D", "vfork")
    assert "(in_vfork+" in stack_under(
        snapshot(target.pid), r"uninterruptible in (?:vfork\(\)|clone\(.*CLONE_VFORK.*\))"
    )
    target.send("x")
    target.wait().check()


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_write_is_not_cut_short(level):
    (target,) = hanging("big_write", flags=[level], stderr=subprocess.PIPE)
    stack = stack_under(snapshot(target.pid), r"write\(2<pipe:.*, 1048576\)")
    assert re.findall(r"hangs\((\w+)", stack) == ["big_write", "main", "_start"]
    assert len(target.popen.stderr.read()) == 1 << 20
    target.wait().check()


@pytest.mark.parametrize("abi", ABIS)
def test_server_in_epoll_wait_survives(abi):
    target, port = hanging("server", "port", abi=abi)
    assert "wait(4<anon_inode:[eventpoll]>, " in snapshot(target.pid)
    wait_until_blocked_in(target.pid, "epoll_wait", abi)
    with socket.create_connection(("127.0.0.1", port)) as client:
        assert client.recv(2) == b"hi"
    target.wait().check()


@pytest.mark.parametrize("way", ["busy", "execs", "signals"])
def test_restless_program(way):
    target = start(build_probe("hangs"), way)
    tid_of(target, "main")
    for _ in range(ROUNDS):
        assert "Process " in snapshot(target.pid)
    target.send("x")
    target.wait().check()


def test_python():
    script = """if True:
        import ctypes, threading
        # A PyDLL keeps the GIL during its calls.
        releasing, keeping = ctypes.CDLL(None), ctypes.PyDLL(None)
        mutex, held = ctypes.create_string_buffer(64), threading.Event()
        def work():
            releasing.pthread_mutex_lock(mutex)
            print("worker", threading.get_native_id(), flush=True)
            held.set()
            while True:
                pass
        threading.Thread(target=work).start()
        held.wait()
        keeping.pthread_mutex_lock(mutex)
    """
    target = start("/usr/bin/python3", "-c", script)
    worker = tid_of(target, "worker")
    text = wait_for_deadlock(target.pid)
    assert deadlocks(text) == cycle(target.pid, worker)
    assert "waits for gil" in text


def test_java():
    Path("Crossed.java").write_text("""
        public class Crossed {
            static final java.util.concurrent.Phaser bothHold = new java.util.concurrent.Phaser(2);
            static void cross(Object held, Object wanted) {
                synchronized (held) {
                    bothHold.arriveAndAwaitAdvance();
                    System.out.println(Thread.currentThread().getName());
                    synchronized (wanted) {}
                }
            }
            public static void main(String[] arguments) {
                new Thread(() -> cross("a", "b"), "left").start();
                new Thread(() -> cross("b", "a"), "right").start();
            }
        }
    """)
    target = start("java", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "Crossed.java")
    for name in ["left", "right"]:
        target.wait_for_stdout(name)
    names = {read_text(f"/proc/{tid}/comm").strip(): tid for tid in threads_of(target.pid)}
    text = wait_for_deadlock(target.pid)
    assert deadlocks(text) == cycle(names["left"], names["right"])
    assert "waits for monitor" in text


@pytest.mark.parametrize(
    ("way", "name", "status"),
    [("mutexes", "bystander", 2), ("abandoned", "quitter", 0), ("timed", "right", 0)],
)
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_replay_equals_snapshot(way, name, status, options):
    target, _ = hanging(way, name)
    live = snapshot(target.pid, "--record=snapshot", *options, status=status)
    assert utrace("--replay=snapshot", "--hang", *options).check(status).stdout == live


def test_replay_has_running_threads():
    target = start(build_probe("hangs"), "running")
    tid_of(target, "spin")
    live = snapshot(target.pid, "--record=snapshot")
    assert utrace("--replay=snapshot", "--hang").check().stdout == live


def test_end_of_an_ordinary_recording():
    tracer = start_utrace("--locks", "-k", "--record=run", build_probe("hangs"), "mutexes")
    main, left, right, _ = (tid_of(tracer, name) for name in ["main", "left", "right", "bystander"])
    wait_until(lambda: all(state_of(tid) == "S" for tid in threads_of(main)), "the deadlock")
    wait_until_settled(main, tracer_of(main))
    os.kill(main, signal.SIGTERM)
    tracer.wait()
    text = utrace("--replay=run", "--hang").check(2).stdout
    assert deadlocks(text) == cycle(left, right)
    assert "(cross+" in stack_under(text, rf"\n{right} \(right\): ended in futex\(")


def test_recording_without_locks():
    utrace("--record=run", "true").check()
    text = utrace("--replay=run", "--hang").check().stderr
    assert "recorded without --locks" in text
    assert "no call was blocked" in text


def test_a_recorded_holder_that_has_let_go_makes_no_deadlock():
    tracer = start_utrace("--locks", "--record=run", build_probe("hangs"), "handed_on")
    main, early, _ = (tid_of(tracer, name) for name in ["main", "early", "late"])
    for turn in "12":
        wait_until_settled(main, tracer_of(main))
        tracer.send(turn)
        tracer.wait_for_stdout(f"^turn{turn} ")
    wait_until_settled(main, tracer_of(main))
    os.kill(main, signal.SIGKILL)
    tracer.wait()
    text = utrace("--replay=run", "--hang").check().stdout
    assert re.search(rf"^  {main} .* waits for mutex second, held by \d+ \(late\)", text, re.M)
    assert f"(late) waits for mutex first, held by {early}" in text


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nor_does_one_whose_wakeup_was_not_recorded(ending):
    target, early, _ = hanging("handed_on", "early", "late")
    tracer = start_utrace("--locks=mutex", "--record=run", "-o", "trace", "-p", target.pid)
    tracer.wait_for_stderr("attached")
    for turn in "12":
        wait_until_settled(target.pid, tracer.pid)
        target.send(turn)
        target.wait_for_stdout(f"^turn{turn} ")
    wait_until(lambda: "mutex second" in utrace("--replay=run", "--hang").stdout, "the last wait")
    wait_until_settled(target.pid)
    tracer.send_signal(ending)
    tracer.wait()
    text = utrace("--replay=run", "--hang").check().stdout
    holder = f"held by {early}" if ending == signal.SIGINT else "whose holder is not known"
    assert f"(late) waits for mutex first, {holder}" in text


def test_a_note_at_detach_names_the_holder_of_that_moment():
    tracer = start_utrace("--locks", "-o", "trace", build_probe("hangs"), "handed_on")
    main, early, late = (tid_of(tracer, name) for name in ["main", "early", "late"])
    for turn in "12":
        wait_until_settled(main, tracer_of(main))
        tracer.send(turn)
        tracer.wait_for_stdout(f"^turn{turn} ")
    wait_until_settled(main, tracer_of(main))
    tracer.send_signal(signal.SIGUSR1)
    tracer.wait()
    assert re.findall(rf"^{late} .*first, held by (\d+)", read_text("trace"), re.M) == [str(early)]


def test_a_true_deadlock_needs_no_wakeups():
    target, left, right = hanging("mutexes", "left", "right")
    utrace("--locks=mutex", "--record=run", "--duration=200ms", "-p", target.pid).check()
    assert deadlocks(utrace("--replay=run", "--hang").check(2).stdout) == cycle(left, right)


def test_a_shared_mutex_names_its_owner_in_another_pid_namespace():
    """Both are the first process of their namespaces, so the lock seems to name its waiter."""
    target = start(build_probe("shared_mutex"), root=True)
    owner, waiter = (tid_of(target, name) for name in ["owner", "waiter"])
    wait_until_blocked_in(waiter, "futex")
    text = utrace("--hang", "-p", waiter, root=True).check().stdout
    assert re.search(rf"waits for mutex .*(held by {owner}|whose holder is not known)", text)


@pytest.mark.parametrize("call", ["epoll_wait", "select", "recv", "sigtimedwait"])
def test_snapshots_do_not_put_a_time_out_off(call):
    target = start(build_probe("timed_wait"), call, 700)
    target.wait_for_stdout("waiting")
    wait_until(
        lambda: utrace("--hang", "-p", target.pid).status or state_of(target.pid) == "Z", "its end"
    )
    target.wait().check()


def test_running_writes_are_not_cut_short():
    target = start(build_probe("timed_wait"), "write", 0)
    target.wait_for_stdout("waiting")
    for _ in range(5 * ROUNDS):
        snapshot(target.pid)
    target.close_stdin()
    target.wait().check()


def test_broken_stacks_are_not_the_same_stack():
    target = start(build_probe("timed_wait"), "no-frames", 0)
    wait_until(lambda: len(threads_of(target.pid)) == 3, "both threads")
    wait_until_settled(target.pid)
    text = snapshot(target.pid)
    assert text.count("backtracing_error") == 2
    assert "the same" not in text


def test_the_program_is_not_called_utrace():
    utrace("-e", "none", "--duration=100ms", "--record=run", "sleep", "9").check()
    assert "(sleep)" in utrace("--replay=run", "--hang").check().stdout


def test_trouble():
    gone = start("true")
    gone.wait()
    assert "No such process" in utrace("--hang", "-p", gone.pid).check(1).stderr

    target = start("cat")
    start_utrace("-p", target.pid)
    wait_until_traced(target.pid)
    assert "already being traced" in utrace("--hang", "-p", target.pid).check(1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs -p PID"),
        (["true"], "takes --duration with PROG"),
        (["-c", "--replay=x"], "-c cannot be used with --hang"),
        (["-e", "read", "--replay=x"], "-e trace cannot be used with --hang"),
        (["-e", "inject=read:error=EIO", "--replay=x"], "-e inject cannot be used with --hang"),
        (["-ff", "--replay=x"], "-ff cannot be used with --hang"),
        (["-f", "--replay=x"], "-f cannot be used with --hang"),
        (["--locks=mutex", "--replay=x"], "--locks=... cannot be used with --hang"),
    ],
)
def test_refusals(arguments, message):
    assert message in utrace("--hang", *arguments).check(1).stderr
