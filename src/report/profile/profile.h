/* The sink behind --folded and --flamegraph, which writes its files when the run ends. */
#pragma once

#include "report/format.h"
#include "report/profile/folded.h"

/* An output without a name is not wanted. The sink closes the others. */
struct profile_files {
	struct output folded;
	struct output flame_graph;
};

struct sink *profile_new(const struct trace_format *format, enum stack_weight weight,
			 const struct profile_files *files);
