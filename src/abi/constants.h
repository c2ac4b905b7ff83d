/* The enums and flags of syscalls/, as generated tables. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum number_style {
	NUMBER_UNSIGNED,
	NUMBER_SIGNED,
	NUMBER_HEX,        /* 0x1f, but 0 */
	NUMBER_OCTAL,      /* 0644, but 000 */
	NUMBER_HEX_DIGITS, /* 1f */
};

enum constant_kind {
	CONSTANT_PLAIN,
	CONSTANT_FIELD,         /* The bits of `value` hold one of `table`. */
	CONSTANT_NONZERO_FIELD, /* The same, left out if they are zero. */
	CONSTANT_SHIFT,         /* The bits of `value` hold a number: 21<<NAME. */
};

struct constant {
	uint64_t value;
	uint32_t name;
	uint16_t table;
	uint8_t kind;
};

/* An enum's constants are sorted by value; those of flags are in printed order. */
struct constant_table {
	uint32_t first;
	uint32_t count;
	uint32_t unknown; /* A name like "SEEK_???", or 0. */
	uint8_t storage;
	uint8_t style;
	bool is_flags;
	bool split;       /* -X shows a number for each field, not one for the whole. */
	bool is_one_span; /* --color does not tell its names and bars apart. */
};

/* Tables refer to names by their offset here, which keeps them free of relocations. */
extern const char described_names[];
extern const struct constant described_constants[];
extern const struct constant_table described_tables[];

static inline const char *described_name(uint32_t offset)
{
	return described_names + offset;
}

/* The first constant of an enum that has VALUE, or NULL. Others with that value follow it. */
const struct constant *constant_find(const struct constant_table *table, uint64_t value);
/* Its name, or NULL. */
const char *constant_name(const struct constant_table *table, uint64_t value);
