/* Several sinks as one. */
#ifndef UTRACE_EVENT_SINK_GROUP_H
#define UTRACE_EVENT_SINK_GROUP_H

#include "event/event.h"

#define SINK_GROUP_LIMIT 24

struct sink_group {
	struct sink sink;
	struct sink *members[SINK_GROUP_LIMIT];
	size_t count;
};

void sink_group_init(struct sink_group *group);
/* Members get each event, and are finished, in the order in which they were added. */
void sink_group_add(struct sink_group *group, struct sink *member);

#endif
