/* Which module is at which address of a process. Changes are never announced, only noticed. */
#pragma once

#include "event/source.h"
#include "symbols/maps/module.h"

/* An executable region. */
struct mapping {
	struct region region;
	struct module *module;
	uint64_t bias; /* An address less this is an offset in the module. */
	struct file_location location;
	remote_ptr header; /* Where the ELF header is, if there is no route. */
	bool is_permanent; /* Its file will not be unloaded, rewritten and loaded again. */
	uint64_t checked_in_round;
};

struct address_space;

/* Stands in for the kernel, for a process as it was at an earlier moment. */
struct region_oracle {
	bool (*find)(struct region_oracle *oracle, remote_ptr address, struct region *region,
		     struct buffer *name);
	uint64_t realtime_ns; /* That moment; 0 for the present. */
};

struct address_space *address_space_new(struct module_set *modules);
void address_space_set_oracle(struct address_space *space, struct region_oracle *oracle);
/* With an oracle, a file that is mapped again in its old place must be announced. */
void address_space_forget(struct address_space *space, remote_ptr start, remote_ptr end);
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

/* Opens the mapping's file for reading, or returns -1. */
int address_space_open(struct address_space *space, const struct mapping *mapping);

/* A file called NAME is about to be removed. If it is mapped, this keeps it open for its names. */
void address_space_keep_files(struct address_space *space, const char *name);

/* The region of any kind that holds ADDRESS, and its name unless NAME is NULL. */
bool address_space_region(struct address_space *space, remote_ptr address, struct region *region,
			  struct buffer *name);

/* Whether that is cheap. Before Linux 6.11 it takes a listing of all regions. */
bool address_space_can_query(const struct address_space *space);

/* An address in the code of the only file whose data ADDRESS can be, or 0. */
remote_ptr address_space_code_before(struct address_space *space, remote_ptr address);

/* Where the program began, or 0. */
remote_ptr address_space_entry_point(struct address_space *space);

/* Not 0, and never used again: after an execve, a process has another. */
uint64_t address_space_id(const struct address_space *space);
struct module_set *address_space_modules(const struct address_space *space);

/* False if the process has lately had no such names, which is cheaper to tell. */
bool address_space_may_name_generated(struct address_space *space);
/* UNNAMED, the frame of generated code at ADDRESS, with the name that the process gives it. */
const struct frame *address_space_name_generated(struct address_space *space, remote_ptr address,
						 const struct frame *unnamed);

/* What a later folder knows about the process, to be released with the space. */
struct space_annex {
	void (*release)(struct space_annex *annex);
};

struct space_annex **address_space_annex(struct address_space *space);

/* Closes the fd that a space keeps between visits. The next visit opens it again. */
void address_space_rest(struct address_space *space);
