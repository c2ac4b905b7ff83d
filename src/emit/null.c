#include "emit/null.h"

#include "base/memory.h"
#include "emit/emitter.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* clang-format off */
static void drop_key(struct emitter *out, const char *name, bool labeled) {}
static void drop_begin(struct emitter *out, enum group group, const char *label) {}
static void drop_end(struct emitter *out) {}
static void drop_number(struct emitter *out, uint64_t value, enum number_style s, unsigned n) {}
static void drop_word(struct emitter *out, const char *word) {}
static void drop_symbol(struct emitter *out, const char *name, bool is_constant) {}
static void drop_string(struct emitter *out, struct bytes text, unsigned flags) {}
static void drop_address(struct emitter *out, remote_ptr address, enum address_role role) {}
static void drop_span(struct emitter *out, enum color_span span) {}
static void drop_mark(struct emitter *out, enum mark mark) {}
static void drop_meaning(struct emitter *out, uint64_t value, enum number_style style) {}
static void drop_error(struct emitter *out, int error) {}
static void drop_reset(struct emitter *out, bool tidy) {}
/* clang-format on */

static const struct emitter_operations null_operations = {
	.key = drop_key,
	.begin = drop_begin,
	.end = drop_end,
	.number = drop_number,
	.symbol = drop_symbol,
	.string = drop_string,
	.address = drop_address,
	.span = drop_span,
	.mark = drop_mark,
	.decoration = drop_word,
	.meaning = drop_meaning,
	.error = drop_error,
	.reset = drop_reset,
};

struct emitter *null_emitter_new(void)
{
	struct emitter *out = xcalloc(1, sizeof *out);

	/* The symbolic forms are the ones that read the most. */
	*out = (struct emitter){.operations = &null_operations, .constants = CONSTANTS_NAMED};
	return out;
}
