/* Everything that the command line says. */
#pragma once

#include "cli/tips.h"
#include "report/format.h"
#include "report/hang/hang.h"
#include "report/profile/folded.h"
#include "report/summary/summary.h"
#include "report/trace/grep.h"
#include "run/run.h"

enum summary_mode {
	SUMMARY_NONE,
	SUMMARY_ONLY,
	SUMMARY_TOO,
};

enum filter_choice {
	FILTER_AUTOMATIC,
	FILTER_ASKED_FOR,
	FILTER_REFUSED,
};

enum color_choice {
	COLOR_AUTOMATIC,
	COLOR_ALWAYS,
	COLOR_NEVER,
};

/* A setting with a short option that repeats, such as -ttt, and a long one that takes a value. */
struct twofold {
	unsigned repeats;
	bool long_given;
};

/* An option that was given, for the features that have no use for some. */
struct noted_option {
	const struct option_entry *entry;
	char spelling[48];
};

struct flame_graph_settings {
	const char *folded;
	const char *svg;
	enum stack_weight weight;
	bool weight_given;
};

struct hang_settings {
	bool wanted;
	bool lacks_wakeups; /* In the recording. */
	struct hang_findings findings;
};

struct marker_settings {
	const char *listed; /* The file or pid of --usdt-list. */
	size_t pattern_capacity, glob_capacity;
};

struct question_settings {
	const char **globs; /* As given to --path-glob. */
	size_t glob_count, glob_capacity;
	size_t slowest; /* How many calls to list; 0 for no list. */
	bool grouping_given;
};

struct answer_settings {
	bool overview, leaks;
	bool operations_given;
	struct grep_options search;
	bool context_given;
	size_t only_capacity;
};

struct settings {
	struct selection selection;
	struct tampering *tampering;
	struct run_options run;
	struct trace_format format;
	struct summary_options summary;
	struct unwind_options unwind;

	char **command; /* Empty if there is none. */
	const char *argv0;
	const char *user;
	const char **environment_changes;
	size_t environment_change_count, environment_change_capacity;
	size_t pid_capacity;

	const char **paths; /* As given to -P. */
	size_t path_count, path_capacity;
	enum color_choice color;
	struct tip_choice tip;

	const char *output;
	const char *record;
	const char *replay;
	bool json;
	bool output_separately;
	bool always_show_pid;
	enum summary_mode summary_mode;
	enum filter_choice filter;

	/* Each feature's own. */
	struct flame_graph_settings flame_graph;
	struct marker_settings markers;
	const char *timeline;
	const char *diff;
	struct question_settings questions;
	struct answer_settings answers;
	struct hang_settings hang;

	/* What features ask of the run. */
	bool reports_need_stacks;
	bool is_snapshot;       /* It shows one moment, as --hang does. */
	bool trace_is_replaced; /* By a file of theirs: it is printed only with -o or --json. */

	/* What settings_resolve turns into the above, or checks for conflicts. */
	struct noted_option *noted;
	size_t noted_count, noted_capacity;
	struct twofold follow, daemon, quiet, timestamps, hex, fd_details;
	bool deprecated_follow;
	unsigned status_shorthands;
	bool calls_given;
	bool string_limit_given;
	bool columns_given;
	bool sort_given;
	bool frame_limit_given;
	bool precision_given;
};

static inline bool settings_need_stacks(const struct settings *settings)
{
	return settings->format.stacks || settings->reports_need_stacks;
}

/* False if a summary or a file takes the place of the trace. */
bool settings_want_trace(const struct settings *settings);

/* True without a program whose stdout it is, unless -o or another output says otherwise. */
bool settings_print_to_stdout(const struct settings *settings);

void settings_init(struct settings *settings);
/* After the last option: ends the program on a conflict, and warns of options with no effect. */
void settings_resolve(struct settings *settings);
/* What depends on the kind of run, which for a replay is known only from the file. */
void settings_fit_run(struct settings *settings, bool follows_forks, bool has_command,
		      size_t process_count);
