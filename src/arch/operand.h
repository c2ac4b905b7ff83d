/* An argument of an SDT marker, as parsed from assembler text such as "-4@112(%rsp)". */
#pragma once

#include "base/buffer.h"

enum sdt_place {
	SDT_UNKNOWN,
	SDT_CONSTANT, /* The displacement itself. */
	SDT_REGISTER, /* The base. */
	SDT_VECTOR,   /* The base is the number of a vector register. */
	SDT_MEMORY,   /* At segment + base + index * scale + displacement. */
};

enum sdt_segment {
	SDT_FLAT,
	SDT_FS,
	SDT_GS,
};

/* What a symbol stands for: its address, or its distance from something. */
enum sdt_symbol_use {
	SDT_ADDRESS,
	SDT_FROM_GOT,
	SDT_FROM_THREAD_POINTER,
	SDT_FROM_TLS_BLOCK,
};

struct sdt_register {
	uint8_t number; /* DWARF's. */
	uint8_t size;   /* 0 if there is no register. */
	uint8_t shift;  /* In bits: 8 for %ah. */
};

struct sdt_operand {
	enum sdt_place place;
	uint8_t size; /* 1, 2, 4 or 8, unless the place is unknown. */
	bool is_signed, is_float;

	enum sdt_segment segment;
	struct sdt_register base, index;
	uint8_t scale;
	uint64_t displacement;
	bool moves_with_file; /* The displacement is an address that the file was linked for. */

	struct bytes symbol; /* Still to be added to the displacement, unless it is empty. */
	enum sdt_symbol_use symbol_use;
};

/* What is the same in every architecture's text. False for a size that no value can have. */
bool operand_take_size(const char **next, unsigned word_size, struct sdt_operand *operand);
const char *operand_end(const char *start);
