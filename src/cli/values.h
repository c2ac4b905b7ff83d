/* What each option does to the settings. They end the program on a bad value. */
#pragma once

#include "cli/option.h"

typedef void option_function(struct settings *settings, const struct given *given);

option_function add_environment_change, add_pids, set_user, set_argv0;
option_function set_detach_on, set_daemon, set_follow, set_interrupts, set_call_limit;
option_function ask_for_filter, refuse_filter;
option_function set_calls, set_signals, set_statuses, set_successful_only, set_failed_only;
option_function set_result_column, set_output, set_quiet, set_string_limit, set_no_abbrev;
option_function set_absolute_time, set_relative_time, set_duration;
option_function set_hex_strings, set_constant_style, set_fd_details;
option_function set_descriptors, add_path, set_abbreviated, set_verbose, set_raw;
option_function set_dumped_reads, set_dumped_writes, set_color, set_tip;
option_function set_pid_details, show_pid_names, translate_pids, set_namespaces;
option_function set_stacks, set_frame_limit;
option_function set_summary_only, set_summary_too, set_overhead, set_sort, set_columns;
option_function add_inject, add_fault, set_record, set_replay, set_kvm, set_contexts;
