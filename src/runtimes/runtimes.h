/* Which runtimes a process has. Each is opened once, and lasts as long as the address space. */
#pragma once

#include "runtimes/go.h"
#include "runtimes/java.h"
#include "runtimes/python.h"
#include "runtimes/v8.h"

enum runtime_kind {
	RUNTIME_NONE,
	RUNTIME_PYTHON,
	RUNTIME_JAVA,
	RUNTIME_JAVASCRIPT,
	RUNTIME_GO,
	RUNTIME_KIND_COUNT,
};

struct runtimes {
	struct space_annex annex;
	remote_ptr code[RUNTIME_KIND_COUNT]; /* Some address in each, or 0. */
	/* NULL until its code has been noted, and if its version is not known. */
	struct python *python;
	struct jvm *jvm;
	struct v8 *v8;
	unsigned tries;
	remote_ptr searched_for; /* The generated code that led to the last search. */
};

enum runtime_kind runtime_in(const struct module *module);
const char *runtime_name(enum runtime_kind kind);

/* NULL if none has been noted, which is all that a native program pays. */
static inline struct runtimes *runtimes_known(struct address_space *space)
{
	return (struct runtimes *)*address_space_annex(space);
}

/* Notes that CODE is in a runtime of that kind. */
struct runtimes *runtimes_note(const struct look *look, enum runtime_kind kind, remote_ptr code);
/* Looks at the program, and at the libraries that hold runtimes. NULL if it has none. */
struct runtimes *runtimes_search(const struct look *look);
/* The same, once for each mapping of generated CODE: a JVM's stack may show no other. */
struct runtimes *runtimes_search_for(const struct look *look, remote_ptr code);
/* Opens none, so it suits a library that is still being loaded. */
bool runtimes_are_mapped(const struct look *look);
