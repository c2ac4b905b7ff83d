"""What tests are written with. doc/internals/testing.md is the guide."""

from .cleanup import leftovers, wait_until_nothing_is_left
from .decoding import VARIANTS, check_decoding, check_replay
from .differential import Scenario, compare_with_strace
from .json_lines import SCHEMA_PATH, parse_json, parse_json_lines
from .paths import BUILD_DIR, IS_SANITIZED, SOURCE_DIR
from .probes import build_probe
from .processes import run, start
from .table import ABIS, ALL_ABIS, NATIVE, native_call, syscall_numbers
from .tasks import (
    children_of,
    is_alive,
    state_of,
    status_field,
    threads_of,
    tracer_of,
    wait_for_state,
    wait_until_blocked_in,
    wait_until_traced,
)
from .tracers import start_utrace, strace, strace_with_i386, strace_with_stacks, utrace, utrace_path
from .traces import call_name, marked_region, split_by_pid
from .users import as_ordinary_user, give_to_user, reachable
from .waiting import read_text, wait_for_exit, wait_for_text, wait_until
