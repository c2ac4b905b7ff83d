/* An ELF file as one process has loaded it, and the names that need no DWARF. */
#pragma once

#include "locks/variables.h"
#include "symbols/maps/address_space.h"

struct loaded_file {
	struct module *module; /* Loaded, and with an image. */
	remote_ptr code;       /* Any address in its code. */
	uint64_t bias;         /* An address less this is the one that it was linked for. */
	bool is_permanent;
};

bool loaded_file_of_code(struct address_space *space, remote_ptr code, struct loaded_file *file);
/* The file that has ADDRESS in any of its segments. */
bool loaded_file_of_data(struct address_space *space, remote_ptr address, struct loaded_file *file);

bool loaded_file_symbol_at(struct address_space *space, const struct loaded_file *file,
			   remote_ptr address, struct data_symbol *symbol);
bool loaded_file_symbol_named(struct address_space *space, const struct loaded_file *file,
			      const char *name, struct data_symbol *symbol);
