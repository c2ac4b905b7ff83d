#include "abi/names.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/duration.h"
#include "base/memory.h"
#include "cli/feature.h"
#include "report/trace/sinks.h"

#include <errno.h>
#include <unistd.h>

#define DEFAULT_SLOWEST 10
#define MAX_SLOWEST 1000000

static _Noreturn void die_invalid_period(const struct given *given)
{
	advise(DURATION_FORMS);
	die_invalid(given);
}

static void set_min_duration(struct settings *settings, const struct given *given)
{
	uint64_t *ns = &settings->selection.min_wall_ns;

	if (parse_period(given->value, 0, ns))
		return;
	if (!parse_period(given->value, NS_PER_US, ns))
		die_invalid_period(given);
	/* Any unit could be meant, and a wrong guess would hide calls. */
	if (*ns)
		die_usage("%s needs a unit, as in '%sms'", given->option, given->value);
}

static uint64_t period_from(const struct given *given)
{
	uint64_t ns;

	if (!parse_period(given->value, NS_PER_SECOND, &ns) || !ns)
		die_invalid_period(given);
	return ns;
}

static void set_run_duration(struct settings *settings, const struct given *given)
{
	settings->selection.duration_ns = period_from(given);
}

static void set_interval(struct settings *settings, const struct given *given)
{
	settings->summary.interval_ns = period_from(given);
}

static int64_t error_number(const char *word)
{
	static const struct named_bits aliases[] = {{"EWOULDBLOCK", EAGAIN},
						    {"ENOTSUP", EOPNOTSUPP},
						    {"EDEADLOCK", EDEADLK},
						    {NULL, 0}};
	int64_t number = parse_number(word, ERRNO_MAX);

	if (number <= 0)
		number = errno_by_name(word);
	if (number <= 0)
		number = named_bits_find(aliases, word);
	if (number <= 0)
		advise("a name such as ENOENT, or a number");
	return number;
}

static void set_errors(struct settings *settings, const struct given *given)
{
	number_set_parse(&settings->selection.errors, given->value, "errno", error_number);
	settings->selection.errors_given = true;
}

static void add_glob(struct settings *settings, const struct given *given)
{
	struct question_settings *own = &settings->questions;

	if (!*given->value)
		die_invalid(given);
	own->globs = array_grow(own->globs, own->glob_count, &own->glob_capacity, sizeof(char *));
	own->globs[own->glob_count++] = given->value;
}

static void set_slowest(struct settings *settings, const struct given *given)
{
	settings->questions.slowest =
		given->value ? (size_t)number_from(given, 1, MAX_SLOWEST) : DEFAULT_SLOWEST;
}

static void set_grouping(struct settings *settings, const struct given *given)
{
	static const struct named_bits groupings[] = {{"syscall", BY_SYSCALL},
						      {"thread", BY_THREAD},
						      {"process", BY_PROCESS},
						      {"file", BY_FILE},
						      {"errno", BY_ERRNO},
						      {"peer", BY_PEER},
						      {NULL, 0}};

	settings->summary.by = choice_from(given, groupings, BY_SYSCALL);
	settings->questions.grouping_given = true;
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Questions"),
	{0, "min-duration", "DUR", DOES(set_min_duration), OUR_OWN, NULL,
	 "only calls that take at least DUR, such as 5ms"},
	{0, "errno", "SET", DOES(set_errors), OUR_OWN, NULL,
	 "only calls that fail with these errors, or !with others"},
	{0, "path-glob", "PATTERN", DOES(add_glob), OUR_OWN, NULL,
	 "like -P, for a whole directory or a pattern"},
	{0, "duration", "DUR", DOES(set_run_duration), OUR_OWN, NULL,
	 "detach after DUR, such as 10s; the program goes on"},
	{0, "slowest", "N", DOES(set_slowest), OUR_OWN | VALUE_OPTIONAL, NULL,
	 "end with the N slowest calls (10); -c omits the trace"},
	{0, "summary-by", "WHAT", DOES(set_grouping), OUR_OWN, NULL,
	 "-c by thread, process, file, errno, or peer (with latencies)"},
	{0, "summary-interval", "DUR", DOES(set_interval), OUR_OWN, NULL,
	 "-c with a table for each DUR as well"},
	{0},
};
/* clang-format on */

static void select_globs_here(struct settings *settings)
{
	AUTO_FREE char *directory = getcwd(NULL, 0);
	struct path_context here = {directory ? directory : "", path_resolve_here};

	for (size_t i = 0; i < settings->questions.glob_count; i++)
		path_globs_add(&settings->selection.globs, settings->questions.globs[i], &here);
}

static void resolve(struct settings *settings)
{
	const struct selection *selection = &settings->selection;

	if (settings->questions.glob_count && !settings->replay)
		select_globs_here(settings);
	if (!settings->summary_mode &&
	    (settings->questions.grouping_given || settings->summary.interval_ns))
		settings->summary_mode = SUMMARY_ONLY;
	/* Whether an open leads to a file that matches is known only at its exit. */
	if (settings->questions.glob_count && !settings->tampering &&
	    !settings->run.tracer.call_limit && !settings->diff)
		settings->selection.link_targets = xcalloc(1, sizeof(struct name_table));
	settings->summary.fd_details = settings->format.decode.fd_details;
	summary_options_resolve(&settings->summary, settings->columns_given);
	if (selection->errors_given && !(selection->statuses & STATUS_FAILED))
		die_usage("--errno selects failed calls, which -z or -e status leaves out");
}

static void add_reports(struct settings *settings, struct dispatcher *sinks, struct output *output)
{
	if (settings->questions.slowest)
		dispatcher_add(sinks, slowest_new(&settings->format, settings->questions.slowest,
						  settings->json, output));
}

const struct feature questions_feature = {
	.options = options, .resolve = resolve, .add_reports = add_reports};
