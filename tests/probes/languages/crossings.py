"""Two processes that wait for each other, in the way that the first argument names."""

import ctypes
import fcntl
import multiprocessing
import os
import select
import signal
import socket
import struct
import sys

libc = ctypes.CDLL(None)
meeting = socket.socketpair()


def fork():
    """True in the child."""
    child = os.fork()
    if child:
        print("child", child, flush=True)
    return not child


def meet(is_child):
    meeting[is_child].send(b"x")
    meeting[is_child].recv(1)


def cross(take, first, second):
    is_child = fork()
    take(first if is_child else second)
    meet(is_child)
    take(second if is_child else first)


def flock():
    cross(lambda name: fcntl.flock(os.open(name, os.O_CREAT), fcntl.LOCK_EX), "a", "b")


def ofd():
    def take(start):
        region = struct.pack("hhqqi", fcntl.F_WRLCK, 0, start, 1, 0)
        fcntl.fcntl(os.open("a", os.O_CREAT | os.O_RDWR), fcntl.F_OFD_SETLKW, region)

    cross(take, 0, 1)


def posix():
    file = os.open("a", os.O_CREAT | os.O_RDWR)
    fcntl.lockf(file, fcntl.LOCK_EX)
    fcntl.lockf(file, fcntl.LOCK_EX) if fork() else os.wait()


def sysv():
    semaphores = libc.semget(0, 2, 0o600)
    print("set", semaphores, flush=True)
    libc.semctl(semaphores, 0, 17, (ctypes.c_ushort * 2)(1, 1))
    cross(lambda n: libc.semop(semaphores, struct.pack("hhh", n, -1, 0x1000), 1), 0, 1)


def futex():
    cross(lambda lock: lock.acquire(), multiprocessing.Lock(), multiprocessing.Lock())


def talk(ends, action):
    is_child = fork()
    ends[not is_child].close()
    action(ends[is_child])


def tcp_pair():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return socket.create_connection(server.getsockname()), server.accept()[0]


def flood(end):
    while True:
        end.send(bytes(1 << 20))


def unix_read():
    talk(socket.socketpair(), lambda end: end.recv(1))


def unix_write():
    talk(socket.socketpair(), flood)


def tcp_read():
    talk(tcp_pair(), lambda end: end.recv(1))


def tcp_write():
    talk(tcp_pair(), flood)


def watch(poller, end, *timeout):
    poller.register(end, select.POLLIN)
    poller.poll(*timeout)


def poll():
    talk(socket.socketpair(), lambda end: watch(select.poll(), end))


def epoll():
    talk(socket.socketpair(), lambda end: watch(select.epoll(), end))


def select_():
    talk(socket.socketpair(), lambda end: select.select([end], [], []))


def fill_pipe(wait):
    _, writer = os.pipe()
    child = os.fork()
    if child:
        print("child", child, flush=True)
        wait(child)
    os.write(writer, bytes(1 << 20))


def wait4():
    fill_pipe(lambda _: os.wait())


def waitid():
    fill_pipe(lambda child: os.waitid(os.P_PID, child, os.WEXITED))


def pidfd():
    fill_pipe(lambda child: select.select([os.pidfd_open(child)], [], []))


def fifo():
    os.mkfifo("fifo")
    end = os.open("fifo", os.O_RDWR)
    os.write(end, bytes(1 << 20)) if fork() else os.wait()


# None of these is a deadlock.


def timed_poll():
    talk(socket.socketpair(), lambda end: watch(select.poll(), end, 3600_000))


def timed_socket():
    def receive(end):
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("qq", 3600, 0))
        end.recv(1)

    talk(socket.socketpair(), receive)


def alarm():
    signal.signal(signal.SIGALRM, lambda *_: sys.exit())
    flock()


def other_reader():
    def wait(child):
        os.waitpid(child, 0) if os.fork() else signal.pause()

    fill_pipe(wait)


def hidden_reader():
    def wait(child):
        if not os.fork():
            libc.prctl(4, 0)  # PR_SET_DUMPABLE
            print("hidden", os.getpid(), flush=True)
            signal.pause()
        os.waitpid(child, 0)

    fill_pipe(wait)


def self_pipe():
    reader, writer = os.pipe()
    signal.signal(signal.SIGHUP, lambda *_: os.write(writer, b"x"))
    os.read(reader, 1) if fork() else os.wait()


def command_fifo():
    os.mkfifo("fifo")
    end = os.open("fifo", os.O_RDWR)
    os.read(end, 1) if fork() else os.wait()


globals()[sys.argv[1]]()
