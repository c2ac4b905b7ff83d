"""-e kvm= on a real virtual machine."""

import re

import pytest

from harness import build_probe, compare_with_strace, parse_json_lines, run, utrace

NO_KVM = 77
# Debian's build of strace 7.2 has this field, and conda-forge's has not.
SCENARIO = {"root": True, "masks": [r"request_interrupt_window=\d+((?:, immediate_exit=\d+)?)"]}


@pytest.fixture
def machine():
    probe = build_probe("virtual_machine", static=True)
    if run(probe, root=True).status == NO_KVM:
        pytest.skip("there is no /dev/kvm")
    return probe


@pytest.mark.parametrize("options", ["-ekvm=vcpu -y", "--kvm=vcpu+", "--kvm=vcpu+ -Xverbose -N"])
def test_exits_of_a_virtual_machine(machine, options):
    trace = compare_with_strace(["-e", "ioctl", *options.split()], [machine], **SCENARIO)
    shown = re.findall(r"= 0 \((\w+)\)", "\n".join(trace.streams["trace"]))
    assert shown == ["KVM_EXIT_IO", "KVM_EXIT_MMIO", "KVM_EXIT_HLT"]


@pytest.mark.parametrize("outcome", ["retval=0", "error=EINTR"])
def test_every_exit_of_a_virtual_machine(machine, outcome):
    options = ["-eioctl", "-s5", "--kvm=vcpu+", f"--inject=ioctl:{outcome}:when=8+"]
    trace = compare_with_strace(options, [machine, "made-up"], **SCENARIO)
    assert any("KVM_EXIT_SHUTDOWN" in line for line in trace.streams["trace"])


def test_a_virtual_machine_in_json(machine):
    trace = utrace("--json", "--kvm=vcpu+", "-e", "ioctl", machine, root=True).check().stderr
    note = next(call["ret_note"] for call in parse_json_lines(trace) if "ret_note" in call)
    assert (note["exit_reason"], note["after"]["details"]["io"]["data"]) == ("KVM_EXIT_IO", [0x78])
