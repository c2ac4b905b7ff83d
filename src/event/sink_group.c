#include "event/sink_group.h"

#include <assert.h>

static struct sink_group *group_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct sink_group, sink);
}

static void accept_in_all(struct sink *sink, const struct event *event)
{
	struct sink_group *group = group_of(sink);

	for (size_t i = 0; i < group->count; i++)
		group->members[i]->accept(group->members[i], event);
}

static void flush_all(struct sink *sink)
{
	struct sink_group *group = group_of(sink);

	for (size_t i = 0; i < group->count; i++) {
		if (group->members[i]->flush)
			group->members[i]->flush(group->members[i]);
	}
}

static bool finish_all(struct sink *sink)
{
	struct sink_group *group = group_of(sink);
	bool succeeded = true;

	for (size_t i = 0; i < group->count; i++)
		succeeded &= group->members[i]->finish(group->members[i]);
	group->count = 0;
	return succeeded;
}

static uint64_t wake_all(struct sink *sink, uint64_t now_ns)
{
	struct sink_group *group = group_of(sink);
	uint64_t next_ns = 0;

	for (size_t i = 0; i < group->count; i++) {
		struct sink *member = group->members[i];

		if (member->wake)
			next_ns = earlier_moment(next_ns, member->wake(member, now_ns));
	}
	return next_ns;
}

void sink_group_init(struct sink_group *group)
{
	*group = (struct sink_group){.sink = {accept_in_all, flush_all, finish_all, wake_all}};
}

void sink_group_add(struct sink_group *group, struct sink *member)
{
	assert(group->count < SINK_GROUP_LIMIT);
	group->members[group->count++] = member;
}
