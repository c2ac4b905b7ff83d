#include "cli/values.h"

#include "abi/names.h"
#include "base/diagnostics.h"
#include "base/duration.h"
#include "base/memory.h"

#include <ctype.h>

#define MAX_STRING_LIMIT (UINT32_MAX / 4)

/* Counts a short option. True for a long one, whose value is then the caller's to apply. */
static bool note_form(struct twofold *option, const struct given *given)
{
	option->long_given |= given->is_long;
	option->repeats += !given->is_long;
	return given->is_long;
}

/* Starting and attaching */

void add_environment_change(struct settings *settings, const struct given *given)
{
	settings->environment_changes =
		array_grow(settings->environment_changes, settings->environment_change_count,
			   &settings->environment_change_capacity, sizeof(char *));
	settings->environment_changes[settings->environment_change_count++] = given->value;
}

void add_pids(struct settings *settings, const struct given *given)
{
	struct tracer_options *tracer = &settings->run.tracer;
	AUTO_FREE char *list = xstrdup(given->value);

	for (char *rest = list; rest && *rest;) {
		const char *word = strsep(&rest, ", \t\n");
		int64_t pid = parse_number(word, INT32_MAX);

		if (!*word && tracer->pid_count)
			continue;
		if (pid <= 0)
			die("Invalid process id: '%s'", word);
		tracer->pids = array_grow(tracer->pids, tracer->pid_count, &settings->pid_capacity,
					  sizeof(pid_t));
		tracer->pids[tracer->pid_count++] = (pid_t)pid;
	}
}

void set_user(struct settings *settings, const struct given *given)
{
	settings->user = given->value;
}

void set_argv0(struct settings *settings, const struct given *given)
{
	settings->argv0 = given->value;
}

/* Tracing */

void set_detach_on(struct settings *settings, const struct given *given)
{
	if (strcmp(given->value, "execve") != 0)
		die("Syscall '%s' for -b isn't supported", given->value);
	settings->run.tracer.detach_on_exec = true;
}

void set_daemon(struct settings *settings, const struct given *given)
{
	static const struct named_bits modes[] = {{"grandchild", DAEMON_GRANDCHILD},
						  {"pgroup", DAEMON_PROCESS_GROUP},
						  {"pgrp", DAEMON_PROCESS_GROUP},
						  {"session", DAEMON_SESSION},
						  {NULL, 0}};

	if (note_form(&settings->daemon, given))
		settings->run.daemon = choice_from(given, modes, DAEMON_GRANDCHILD);
}

void set_follow(struct settings *settings, const struct given *given)
{
	note_form(&settings->follow, given);
}

void set_interrupts(struct settings *settings, const struct given *given)
{
	static const struct named_bits modes[] = {
		{"anywhere", INTERRUPT_ANYWHERE},     {"always", INTERRUPT_ANYWHERE},
		{"waiting", INTERRUPT_WAITING},       {"never", INTERRUPT_NEVER},
		{"never_tstp", INTERRUPT_NEVER_TSTP}, {NULL, 0}};

	settings->run.tracer.interrupts =
		isdigit((unsigned char)*given->value)
			? (unsigned)number_from(given, 1, INTERRUPT_NEVER_TSTP)
			: choice_from(given, modes, 0);
}

void set_call_limit(struct settings *settings, const struct given *given)
{
	settings->run.tracer.call_limit = (uint64_t)number_from(given, 1, INT64_MAX);
}

void ask_for_filter(struct settings *settings, UNUSED const struct given *given)
{
	settings->filter = FILTER_ASKED_FOR;
}

void refuse_filter(struct settings *settings, UNUSED const struct given *given)
{
	settings->filter = FILTER_REFUSED;
}

/* Filtering */

void set_calls(struct settings *settings, const struct given *given)
{
	syscall_set_parse(&settings->selection.calls, given->value);
	settings->calls_given = true;
}

static int64_t descriptor_number(const char *word)
{
	return parse_number(word, INT32_MAX);
}

static void parse_descriptors(struct number_set *set, const struct given *given)
{
	number_set_parse(set, given->value, "descriptor", descriptor_number);
}

void set_descriptors(struct settings *settings, const struct given *given)
{
	parse_descriptors(&settings->selection.descriptors, given);
	settings->selection.descriptors_given = true;
}

void add_path(struct settings *settings, const struct given *given)
{
	settings->paths = array_grow(settings->paths, settings->path_count,
				     &settings->path_capacity, sizeof(char *));
	settings->paths[settings->path_count++] = given->value;
}

static int64_t signal_number(const char *word)
{
	return isdigit((unsigned char)*word) ? parse_number(word, UINT8_MAX) : signal_by_name(word);
}

void set_signals(struct settings *settings, const struct given *given)
{
	number_set_parse(&settings->selection.signals, given->value, "signal", signal_number);
}

void set_statuses(struct settings *settings, const struct given *given)
{
	static const struct named_bits statuses[] = {
		{"successful", STATUS_SUCCESSFUL}, {"failed", STATUS_FAILED},
		{"unfinished", STATUS_UNFINISHED}, {"unavailable", STATUS_UNAVAILABLE},
		{"detached", STATUS_DETACHED},     {NULL, 0}};

	settings->selection.statuses = named_bits_parse(statuses, given->value, "status");
}

void set_successful_only(struct settings *settings, UNUSED const struct given *given)
{
	settings->selection.statuses = STATUS_SUCCESSFUL;
	settings->status_shorthands++;
}

void set_failed_only(struct settings *settings, UNUSED const struct given *given)
{
	settings->selection.statuses = STATUS_FAILED;
	settings->status_shorthands++;
}

/* Output */

void set_result_column(struct settings *settings, const struct given *given)
{
	settings->format.result_column = (size_t)number_from(given, 0, INT32_MAX);
}

void set_output(struct settings *settings, const struct given *given)
{
	settings->output = given->value;
}

void set_quiet(struct settings *settings, const struct given *given)
{
	static const struct named_bits messages[] = {{"attach", QUIET_ATTACH},
						     {"exit", QUIET_EXIT},
						     {"exits", QUIET_EXIT},
						     {"path-resolution", QUIET_PATH_RESOLUTION},
						     {"personality", QUIET_PERSONALITY},
						     {"thread-execve", QUIET_SUPERSEDED},
						     {"superseded", QUIET_SUPERSEDED},
						     {NULL, 0}};

	if (note_form(&settings->quiet, given))
		settings->format.quiet = named_bits_parse(
			messages, given->value ? given->value : "attach,personality", "quiet");
}

void set_string_limit(struct settings *settings, const struct given *given)
{
	settings->format.decode.string_limit = (uint32_t)number_from(given, 0, MAX_STRING_LIMIT);
	settings->string_limit_given = true;
}

void set_no_abbrev(struct settings *settings, UNUSED const struct given *given)
{
	syscall_set_fill(&settings->format.abbreviated, false);
	settings->format.decode.abbreviate = false;
}

void set_abbreviated(struct settings *settings, const struct given *given)
{
	syscall_set_parse(&settings->format.abbreviated, given->value);
}

void set_verbose(struct settings *settings, const struct given *given)
{
	syscall_set_parse(&settings->format.opaque, given->value);
	syscall_set_invert(&settings->format.opaque);
}

void set_raw(struct settings *settings, const struct given *given)
{
	syscall_set_parse(&settings->format.raw, given->value);
}

void set_dumped_reads(struct settings *settings, const struct given *given)
{
	parse_descriptors(&settings->format.dumped_reads, given);
}

void set_dumped_writes(struct settings *settings, const struct given *given)
{
	parse_descriptors(&settings->format.dumped_writes, given);
}

void set_color(struct settings *settings, const struct given *given)
{
	static const struct named_bits choices[] = {{"auto", COLOR_AUTOMATIC},
						    {"always", COLOR_ALWAYS},
						    {"never", COLOR_NEVER},
						    {NULL, 0}};

	settings->color = choice_from(given, choices, COLOR_ALWAYS);
}

static const struct named_bits precisions[] = {
	{"s", 0}, {"ms", 3}, {"us", 6}, {"ns", 9}, {NULL, 0}};

/* Steps over PREFIX, if *WORD starts with it. */
static bool take_label(const char **word, const char *prefix)
{
	bool found = strncasecmp(*word, prefix, strlen(prefix)) == 0;

	*word += found ? strlen(prefix) : 0;
	return found;
}

void set_absolute_time(struct settings *settings, const struct given *given)
{
	const unsigned no_time = TIME_MONOTONIC + 1;
	const struct named_bits forms[] = {{"none", no_time},
					   {"time", TIME_OF_DAY},
					   {"unix", TIME_SINCE_EPOCH},
					   {"monotonic", TIME_MONOTONIC},
					   {NULL, 0}};
	struct trace_format *format = &settings->format;

	if (!note_form(&settings->timestamps, given))
		return;

	AUTO_FREE char *list = xstrdup(given->value ? given->value : "format:time");
	const char *word;
	format->absolute_time.shown = true;
	for (char *rest = list; (word = list_next_word(&rest));) {
		bool only_form = take_label(&word, "format:");
		bool only_precision = !only_form && take_label(&word, "precision:");
		int64_t form = only_precision ? -1 : named_bits_find(forms, word);
		int64_t digits = only_form ? -1 : named_bits_find(precisions, word);

		if (form >= 0) {
			format->absolute_time.shown = form != no_time;
			format->time_form = form == no_time ? TIME_OF_DAY : (enum time_form)form;
		} else if (digits >= 0) {
			format->absolute_time.digits = (unsigned)digits;
			settings->precision_given = true;
		} else {
			die_invalid(given);
		}
	}
	/* As perf and dmesg have it. */
	if (!settings->precision_given)
		format->absolute_time.digits = format->time_form == TIME_MONOTONIC ? 6 : 0;
}

void set_relative_time(struct settings *settings, const struct given *given)
{
	settings->format.relative_time =
		(struct time_format){true, choice_from(given, precisions, 6)};
}

void set_duration(struct settings *settings, const struct given *given)
{
	settings->format.duration = (struct time_format){true, choice_from(given, precisions, 6)};
}

void set_hex_strings(struct settings *settings, const struct given *given)
{
	static const struct named_bits styles[] = {{"none", STRINGS_OCTAL},
						   {"non-ascii-chars", STRINGS_HEX_ESCAPES},
						   {"non-ascii", STRINGS_HEX_IF_BINARY},
						   {"all", STRINGS_HEX},
						   {NULL, 0}};

	if (note_form(&settings->hex, given))
		settings->format.style.strings = choice_from(given, styles, STRINGS_HEX);
}

void set_constant_style(struct settings *settings, const struct given *given)
{
	static const struct named_bits styles[] = {{"abbrev", CONSTANTS_NAMED},
						   {"raw", CONSTANTS_RAW},
						   {"verbose", CONSTANTS_VERBOSE},
						   {NULL, 0}};

	settings->format.style.constants = choice_from(given, styles, 0);
}

void set_fd_details(struct settings *settings, const struct given *given)
{
	static const struct named_bits details[] = {{"path", FD_DETAIL_PATH},
						    {"socket", FD_DETAIL_SOCKET},
						    {"dev", FD_DETAIL_DEVICE},
						    {"eventfd", FD_DETAIL_EVENTFD},
						    {"pidfd", FD_DETAIL_PIDFD},
						    {"signalfd", FD_DETAIL_SIGNALFD},
						    {NULL, 0}};

	if (note_form(&settings->fd_details, given))
		settings->format.decode.fd_details = named_bits_parse(
			details, given->value ? given->value : "path", "decode-fds");
}

void set_pid_details(struct settings *settings, const struct given *given)
{
	static const struct named_bits details[] = {
		{"comm", PID_DETAIL_NAME}, {"pidns", PID_DETAIL_NAMESPACE}, {NULL, 0}};

	settings->format.decode.pid_details =
		named_bits_parse(details, given->value, "decode-pids");
}

void show_pid_names(struct settings *settings, UNUSED const struct given *given)
{
	settings->format.decode.pid_details = PID_DETAIL_NAME;
}

void translate_pids(struct settings *settings, UNUSED const struct given *given)
{
	settings->format.decode.pid_details = PID_DETAIL_NAMESPACE;
}

void set_namespaces(struct settings *settings, const struct given *given)
{
	if (given->value && strcmp(given->value, "new") != 0)
		die("invalid -e namespace= argument: '%s'", given->value);
	settings->format.decode.new_namespaces = true;
}

/* Stacks */

void set_stacks(struct settings *settings, const struct given *given)
{
	static const struct named_bits details[] = {{"symbol", STACK_SYMBOLS},
						    {"source", STACK_SOURCE},
						    {"inline", STACK_INLINE},
						    {NULL, 0}};
	struct trace_format *format = &settings->format;

	if (given->is_long)
		format->stack_detail = choice_from(given, details, STACK_SYMBOLS);
	else if (format->stacks && format->stack_detail == STACK_SYMBOLS)
		format->stack_detail = STACK_SOURCE;
	format->stacks = true;
}

void set_frame_limit(struct settings *settings, const struct given *given)
{
	settings->unwind.frame_limit = (uint32_t)number_from(given, 1, INT32_MAX);
	settings->frame_limit_given = true;
}

/* Summary */

static void set_summary_mode(struct settings *settings, enum summary_mode mode)
{
	if (settings->summary_mode && settings->summary_mode != mode)
		die_usage("-c/--summary-only and -C/--summary are mutually exclusive");
	settings->summary_mode = mode;
}

void set_summary_only(struct settings *settings, UNUSED const struct given *given)
{
	set_summary_mode(settings, SUMMARY_ONLY);
}

void set_summary_too(struct settings *settings, UNUSED const struct given *given)
{
	set_summary_mode(settings, SUMMARY_TOO);
}

void set_overhead(struct settings *settings, const struct given *given)
{
	if (!parse_duration(given->value, &settings->summary.overhead_ns)) {
		advise(DURATION_FORMS);
		die_invalid(given);
	}
}

void set_sort(struct settings *settings, const struct given *given)
{
	summary_parse_sort(&settings->summary, given->value);
	settings->sort_given = true;
}

void set_columns(struct settings *settings, const struct given *given)
{
	summary_parse_columns(&settings->summary, given->value);
	settings->columns_given = true;
}

/* The rest */

static struct tampering *tampering_of(struct settings *settings)
{
	if (!settings->tampering)
		settings->tampering = xcalloc(1, sizeof *settings->tampering);
	return settings->tampering;
}

void add_inject(struct settings *settings, const struct given *given)
{
	tampering_add_inject(tampering_of(settings), given->value);
}

void add_fault(struct settings *settings, const struct given *given)
{
	tampering_add_fault(tampering_of(settings), given->value);
}

void set_record(struct settings *settings, const struct given *given)
{
	settings->record = given->value;
}

void set_replay(struct settings *settings, const struct given *given)
{
	settings->replay = given->value;
}

void set_tip(struct settings *settings, const struct given *given)
{
	enum {
		FORM_NONE,
		FORM_COMPACT,
		FORM_FULL
	};
	static const struct named_bits forms[] = {
		{"none", FORM_NONE}, {"compact", FORM_COMPACT}, {"full", FORM_FULL}, {NULL, 0}};
	AUTO_FREE char *list = xstrdup(given->value ? given->value : "");
	const char *word;

	settings->tip.shown = true;
	for (char *rest = list; (word = list_next_word(&rest));) {
		bool only_form = take_label(&word, "format:");
		bool only_id = !only_form && take_label(&word, "id:");
		int64_t form = only_id ? -1 : named_bits_find(forms, word);
		int64_t id = parse_number(word, INT32_MAX);

		if (form >= 0) {
			settings->tip.shown = form != FORM_NONE;
			settings->tip.with_example = form == FORM_FULL;
		} else if (!only_form && (id >= 0 || strcasecmp(word, "random") == 0)) {
			settings->tip.is_chosen = id >= 0;
			settings->tip.id = (unsigned)id;
		} else {
			die_invalid(given);
		}
	}
}

void set_kvm(struct settings *settings, const struct given *given)
{
	bool is_whole = strcmp(given->value, "vcpu+") == 0;

	if (!is_whole && strcmp(given->value, "vcpu") != 0) {
		advise("vcpu or vcpu+");
		die("invalid -e kvm= argument: '%s'", given->value);
	}
	settings->format.decode.kvm = is_whole ? KVM_RUN_STATE : KVM_EXIT_REASON;
}

void set_contexts(struct settings *settings, const struct given *given)
{
	static const struct named_bits details[] = {
		{"full", CONTEXT_FULL}, {"mismatch", CONTEXT_MISMATCH}, {NULL, 0}};

	settings->format.decode.contexts =
		CONTEXT_TYPE |
		(given->value ? named_bits_parse(details, given->value, "secontext") : 0);
	if (given->value && strcmp(given->value, "none") == 0)
		settings->format.decode.contexts = 0;
}
