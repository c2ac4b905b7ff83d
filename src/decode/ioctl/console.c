/* The arguments of virtual console ioctls that descriptions cannot express. */
#include "generated/ioctl_console.h"

#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/described.h"
#include "decode/ioctl/parts.h"
#include "decode/values.h"
#include "generated/ioctl_names.h"

#define SPEAKER_TICKS_PER_SECOND 1193182
#define FIRST_VIDEO_PORT 0x3b4
#define LAST_VIDEO_PORT 0x3df
#define FONT_NAME_SIZE 32

/* What GIO_UNIMAP keeps in d->saved. */
enum {
	SAVED_COUNT,
	SAVED_ENTRIES,
};

static bool begin_hint(struct decoder *d)
{
	if (emit_constant_style(d->out) == CONSTANTS_RAW)
		return false;
	emit_begin(d->out, GROUP_HINT);
	return true;
}

static void emit_frequency(struct decoder *d, uint64_t period)
{
	if (!period || period > SPEAKER_TICKS_PER_SECOND) {
		emit_decoration(d->out, "off");
		return;
	}
	emit_unsigned(d->out, SPEAKER_TICKS_PER_SECOND / period);
	emit_decoration(d->out, " Hz");
}

void decode_speaker_period(struct decoder *d, uint64_t period)
{
	emit_unsigned(d->out, period);
	if (!begin_hint(d))
		return;
	emit_frequency(d, period);
	emit_end(d->out);
}

void decode_speaker_tone(struct decoder *d, uint64_t tone)
{
	uint64_t milliseconds = tone >> 16;
	uint16_t period = (uint16_t)tone;

	emit_begin_spelled(d->out, tone, NUMBER_UNSIGNED);
	if (milliseconds) {
		emit_unsigned(d->out, milliseconds);
		emit_decoration(d->out, "<<16" BETWEEN("|"));
	}
	emit_unsigned(d->out, period);
	emit_end(d->out);
	if (!begin_hint(d))
		return;
	emit_frequency(d, milliseconds ? period : 0);
	if (milliseconds && period) {
		emit_decoration(d->out, ", ");
		emit_unsigned(d->out, milliseconds);
		emit_decoration(d->out, " ms");
	}
	emit_end(d->out);
}

void decode_console_signal(struct decoder *d, uint64_t signal)
{
	if (signal > INT32_MAX)
		emit_unsigned(d->out, signal);
	else
		decode_signal_number(d, signal);
}

void decode_key_character(struct decoder *d, uint64_t character)
{
	static const char escaped[] = "\t\n\v\f\r'\\";
	static const char *const escapes[] = {"\\t", "\\n", "\\v", "\\f", "\\r", "\\'", "\\\\"};
	const char *special = character ? strchr(escaped, (int)character) : NULL;
	const char plain[] = {(char)character, '\0'};

	emit_begin_spelled(d->out, character, NUMBER_UNSIGNED);
	emit_decoration(d->out, "'");
	if (special) {
		emit_decoration(d->out, escapes[special - escaped]);
	} else if (character >= ' ' && character <= '~') {
		emit_decoration(d->out, plain);
	} else {
		emit_decoration(d->out, "\\x");
		emit_padded(d->out, character, NUMBER_HEX_DIGITS, 2);
	}
	emit_decoration(d->out, "'");
	emit_end(d->out);
}

static void emit_key_parts(struct decoder *d, uint8_t type, uint8_t value)
{
	const char *name = constant_name(TABLE(d, key_type), type);

	emit_begin_labeled(d->out, GROUP_MACRO, "K");
	if (name)
		d->out->operations->symbol(d->out, name, true);
	else
		emit_hex(d->out, type);
	if (type == K_KT_LATIN || type == K_KT_META || type == K_KT_LETTER || type == K_KT_DEAD2)
		decode_key_character(d, value);
	else
		emit_hex(d->out, value);
	emit_end(d->out);
}

void decode_key_symbol(struct decoder *d, uint64_t key)
{
	const char *name = constant_name(TABLE(d, key_symbol), key);

	emit_hex(d->out, key);
	if (!begin_hint(d))
		return;
	if (name)
		emit_symbol(d->out, name);
	else
		emit_key_parts(d, (uint8_t)(key >> 8), (uint8_t)key);
	emit_end(d->out);
}

/* Every function key has a name. */
void decode_function_key(struct decoder *d, uint64_t index)
{
	if (!emit_begin_symbolic(d->out, index, NUMBER_HEX))
		return;
	emit_begin_constant_span(d->out);
	emit_begin_labeled(d->out, GROUP_CONVERSION, "KVAL");
	emit_constant(d->out, TABLE(d, key_symbol), K_KT_FN << 8 | index);
	emit_end(d->out);
	emit_span(d->out, SPAN_END);
	emit_end_symbolic(d->out);
}

void decode_accent_table(struct decoder *d, remote_ptr address, uint64_t is_unicode)
{
	struct fetched header;
	struct array array;

	if (!fetch_or_emit_address(d, address, SIZE(d, kbdiacrs), &header))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, kbdiacrs), header.bytes);
	emit_key(d->out, is_unicode ? "kbdiacruc" : "kbdiacr");
	array_at(d, &array, address + SIZE(d, kbdiacrs), FIELD(d, header.bytes, kbdiacrs, kb_cnt),
		 is_unicode ? SIZE(d, kbdiacruc) : SIZE(d, kbdiacr));
	array.limit = min_u64(array.limit, K_MAX_DIACR);
	while (array_next(d, &array))
		decode_in_place(d, is_unicode ? TYPE(d, kbdiacruc) : TYPE(d, kbdiacr),
				array.element.bytes);
	emit_end(d->out);
}

bool decode_keycode_query(struct decoder *d)
{
	struct fetched query;

	if (!d->exiting) {
		if (!begin_ioctl_struct(d, "argp", SIZE(d, kbkeycode), &query))
			return true;
		d->saved[0] = FIELD(d, query.bytes, kbkeycode, keycode);
		decode_fields(d, TYPE(d, kbkeycode), query.bytes);
		return false;
	}
	if (refetch_ioctl_struct(d, SIZE(d, kbkeycode), &query) &&
	    FIELD(d, query.bytes, kbkeycode, keycode) != d->saved[0]) {
		emit_mark(d->out, MARK_CHANGED);
		emit_hex(d->out, FIELD(d, query.bytes, kbkeycode, keycode));
	}
	emit_end(d->out);
	return true;
}

/* A code point, or a position in the font. */
void decode_screen_map_entry(struct decoder *d, uint64_t entry)
{
	if ((entry & ~(uint64_t)K_UNI_DIRECT_MASK) != K_UNI_DIRECT_BASE) {
		emit_hex(d->out, entry);
	} else if (emit_begin_symbolic(d->out, entry, NUMBER_HEX)) {
		emit_begin_spelled(d->out, entry, NUMBER_HEX);
		emit_decoration(d->out, "UNI_DIRECT_BASE+");
		emit_hex(d->out, entry & K_UNI_DIRECT_MASK);
		emit_end(d->out);
		emit_end_symbolic(d->out);
	}
}

/* The kernel sets the count even when it fails for lack of room. */
bool decode_unicode_map_query(struct decoder *d)
{
	struct fetched map;

	if (!d->exiting) {
		if (!begin_ioctl_struct(d, "argp", SIZE(d, unimapdesc), &map))
			return true;
		d->saved[SAVED_COUNT] = FIELD(d, map.bytes, unimapdesc, entry_ct);
		d->saved[SAVED_ENTRIES] = FIELD(d, map.bytes, unimapdesc, entries);
		emit_key(d->out, "entry_ct");
		emit_unsigned(d->out, d->saved[SAVED_COUNT]);
		return false;
	}
	if (fetch_bytes(d, ioctl_argument(d), SIZE(d, unimapdesc), &map) &&
	    FIELD(d, map.bytes, unimapdesc, entry_ct) != d->saved[SAVED_COUNT]) {
		emit_mark(d->out, MARK_CHANGED);
		emit_unsigned(d->out, FIELD(d, map.bytes, unimapdesc, entry_ct));
	}
	emit_key(d->out, "entries");
	if (call_succeeded(d))
		decode_elements_at(d, TYPE(d, unipair), d->saved[SAVED_ENTRIES],
				   d->saved[SAVED_COUNT]);
	else
		emit_unread(d->out, d->saved[SAVED_ENTRIES]);
	emit_end(d->out);
	return true;
}

void decode_console_port(struct decoder *d, uint64_t port)
{
	emit_hex(d->out, port);
	if (port < FIRST_VIDEO_PORT || port > LAST_VIDEO_PORT || !begin_hint(d))
		return;
	emit_decoration(d->out, "GPFIRST + ");
	emit_unsigned(d->out, port - FIRST_VIDEO_PORT);
	emit_end(d->out);
}

void decode_font_name(struct decoder *d, remote_ptr address)
{
	char name[FONT_NAME_SIZE];
	size_t wanted = min_u64(sizeof name, d->options->string_limit + UINT64_C(1));
	struct bytes got = {(uint8_t *)name, fetch_some(d, address, name, wanted)};

	if (got.length == wanted || before_nul(got).length < got.length)
		decode_bounded_string(d, address, sizeof name - 1);
	else
		emit_unread(d->out, address);
}

/* The key is read before its value, and each even outside -e verbose=. */
bool decode_key_entry(struct decoder *d)
{
	size_t key_size = OFFSET(d, kbentry, kb_value);
	bool is_query = ioctl_request(d) == K_KDGKBENT;
	uint8_t entry[sizeof(uint32_t)];
	size_t got = fetch_some(d, ioctl_argument(d), entry, sizeof entry);

	if (!d->exiting) {
		emit_key(d->out, "argp");
		if (got < key_size) {
			emit_unread(d->out, ioctl_argument(d));
			return true;
		}
		emit_begin(d->out, GROUP_STRUCT);
		decode_fields(d, TYPE(d, kbentry), (struct bytes){entry, key_size});
		if (is_query)
			return false;
	}
	if (!is_query || call_succeeded(d)) {
		emit_key(d->out, "kb_value");
		if (got == sizeof entry)
			decode_key_symbol(d, storage_load(sizeof(uint16_t),
							  (struct bytes){entry, got}, key_size));
		else
			emit_symbol(d->out, "???");
	}
	emit_end(d->out);
	return true;
}
