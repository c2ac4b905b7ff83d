#include "variables/variables.h"

#include "base/memory.h"
#include "variables/loaded_file.h"

struct variables {
	struct unwinder *unwinder;
	struct buffer name;
};

struct variables *variables_new(struct unwinder *unwinder)
{
	struct variables *variables = xcalloc(1, sizeof *variables);

	variables->unwinder = unwinder;
	return variables;
}

void variables_free(struct variables *variables)
{
	if (!variables)
		return;
	buffer_release(&variables->name);
	free(variables);
}

struct variable variables_name_lock(struct variables *variables, const struct waiter_view *waiter,
				    remote_ptr word)
{
	struct address_space *space =
		unwinder_visit(variables->unwinder, waiter->tid, waiter->memory);
	struct variable variable = {.origin = VARIABLE_MAPPING, .object = word};
	struct buffer *name = &variables->name;
	struct loaded_file file;
	struct data_symbol symbol;
	struct region region;

	name->length = 0;
	if (!loaded_file_of_data(space, word, &file)) {
		if (!address_space_region(space, word, &region, name))
			buffer_add_text(name, "[unmapped]");
		else if (!name->length)
			buffer_add_text(name, "[anon]");
	} else if (loaded_file_symbol_at(space, &file, word, &symbol)) {
		variable.origin = VARIABLE_SYMBOL;
		buffer_add_text(name, symbol.name);
		if (word != symbol.address)
			buffer_printf(name, "+%#lx", word - symbol.address);
	} else {
		buffer_printf(name, "%s+%#lx", basename(file.module->path), word - file.bias);
	}
	variable.name = buffer_string(name);
	return variable;
}

bool variables_symbol_at(struct variables *variables, const struct waiter_view *waiter,
			 remote_ptr address, struct data_symbol *symbol)
{
	struct address_space *space =
		unwinder_visit(variables->unwinder, waiter->tid, waiter->memory);
	struct loaded_file file;

	return loaded_file_of_data(space, address, &file) &&
	       loaded_file_symbol_at(space, &file, address, symbol);
}

bool variables_symbol_named(struct variables *variables, const struct waiter_view *waiter,
			    remote_ptr inside, const char *name, struct data_symbol *symbol)
{
	struct address_space *space =
		unwinder_visit(variables->unwinder, waiter->tid, waiter->memory);
	struct loaded_file file;

	return loaded_file_of_data(space, inside, &file) &&
	       loaded_file_symbol_named(space, &file, name, symbol);
}
