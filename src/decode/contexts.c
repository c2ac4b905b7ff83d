/* --secontext: the SELinux contexts of descriptors and paths. */
#include "decode/buffers.h"
#include "decode/values.h"

/* The third part of user:role:type:level. */
static struct bytes type_of(struct bytes context)
{
	struct bytes rest = context;

	for (int part = 0; part < 3; part++) {
		const uint8_t *colon = rest.length ? memchr(rest.data, ':', rest.length) : NULL;
		size_t length = colon ? (size_t)(colon - rest.data) : rest.length;

		if (part == 2)
			return (struct bytes){rest.data, length};
		if (!colon)
			break;
		rest = (struct bytes){colon + 1, rest.length - length - 1};
	}
	return context;
}

void decode_context_text(struct buffer *text, struct bytes fact,
			 const struct decode_options *options)
{
	struct bytes actual = before_nul(fact);
	size_t used = min_u64(actual.length + 1, fact.length);
	struct bytes wanted = {fact.data + used, fact.length - used};

	if (!(options->contexts & CONTEXT_FULL)) {
		actual = type_of(actual);
		wanted = type_of(wanted);
	}
	buffer_add(text, actual.data, actual.length);
	if (wanted.length && (wanted.length != actual.length ||
			      memcmp(wanted.data, actual.data, actual.length) != 0)) {
		buffer_add_text(text, "!!");
		buffer_add(text, wanted.data, wanted.length);
	}
}

void emit_context(struct decoder *d, enum fact_kind kind, uint64_t key)
{
	AUTO_BUFFER struct buffer text = {0};
	struct bytes fact;

	if (!d->source->fact(d->source, kind, key, &fact))
		return;
	decode_context_text(&text, fact, d->options);
	emit_begin_labeled(d->out, GROUP_CONTEXT, "context");
	emit_string(d->out, buffer_bytes(&text), 0);
	emit_end(d->out);
}
