#include "cli/feature.h"

extern const struct feature tree_feature;
extern const struct feature overview_feature;
extern const struct feature questions_feature;
extern const struct feature narrowing_feature;
extern const struct feature flame_graph_feature;
extern const struct feature markers_feature;
extern const struct feature sampling_feature;
extern const struct feature timeline_feature;
extern const struct feature locks_feature;
extern const struct feature sched_feature;
extern const struct feature hang_feature;
extern const struct feature engines_feature;
extern const struct feature diff_feature;

static const struct feature tracing = {.options = tracing_options};
static const struct feature control = {.options = control_options};

/* clang-format off */
const struct feature *const features[] = {
	&tracing,
	&tree_feature,
	&overview_feature,
	&questions_feature,
	&narrowing_feature,
	&sched_feature,
	&markers_feature,
	&sampling_feature,
	&flame_graph_feature,
	&timeline_feature,
	&locks_feature,
	&hang_feature,
	&engines_feature, /* After those that it refuses. */
	&diff_feature, /* After the reports that it excludes. */
	&control,
	NULL,
};
/* clang-format on */

const struct option_entry *option_next(struct option_walk *walk)
{
	while (!walk->next || option_is_end(walk->next)) {
		if (!features[walk->tables_begun])
			return NULL;
		walk->next = features[walk->tables_begun++]->options;
	}
	return walk->next++;
}
