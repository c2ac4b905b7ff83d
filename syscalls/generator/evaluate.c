#include "evaluate.h"

#include "layout.h"

#include <ctype.h>
#include <string.h>

bool is_constant(struct view view, const struct term *term)
{
	switch (term->kind) {
	case TERM_NUMBER:
	case TERM_SIZEOF:
		return true;
	case TERM_NAME:
		/* Some tables have names like "task", which must not capture a sibling's. */
		return isupper((unsigned char)term->name[strspn(term->name, "_")]) &&
		       find_constant(view, term->name);
	case TERM_OPERATION:
		for (size_t i = 0; i < ARRAY_LENGTH(term->operands); i++)
			if (term->operands[i] && !is_constant(view, term->operands[i]))
				return false;
		return term->operands[0] != NULL;
	default:
		return false;
	}
}

bool constant_value(struct view view, const char *name, uint64_t *value)
{
	bool found = false;

	for (struct entry *entry = find_constant(view, name); entry; entry = entry->next_namesake) {
		if (!is_in_effect(view, entry->owner))
			continue;

		uint64_t candidate = entry_value(view, entry);
		if (found && candidate != *value)
			return false;
		*value = candidate;
		found = true;
	}
	return found;
}

static uint64_t named_value(struct view view, struct place place, const char *name)
{
	uint64_t value = 0;

	if (!find_constant(view, name))
		fail(place, "unknown constant '%s'", name);
	if (!constant_value(view, name, &value))
		fail(place, "'%s' does not have exactly one value in every ABI that uses it", name);
	return value;
}

static uint64_t implied_value(struct view view, const struct entry *entry)
{
	if (entry->previous && entry->previous->is_use && find_type(view, entry->previous->name))
		fail(entry->place, "'%s' needs a value, since it follows another table",
		     entry->name);

	uint64_t previous = entry->previous ? entry_value(view, entry->previous) : 0;
	if (!entry->is_flag)
		return entry->previous ? previous + 1 : 0;
	if ((previous & (previous - 1)) || previous >> 63)
		fail(entry->place, "'%s' needs a value, since there is no next bit", entry->name);
	return previous ? previous << 1 : 1;
}

uint64_t entry_value(struct view view, struct entry *entry)
{
	enum progress *progress = &entry->progress[view.abi];
	uint64_t *value = &entry->values[view.abi];

	if (*progress == IN_PROGRESS)
		fail(entry->place, "the value of '%s' depends on itself", entry->name);
	if (*progress == NOT_STARTED) {
		*progress = IN_PROGRESS;
		if (entry->is_use)
			*value = named_value(view, entry->place, entry->name);
		else
			*value = entry->value ? evaluate(view, entry->value)
					      : implied_value(view, entry);
		*progress = DONE;
	}
	return *value;
}

uint64_t evaluate(struct view view, const struct term *term)
{
	const struct term *const *operands = term->operands;

	if (term->kind == TERM_NUMBER)
		return term->value;
	if (term->kind == TERM_NAME)
		return named_value(view, term->place, term->name);
	if (term->kind == TERM_SIZEOF)
		return shape_of(view, term->type).size;
	if (term->kind != TERM_OPERATION || !operands[0])
		fail(term->place, "expected a constant expression");
	if (term->operation == OP_CHOOSE)
		return evaluate(view, operands[evaluate(view, operands[0]) ? 1 : 2]);
	return apply_operation(term->operation, evaluate(view, operands[0]),
			       evaluate(view, operands[1]), true);
}
