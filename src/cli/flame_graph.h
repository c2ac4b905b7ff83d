#ifndef UTRACE_CLI_FLAME_GRAPH_H
#define UTRACE_CLI_FLAME_GRAPH_H

#include "report/profile/folded.h"

struct flame_graph_settings {
	const char *folded;
	const char *svg;
	enum stack_weight weight;
	bool weight_given;
};

#endif
