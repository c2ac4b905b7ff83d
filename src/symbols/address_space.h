/* Which module is at which address of a process. Changes are never announced, only noticed. */
#ifndef UTRACE_SYMBOLS_ADDRESS_SPACE_H
#define UTRACE_SYMBOLS_ADDRESS_SPACE_H

#include "event/source.h"
#include "symbols/module.h"

/* An executable region. */
struct mapping {
	struct region region;
	struct module *module;
	uint64_t bias; /* An address less this is an offset in the module. */
	enum route route;
	remote_ptr header; /* Where the ELF header is, if there is no route. */
	bool is_permanent; /* Its file will not be unloaded, rewritten and loaded again. */
	uint64_t checked_in_round;
};

struct address_space;

struct address_space *address_space_new(struct module_set *modules);
void address_space_free(struct address_space *space);

/* Begins a look at the process through TID, one of its stopped threads. */
void address_space_visit(struct address_space *space, pid_t tid, struct source *memory);

/*
 * The mapping of the code at ADDRESS, or NULL. The kernel is asked about each mapping at most
 * once a visit. The result is valid until the next call.
 */
struct mapping *address_space_find(struct address_space *space, remote_ptr address);

/* Makes sure that the mapping's module is loaded. */
void address_space_load(struct address_space *space, struct mapping *mapping);

/* UNNAMED, the frame of generated code at ADDRESS, with the name that the process gives it. */
const struct frame *address_space_name_generated(struct address_space *space, remote_ptr address,
						 const struct frame *unnamed);

/* Closes the fd that a space keeps between visits. The next visit opens it again. */
void address_space_rest(struct address_space *space);

#endif
