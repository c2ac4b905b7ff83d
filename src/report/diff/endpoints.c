#include "report/diff/endpoints.h"

#include "base/memory.h"
#include "emit/emitter.h"
#include "emit/null.h"

#include <stdio.h>

/* With room for a sun_path. */
#define HOST_SIZE 128

struct endpoint_emitter {
	struct emitter emitter;
	struct emitter_operations operations;
	struct endpoint_listener *listener;
	const char *key;
	int port;
};

static struct endpoint_emitter *endpoints_of(struct emitter *out)
{
	return CONTAINER_OF(out, struct endpoint_emitter, emitter);
}

static bool is_at(struct emitter *out, const char *key)
{
	return strcmp(endpoints_of(out)->key, key) == 0;
}

static void take_key(struct emitter *out, const char *name, UNUSED bool labeled)
{
	endpoints_of(out)->key = name ? name : "";
}

static void take_number(struct emitter *out, uint64_t value, UNUSED enum number_style style,
			UNUSED unsigned digits)
{
	if (is_at(out, "sin_port") || is_at(out, "sin6_port"))
		endpoints_of(out)->port = (uint16_t)value;
}

static void take_string(struct emitter *out, struct bytes text, unsigned flags)
{
	struct endpoint_emitter *endpoints = endpoints_of(out);
	int length = (int)min_u64(text.length, HOST_SIZE);
	bool is_path = is_at(out, "sun_path");
	char host[HOST_SIZE];

	if (is_at(out, "sin6_addr"))
		snprintf(host, sizeof host, "[%.*s]", length, text.data);
	else if (is_path || is_at(out, "sin_addr"))
		snprintf(host, sizeof host, "%s%.*s", flags & STRING_ABSTRACT ? "@" : "", length,
			 text.data);
	else
		return;
	endpoints->listener->hear(endpoints->listener, host, is_path ? -1 : endpoints->port);
}

struct emitter *endpoint_emitter_new(struct endpoint_listener *listener)
{
	AUTO_FREE struct emitter *deaf = null_emitter_new();
	struct endpoint_emitter *endpoints = xcalloc(1, sizeof *endpoints);

	*endpoints = (struct endpoint_emitter){*deaf, *deaf->operations, listener, "", 0};
	endpoints->emitter.operations = &endpoints->operations;
	endpoints->operations.key = take_key;
	endpoints->operations.number = take_number;
	endpoints->operations.string = take_string;
	return &endpoints->emitter;
}
