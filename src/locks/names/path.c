#include "locks/names/path.h"

#include "base/memory.h"
#include "locks/names/die_index.h"

#include <inttypes.h>

uint32_t paths_add(struct paths *paths, struct step step)
{
	paths->steps = array_grow(paths->steps, paths->count, &paths->capacity, sizeof step);
	paths->steps[paths->count] = step;
	return (uint32_t)paths->count++;
}

static void surround(struct buffer *name, const char *before, const char *after)
{
	AUTO_FREE char *inner = xstrdup(buffer_string(name));

	name->length = 0;
	buffer_printf(name, "%s%s%s", before, inner, after);
}

/* Rust's DWARF calls the fields of a tuple __0 and so on. */
static const char *as_written(const char *member)
{
	bool is_numbered =
		member[0] == '_' && member[1] == '_' && member[2] >= '0' && member[2] <= '9';

	return is_numbered ? member + 2 : member;
}

/* Returns whether the expression is a pointer that has yet to be followed. */
static bool spell(const struct paths *paths, uint32_t last, struct buffer *name)
{
	if (last == NO_STEP)
		return false;

	const struct step *step = &paths->steps[last];
	bool is_pointer = spell(paths, step->before, name);

	if (step->kind == STEP_SILENT)
		return is_pointer;
	if (step->kind == STEP_MEMBER) {
		if (name->length)
			buffer_add_text(name, is_pointer ? "->" : ".");
		buffer_printf(name, "%.*s", NAME_PART_LIMIT, as_written(step->member));
		return false;
	}
	if (is_pointer)
		surround(name, "(*", ")");
	if (step->kind == STEP_INDEX)
		buffer_printf(name, "[%" PRIu64 "]", step->index);
	return step->kind == STEP_DEREFERENCE;
}

void paths_spell(const struct paths *paths, uint32_t last, struct buffer *name)
{
	if (spell(paths, last, name))
		surround(name, "*", "");
}

const char *paths_last_member(const struct paths *paths, uint32_t last, uint32_t pointer)
{
	for (; last != pointer && last != NO_STEP; last = paths->steps[last].before) {
		if (paths->steps[last].kind == STEP_MEMBER)
			return paths->steps[last].member;
	}
	return NULL;
}
