#include "event/source.h"

static size_t read_nothing(UNUSED struct source *source, UNUSED remote_ptr address,
			   UNUSED void *into, UNUSED size_t length)
{
	return 0;
}

bool source_knows_no_fact(UNUSED struct source *source, UNUSED enum fact_kind kind,
			  UNUSED uint64_t key, UNUSED struct bytes *value)
{
	return false;
}

static const struct stack *no_stack(UNUSED struct source *source)
{
	return NULL;
}

struct source empty_source = {
	.read = read_nothing, .fact = source_knows_no_fact, .stack = no_stack};
