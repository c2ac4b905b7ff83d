#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "cli/feature.h"

static void add_only(struct settings *settings, const struct given *given)
{
	struct selection *selection = &settings->selection;
	size_t before = selection->only_count;

	/* A thread's name may have spaces in it. */
	for (char *rest = xstrdup(given->value), *word; (word = strsep(&rest, ","));) {
		word += strspn(word, " ");
		while (*word && strchr(word, '\0')[-1] == ' ')
			strchr(word, '\0')[-1] = '\0';
		selection->only = array_grow(selection->only, selection->only_count,
					     &settings->answers.only_capacity, sizeof(char *));
		if (*word)
			selection->only[selection->only_count++] =
				*word == '/' || *word == '.' ? base_name(word) : word;
	}
	if (selection->only_count == before)
		die_invalid(given);
}

static struct moment moment_from(const struct given *given)
{
	struct moment moment;

	if (!moment_parse(given->value + strspn(given->value, " "), &moment)) {
		advise(MOMENT_FORMS);
		die_invalid(given);
	}
	return moment;
}

static void set_since(struct settings *settings, const struct given *given)
{
	settings->selection.since = moment_from(given);
}

static void set_until(struct settings *settings, const struct given *given)
{
	settings->selection.until = moment_from(given);
}

static void add_pattern(struct settings *settings, const struct given *given)
{
	struct grep_options *search = &settings->answers.search;
	char reason[256];

	for (const char *at = given->value; (at = strchr(at, '\\')) && at[1]; at += 2) {
		if (at[1] == 'd')
			die_usage("%s takes a POSIX extended regular expression, which has [0-9] "
				  "for \\d",
				  given->option);
	}
	search->patterns =
		array_grow(search->patterns, search->count, &search->capacity, sizeof(regex_t));

	int error = regcomp(&search->patterns[search->count], given->value,
			    REG_EXTENDED | REG_NOSUB | REG_NEWLINE);
	if (error) {
		regerror(error, &search->patterns[search->count], reason, sizeof reason);
		die_usage("invalid %s argument '%s': %s", given->option, given->value, reason);
	}
	search->count++;
	search->has_anchor |= strchr(given->value, '^') != NULL;
	settings->selection.is_searched = true;
}

static void set_context(struct settings *settings, const struct given *given)
{
	struct grep_options *search = &settings->answers.search;
	AUTO_FREE char *before = xstrdup(given->value);
	char *after = before;

	strsep(&after, ",");
	search->before =
		(size_t)number_from(&(struct given){given->option, before, true}, 0, CONTEXT_LIMIT);
	search->after = after ? (size_t)number_from(&(struct given){given->option, after, true}, 0,
						    CONTEXT_LIMIT)
			      : search->before;
	settings->answers.context_given = true;
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Narrowing"),
	{0, "only", "PID|NAME", DOES(add_only), OUR_OWN, NULL,
	 "only these threads or processes; implies -f"},
	{0, "since", "WHEN", DOES(set_since), OUR_OWN, NULL,
	 "leave out what ends before WHEN, such as 10s or 14:03:22"},
	{0, "until", "WHEN", DOES(set_until), OUR_OWN, NULL,
	 "detach, or end a replay, at WHEN"},
	{0, "grep", "REGEX", DOES(add_pattern), OUR_OWN, NULL,
	 "only the calls and signals whose text matches"},
	{0, "context", "N[,AFTER]", DOES(set_context), OUR_OWN, NULL,
	 "and N of them before and after each"},
	{0},
};
/* clang-format on */

static void resolve_times(struct settings *settings)
{
	struct selection *selection = &settings->selection;
	uint64_t now_ns = clock_ns(CLOCK_REALTIME);

	if (selection->until.kind && selection->duration_ns)
		die_usage("--until cannot be used with --duration");
	if (selection->until.kind &&
	    (selection->until.kind == selection->since.kind &&
	     selection->until.kind != MOMENT_OF_DAY) &&
	    selection->until.ns <= selection->since.ns)
		die_usage("--until must be after --since");
	if (settings->replay || !(selection->until.kind || selection->duration_ns))
		return;
	selection->duration_ns = selection_end_offset(selection, now_ns);
	if (selection->duration_ns <= moment_offset(selection->since, now_ns))
		die_usage("--until must be in the future, and after --since");
}

static void resolve(struct settings *settings)
{
	const struct answer_settings *own = &settings->answers;

	resolve_times(settings);
	settings->run.tracer.follow_forks |= settings->selection.only_count && !settings->replay;
	if (own->context_given && !own->search.count)
		die_usage("--context must be given with --grep");
	if (own->context_given && !settings_want_trace(settings))
		die_usage("--context cannot be used when no trace is printed");
	if (own->search.count && (settings->output_separately || settings->diff ||
				  settings->summary.interval_ns || settings->timeline))
		die_usage(
			"--grep cannot be used with -ff, --diff, --summary-interval or --timeline");
	if ((own->search.count || settings->selection.only_count ||
	     settings->selection.since.kind) &&
	    settings->run.tracer.call_limit)
		die_usage("--syscall-limit cannot be used with --grep, --only or --since");
	if ((own->search.count || settings->selection.only_count ||
	     settings->selection.since.kind) &&
	    settings->tampering)
		die_usage("--grep, --only and --since would hide calls that -e inject= changes");
}

const struct feature narrowing_feature = {.options = options, .resolve = resolve};
