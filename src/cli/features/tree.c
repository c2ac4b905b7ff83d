#include "base/diagnostics.h"
#include "cli/feature.h"
#include "proc/entry.h"

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Choosing processes"),
	{0, "tree", NULL, SETS(run.tracer.takes_descendants), OUR_OWN, NULL,
	 "-f, and with -p also the descendants that exist already"},
	{0, "end-with-command", NULL, SETS(run.tracer.ends_with_command), OUR_OWN, NULL,
	 "detach when PROG ends, and leave its daemons running"},
	{0},
};
/* clang-format on */

static void resolve(struct settings *settings)
{
	struct tracer_options *tracer = &settings->run.tracer;

	if (tracer->ends_with_command && !*settings->command)
		die_usage("--end-with-command needs PROG");
	if (tracer->ends_with_command && tracer->kill_on_exit)
		die_usage("--end-with-command cannot be used with --kill-on-exit");
	if (!tracer->takes_descendants)
		return;
	if (settings->replay)
		die_usage("--tree cannot be used with --replay");
	if (tracer->pid_count && !proc_is_usable())
		die("--tree needs a /proc that shows this pid namespace, and none is mounted");
	tracer->follow_forks = true;
}

const struct feature tree_feature = {.options = options, .resolve = resolve};
