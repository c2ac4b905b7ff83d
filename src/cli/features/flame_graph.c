#include "base/diagnostics.h"
#include "cli/destination.h"
#include "cli/feature.h"
#include "report/profile/profile.h"

static void set_flame_graph(struct settings *settings, const struct given *given)
{
	settings->flame_graph.svg = given->value;
}

static void set_folded(struct settings *settings, const struct given *given)
{
	settings->flame_graph.folded = given->value;
}

static void set_weight(struct settings *settings, const struct given *given)
{
	static const struct named_bits weights[] = {
		{"time", WEIGHT_TIME}, {"calls", WEIGHT_CALLS}, {NULL, 0}};

	settings->flame_graph.weight = choice_from(given, weights, WEIGHT_TIME);
	settings->flame_graph.weight_given = true;
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Flame graphs"),
	{0, "flamegraph", "FILE.svg", DOES(set_flame_graph), OUR_OWN, NULL,
	 "draw where calls come from; print the trace only if\n-o, -k, -C or --json says so"},
	{0, "folded", "FILE", DOES(set_folded), OUR_OWN, NULL,
	 "the same as text, for flamegraph.pl or speedscope"},
	{0, "weight", "WHAT", DOES(set_weight), OUR_OWN, NULL,
	 "weigh stacks by wall time (time) or by count (calls)"},
	{0},
};
/* clang-format on */

static bool is_wanted(const struct flame_graph_settings *own)
{
	return own->folded || own->svg;
}

static void resolve(struct settings *settings)
{
	if (is_wanted(&settings->flame_graph)) {
		settings->reports_need_stacks = true;
		settings->trace_is_replaced |= !settings->format.stacks;
	} else if (settings->flame_graph.weight_given) {
		say("--weight has no effect without --flamegraph or --folded");
	}
}

static void add_reports(struct settings *settings, struct dispatcher *sinks,
			UNUSED struct output *output)
{
	const struct flame_graph_settings *own = &settings->flame_graph;

	if (!is_wanted(own))
		return;

	struct profile_files files = {open_report("--folded", own->folded),
				      open_report("--flamegraph", own->svg)};
	dispatcher_add(sinks, profile_new(&settings->format, own->weight, &files));
}

const struct feature flame_graph_feature = {
	.options = options, .resolve = resolve, .add_reports = add_reports};
