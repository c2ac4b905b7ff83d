"""The ioctls of devices, by injection: every named request, and the chains that C walks."""

import pytest

from described.comparison import engine_mismatches, fail_on, mismatches, replay_mismatches
from described.messages import DEVICE_REQUESTS, bare_request, filled_request, samples_near
from described.samples import RESULTS
from described.tables import named_requests
from harness import NATIVE

FAILURE, SUCCESS = RESULTS[:2]


def near_requests():
    return [sample for request in DEVICE_REQUESTS for sample in samples_near(*request)]


@pytest.mark.parametrize(("byte", "result"), [(0x81, SUCCESS), (0xFF, FAILURE), (0, SUCCESS)])
def test_every_named_request_with_a_filled_buffer(byte, result, pytestconfig):
    requests = sorted({*named_requests(NATIVE).values()})
    samples = [filled_request(request, byte, result) for request in requests]
    fail_on(mismatches(samples, NATIVE, ["-N", "-v"]), len(samples), pytestconfig)


@pytest.mark.parametrize("argument", [0, 2**64 - 2])
def test_every_named_request_without_a_buffer(argument, pytestconfig):
    unknown = [way << 30 | 8 << 16 | kind << 8 | 0xFB for way in range(4) for kind in range(256)]
    requests = sorted({*named_requests(NATIVE).values(), *unknown})
    samples = [bare_request(request, argument, SUCCESS) for request in requests]
    variants = ["", "-e verbose=none"]
    fail_on(mismatches(samples, NATIVE, variants), len(samples), pytestconfig)


def test_requests_that_are_nearly_sound(pytestconfig):
    samples = near_requests()
    fail_on(replay_mismatches(samples, NATIVE), len(samples), pytestconfig)
    variants = ["", "-v -s 5", "-v -X verbose", "-X raw -N"]
    fail_on(mismatches(samples, NATIVE, variants), len(samples), pytestconfig)


@pytest.mark.parametrize("variant", ["", "-v"])
def test_sound_requests_are_captured_whole(variant, pytestconfig):
    samples = [next(s for s in samples_near(*each) if s.result > 0) for each in DEVICE_REQUESTS]
    found = engine_mismatches(samples, NATIVE, "--no-stop", variant)
    fail_on(found, len(samples), pytestconfig)
