#include "runtimes/runtimes.h"

#include "base/memory.h"
#include "proc/entry.h"

#include <fnmatch.h>

/* A library's first calls may come before it is ready. */
#define OPEN_TRY_LIMIT 64

static const struct {
	const char *name, *symbol, *library;
} known[RUNTIME_KIND_COUNT] = {
	[RUNTIME_PYTHON] = {"Python", "_PyRuntime", "*/libpython3*"},
	[RUNTIME_JAVA] = {"Java", "gHotSpotVMStructs", "*/libjvm.so*"},
	[RUNTIME_JAVASCRIPT] = {"JavaScript", "v8dbg_SmiTag", "*/libnode.so*"},
	[RUNTIME_GO] = {"Go", NULL, NULL},
};

enum runtime_kind runtime_in(const struct module *module)
{
	for (enum runtime_kind kind = RUNTIME_PYTHON; kind < RUNTIME_GO; kind++) {
		if (symbol_table_has_variable(module->tables.symbols, known[kind].symbol))
			return kind;
	}
	return module->tables.go ? RUNTIME_GO : RUNTIME_NONE;
}

const char *runtime_name(enum runtime_kind kind)
{
	return known[kind].name;
}

static void release(struct space_annex *annex)
{
	struct runtimes *runtimes = CONTAINER_OF(annex, struct runtimes, annex);

	python_free(runtimes->python);
	jvm_free(runtimes->jvm);
	free(runtimes->v8);
	free(runtimes);
}

static struct runtimes *runtimes_of(struct address_space *space)
{
	if (!runtimes_known(space)) {
		struct runtimes *runtimes = xcalloc(1, sizeof *runtimes);

		runtimes->annex.release = release;
		*address_space_annex(space) = &runtimes->annex;
	}
	return runtimes_known(space);
}

struct runtimes *runtimes_note(const struct look *look, enum runtime_kind kind, remote_ptr code)
{
	struct runtimes *runtimes = runtimes_of(look->space);
	bool is_open = kind == RUNTIME_PYTHON ? runtimes->python != NULL
		       : kind == RUNTIME_JAVA ? runtimes->jvm != NULL
					      : kind == RUNTIME_GO || runtimes->v8;
	struct library library;

	runtimes->code[kind] = code;
	if (is_open || runtimes->tries == OPEN_TRY_LIMIT || !library_at(look, code, &library))
		return runtimes;
	runtimes->tries++;
	if (kind == RUNTIME_PYTHON)
		runtimes->python = python_open(look, &library);
	else if (kind == RUNTIME_JAVA)
		runtimes->jvm = jvm_open(look, &library);
	else
		runtimes->v8 = v8_open(look, &library);
	return runtimes;
}

static bool try_library(const struct look *look, remote_ptr code,
			remote_ptr found[RUNTIME_KIND_COUNT])
{
	struct library library;
	enum runtime_kind kind =
		library_at(look, code, &library) ? runtime_in(library.module) : RUNTIME_NONE;

	found[kind] = code;
	return kind;
}

static bool locate_all(const struct look *look, remote_ptr found[RUNTIME_KIND_COUNT])
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer name = {0};
	bool has_any = try_library(look, address_space_entry_point(look->space), found);
	struct region region;

	proc_read(look->tid, "maps", &listing);
	for (const char *cursor = buffer_string(&listing); maps_next(&cursor, &region, &name);) {
		for (enum runtime_kind kind = RUNTIME_PYTHON;
		     region.executable && kind < RUNTIME_GO; kind++) {
			if (fnmatch(known[kind].library, buffer_string(&name), 0) == 0)
				has_any |= try_library(
					look, region.start + (region.end - region.start) / 2,
					found);
		}
	}
	return has_any;
}

bool runtimes_are_mapped(const struct look *look)
{
	return locate_all(look, (remote_ptr[RUNTIME_KIND_COUNT]){0});
}

struct runtimes *runtimes_search(const struct look *look)
{
	remote_ptr found[RUNTIME_KIND_COUNT] = {0};

	if (!locate_all(look, found))
		return NULL;
	for (enum runtime_kind kind = RUNTIME_PYTHON; kind < RUNTIME_KIND_COUNT; kind++) {
		if (found[kind])
			runtimes_note(look, kind, found[kind]);
	}
	return runtimes_known(look->space);
}

struct runtimes *runtimes_search_for(const struct look *look, remote_ptr code)
{
	struct runtimes *runtimes = runtimes_of(look->space);

	if (runtimes->jvm || runtimes->v8 || runtimes->python)
		return runtimes;

	const struct mapping *mapping = address_space_find(look->space, code);

	if (mapping && mapping->region.start != runtimes->searched_for) {
		runtimes->searched_for = mapping->region.start;
		runtimes_search(look);
	}
	return runtimes;
}
