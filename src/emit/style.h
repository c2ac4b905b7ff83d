/* The options that change how a value is spelled, but not what is read. */
#pragma once

#include <stdbool.h>

enum constant_style {
	CONSTANTS_NAMED,
	CONSTANTS_RAW,
	CONSTANTS_VERBOSE,
};

enum string_style {
	STRINGS_OCTAL,
	STRINGS_HEX_ESCAPES,   /* Hex where there would be an octal escape. */
	STRINGS_HEX_IF_BINARY, /* -x */
	STRINGS_HEX,           /* -xx */
};

struct emit_style {
	enum constant_style constants;
	enum string_style strings;
	bool argument_names;           /* -N */
	const struct palette *palette; /* NULL for no colour. */
};
