/* What the user chose about the trace's looks, for text and JSON alike. */
#pragma once

#include "decode/decode.h"
#include "emit/style.h"
#include "event/sink.h"
#include "event/stack.h"
#include "filter/selection.h"
#include "report/output.h"

/* Messages that -q and -e quiet= leave out. */
enum quiet {
	QUIET_ATTACH = 1 << 0,
	QUIET_EXIT = 1 << 1,
	QUIET_PATH_RESOLUTION = 1 << 2,
	QUIET_PERSONALITY = 1 << 3,
	QUIET_SUPERSEDED = 1 << 4,
};

enum pid_prefix {
	PID_PREFIX_NEVER,
	PID_PREFIX_IF_SEVERAL, /* "[pid  123] " while there are several threads. */
	PID_PREFIX_ALWAYS,     /* "123   " */
};

enum time_form {
	TIME_OF_DAY,
	TIME_SINCE_EPOCH,
	TIME_MONOTONIC,
};

struct time_format {
	bool shown;
	unsigned digits; /* After the decimal point. */
};

struct trace_format {
	const struct selection *selection;
	struct decode_options decode;
	/* Calls for which the options' abbreviate, opaque and raw are set. */
	struct syscall_set abbreviated, opaque, raw;
	struct number_set dumped_reads, dumped_writes;
	struct emit_style style; /* Without a palette: reports that quote calls have no colour. */
	const struct palette *palette; /* Of the trace. */
	unsigned quiet;
	bool stacks;
	enum stack_detail stack_detail;
	bool locks;     /* Calls show their lock_wait. */
	bool schedules; /* Calls show their call_schedule. */
	bool watched;   /* The run is live, and the trace goes to a terminal. */

	enum pid_prefix pid_prefix;
	struct time_format absolute_time;
	enum time_form time_form;
	struct time_format relative_time;
	struct time_format duration;
	bool call_numbers;
	bool instruction_pointers;
	size_t result_column;

	/* With -ff: each thread has a file, named this and its tid. */
	const char *separate_files;
	bool append;
};

struct decode_options format_options_for(const struct trace_format *format,
					 const struct call *call);

/* Whether EVENT is a thread's exit or death by a signal, and is not to be left out. */
static inline bool format_shows_death(const struct trace_format *format, const struct event *event)
{
	return event->is_selected &&
	       (event->kind == EVENT_KILLED ||
		(event->kind == EVENT_EXITED && !(format->quiet & QUIET_EXIT)));
}

/* NULL unless it is to be shown, and is known. */
static inline const struct stack *format_stack_of(const struct trace_format *format,
						  const struct event *event)
{
	return format->stacks ? event->source->stack(event->source) : NULL;
}

/* What a sink that shows the trace's lines needs. */
static inline unsigned format_needs(const struct trace_format *format)
{
	return format->decode.pid_details & PID_DETAIL_NAME ? NEEDS_EXACT_NAME : 0;
}

/* Where the lines of TID go: COMMON, or a file of its own. */
static inline struct output *format_open_output(const struct trace_format *format,
						struct output *common, pid_t tid)
{
	return format->separate_files
		       ? output_open_for_thread(common, format->separate_files, tid, format->append)
		       : common;
}

/* The innermost frame of a page fault or a sample. False if it is not known. */
bool format_running_code(const struct trace_format *format, const struct event *event,
			 struct frame *code);

/* Adds the name, or "syscall_0x1234" for an unknown call. */
void format_call_name(struct buffer *text, const struct syscall *syscall, uint64_t number);
/* The same, and an operation's user_data. */
void format_call_title(struct buffer *text, const struct call *call);
/* Adds the name, or the number of an unknown signal. */
void format_signal_name(struct buffer *text, int signal);

bool format_shows_environment(const struct trace_format *format, enum abi abi);
