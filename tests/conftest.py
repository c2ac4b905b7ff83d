"""What holds for every test: a folder of its own, nothing left running, and no skips in CI."""

import os
import resource
import shutil
import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness import NATIVE, cleanup, processes, users  # noqa: E402
from harness.guests import Omissions  # noqa: E402

collect_ignore = ["aarch64"] * (NATIVE != "aarch64")


def pytest_addoption(parser):
    parser.addoption("--keep", action="store_true", help="keep the folders of tests")
    parser.addoption("--soak", action="store_true", help="run only the tests of load, at full size")
    parser.addoption("--guest", help="leave out what tests/guests/GUEST lists")
    group = parser.getgroup("test_described.py")
    group.addoption("--calls", default="*", help="calls or .calls files: globs, with commas")
    group.addoption("--seed", type=int, default=0)
    group.addoption("--rounds", type=int, default=2, help="how many samples to make of each case")
    group.addoption("--corpus", help="compare the fuzzer's inputs in this folder instead")
    group.addoption("--examples", type=int, default=1, help="how many to show of each mismatch")
    group.addoption("--known", action="store_true", help="show the known differences too")


def pytest_configure(config):
    if config.getoption("guest"):
        config.pluginmanager.register(Omissions(config.getoption("guest")))


@pytest.fixture(scope="session", autouse=True)
def predictable_inheritance():
    cleanup.adopt_orphans()
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    # nohup and a shell's & leave these ignored. A handler, unlike that, does not outlive exec.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def workdir(request, monkeypatch):
    """The current folder during a test: empty, and owned by the ordinary user."""
    folder = users.make_public_folder("utrace-test-")
    work = folder / "work"
    work.mkdir()
    users.give_to_user(work)
    monkeypatch.chdir(work)
    processes.keep_output_in(folder)
    yield work
    cleanup.end_all_children()
    processes.forget_started()
    if request.config.getoption("keep"):
        print(f"kept {folder}")
    else:
        shutil.rmtree(folder, ignore_errors=True)


def pytest_collection_modifyitems(config, items):
    if config.getoption("soak"):
        items[:] = [item for item in items if "soak" in item.fixturenames]


@pytest.fixture
def soak(request):
    """Whether to run at full size. `make soak` runs the tests that ask for this."""
    return request.config.getoption("soak")


def _fail_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr[-1]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    _fail_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _fail_skip_in_ci((yield).get_result())
