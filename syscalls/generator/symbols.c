#include "symbols.h"

static struct dictionary *names_for(struct symbols *symbols, enum declaration_kind kind)
{
	if (kind == DECLARE_CALL)
		return &symbols->calls;
	if (kind == DECLARE_READS)
		return &symbols->reads;
	return kind == DECLARE_CASES ? &symbols->cases : &symbols->types;
}

static void declare_constant(struct symbols *symbols, struct entry *entry)
{
	void **slot = dictionary_slot(&symbols->constants, entry->name);
	struct entry *last = *slot;

	while (last && last->next_namesake)
		last = last->next_namesake;
	if (last)
		last->next_namesake = entry;
	else
		*slot = entry;
}

void declare(struct symbols *symbols, struct declaration *declaration)
{
	void **slot = dictionary_slot(names_for(symbols, declaration->kind), declaration->name);
	struct declaration *last = NULL;

	for (struct declaration *other = *slot; other; other = other->next_namesake) {
		if (other->abis.specificity == declaration->abis.specificity &&
		    other->abis.members & declaration->abis.members &&
		    declaration->kind != DECLARE_CASES)
			fail(declaration->place, "'%s' is already declared at %s:%u",
			     declaration->name, other->place.file, other->place.line);
		last = other;
	}
	if (last)
		last->next_namesake = declaration;
	else
		*slot = declaration;

	for (struct entry *entry = declaration->entries; entry; entry = entry->next)
		if (entry->kind == CONSTANT_PLAIN && !entry->is_use)
			declare_constant(symbols, entry);
}

static struct declaration *choose(struct dictionary *names, const char *name, enum abi abi)
{
	struct declaration *best = NULL;

	for (struct declaration *found = *dictionary_slot(names, name); found;
	     found = found->next_namesake) {
		if (abi_set_has(found->abis, abi) &&
		    (!best || found->abis.specificity > best->abis.specificity))
			best = found;
	}
	return best;
}

struct declaration *find_type(struct view view, const char *name)
{
	struct declaration *found = choose(&view.symbols->types, name, view.abi);

	return found && found->kind != DECLARE_CONST ? found : NULL;
}

struct declaration *find_call(struct view view, const char *name)
{
	return choose(&view.symbols->calls, name, view.abi);
}

struct declaration *find_reads(struct view view, const char *hook)
{
	return choose(&view.symbols->reads, hook, view.abi);
}

struct declaration *find_cases(struct view view, const char *name)
{
	return *dictionary_slot(&view.symbols->cases, name);
}

struct entry *find_constant(struct view view, const char *name)
{
	return *dictionary_slot(&view.symbols->constants, name);
}

bool is_in_effect(struct view view, const struct declaration *declaration)
{
	if (declaration->kind == DECLARE_CASES)
		return abi_set_has(declaration->abis, view.abi);
	return choose(names_for(view.symbols, declaration->kind), declaration->name, view.abi) ==
	       declaration;
}
