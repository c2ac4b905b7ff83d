/* --tips. */
#pragma once

#include <stdbool.h>

struct tip_choice {
	bool shown;
	bool with_example;
	bool is_chosen; /* Or any will do. */
	unsigned id;
};

void tip_print(const struct tip_choice *choice);
