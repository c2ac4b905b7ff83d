#include "base/diagnostics.h"
#include "base/memory.h"
#include "cli/destination.h"
#include "cli/feature.h"
#include "report/marker_list.h"

#include "cli/misfits.h"
#include "proc/entry.h"

static void add_pattern(struct settings *settings, const struct given *given)
{
	struct selection *selection = &settings->selection;
	struct marker_pattern pattern = marker_pattern_parse(given->value);

	settings->run.markers = array_grow(settings->run.markers, settings->run.marker_count,
					   &settings->markers.pattern_capacity, sizeof pattern);
	settings->run.markers[settings->run.marker_count++] = pattern;
	selection->markers = array_grow(selection->markers, selection->marker_count,
					&settings->markers.glob_capacity, sizeof pattern.glob);
	selection->markers[selection->marker_count++] = pattern.glob;
}

static void set_listed(struct settings *settings, const struct given *given)
{
	if (settings->markers.listed)
		die("--usdt-list takes one file or pid");
	settings->markers.listed = given->value;
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("SDT (USDT) markers"),
	{0, "usdt", "PATTERN", DOES(add_pattern), OUR_OWN, NULL,
	 "show hits of the markers that match PROVIDER:NAME, a glob;\n"
	 "NAME(TYPE,...) gives types: int, uint, hex, ptr, str, float"},
	{0, "usdt-list", "FILE", DOES(set_listed), OUR_OWN, NULL,
	 "list the markers of a program, a library or a pid"},
	{0},
};
/* clang-format on */

static _Noreturn void list_markers(const struct settings *settings)
{
	struct marker_list_options list = {settings->run.markers, settings->run.marker_count,
					   settings->json};
	struct destination destination;

	if (*settings->command)
		die_usage("PROG cannot be used with --usdt-list");
	misfits_refuse_all_but(settings, " json output output-append-mode usdt usdt-list ",
			       "--usdt-list");
	destination_open(&destination, settings);

	bool succeeded = marker_list_print(settings->markers.listed, &list, &destination.output);
	destination_close(&destination);
	exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void resolve(struct settings *settings)
{
	if (settings->markers.listed)
		list_markers(settings);
	if (settings->run.marker_count && !settings->replay && !proc_is_usable())
		die("--usdt needs a /proc that shows this pid namespace, and none is mounted");
}

static void fit_recording(struct settings *settings, const struct recording_settings *run)
{
	bool has_types = false;

	for (size_t i = 0; i < settings->run.marker_count; i++)
		has_types |= settings->run.markers[i].type_count > 0;
	if (settings->run.marker_count && !run->markers.count)
		say("%s: there are no markers: it was recorded without --usdt", settings->replay);
	else if (has_types)
		say("%s: markers are shown with the types that they were recorded with",
		    settings->replay);
}

const struct feature markers_feature = {
	.options = options, .resolve = resolve, .fit_recording = fit_recording};
