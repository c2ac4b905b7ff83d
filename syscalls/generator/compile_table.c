#include "abi/storage.h"
#include "compile.h"
#include "evaluate.h"

#include <inttypes.h>

struct constant_list {
	struct constant *rows;
	size_t count;
	size_t capacity;
	unsigned storage;
	bool is_sorted;
};

/* An insertion sort keeps the first of several names for one value first. */
static void append(struct constant_list *list, struct constant row)
{
	size_t index = list->count;

	list->rows = array_grow(list->rows, list->count++, &list->capacity, sizeof row);
	for (; list->is_sorted && index && list->rows[index - 1].value > row.value; index--)
		list->rows[index] = list->rows[index - 1];
	list->rows[index] = row;
}

static struct declaration *find_table(struct view view, const struct entry *entry)
{
	struct declaration *table = find_type(view, entry->name);

	if (!table || (table->kind != DECLARE_ENUM && table->kind != DECLARE_FLAGS))
		fail(entry->place, "unknown table '%s'", entry->name);
	return table;
}

static struct constant compile_entry(struct compiler *compiler, struct entry *entry,
				     unsigned storage)
{
	uint64_t value = entry_value(compiler->view, entry);
	struct constant row = {.value = storage_truncate(storage, value),
			       .kind = (uint8_t)entry->kind};

	if (value != row.value && value != storage_convert(storage | STORAGE_SIGNED, value))
		fail(entry->place, "'%s' does not fit its table's storage", entry->name);
	if (entry->kind != CONSTANT_PLAIN && !value)
		fail(entry->place, "a mask cannot be zero");
	if (entry->kind == CONSTANT_PLAIN || entry->kind == CONSTANT_SHIFT) {
		row.name = pool_add_name(&compiler->tables->names, entry->name);
		return row;
	}

	struct declaration *field = find_table(compiler->view, entry);
	if (field->kind != DECLARE_ENUM)
		fail(entry->place, "a field's table must be an enum");
	row.table = (uint16_t)compile_table(compiler, field);
	return row;
}

static void gather(struct compiler *compiler, struct declaration *table, struct constant_list *list)
{
	enum progress *progress = &table->compiling[compiler->view.abi];

	if (*progress == IN_PROGRESS)
		fail(table->place, "'%s' contains itself", table->name);
	*progress = IN_PROGRESS;
	for (struct entry *entry = table->entries; entry; entry = entry->next) {
		if (entry->is_use && !find_constant(compiler->view, entry->name))
			gather(compiler, find_table(compiler->view, entry), list);
		else if (list->is_sorted && entry->kind != CONSTANT_PLAIN)
			fail(entry->place, "only flags can have a field or a shift");
		else
			append(list, compile_entry(compiler, entry, list->storage));
	}
	*progress = DONE;
}

static enum number_style style_of(const struct declaration *table, unsigned storage)
{
	if (!table->style || strcmp(table->style, "hex") == 0)
		return NUMBER_HEX;
	if (strcmp(table->style, "oct") == 0)
		return NUMBER_OCTAL;
	return storage & STORAGE_SIGNED ? NUMBER_SIGNED : NUMBER_UNSIGNED;
}

unsigned compile_table(struct compiler *compiler, struct declaration *table)
{
	struct tables *tables = compiler->tables;
	unsigned *index = &table->rows[compiler->view.abi];
	AUTO_BUFFER struct buffer rows = {0};

	if (*index)
		return *index;

	struct constant_list list = {
		.storage = declared_shape(compiler->view, table).storage,
		.is_sorted = table->kind == DECLARE_ENUM,
	};
	gather(compiler, table, &list);
	for (const struct constant *row = list.rows; row < list.rows + list.count; row++)
		buffer_printf(&rows,
			      "\t{.value = %#" PRIx64 ", .name = %u, .table = %u, .kind = %u},\n",
			      row->value, row->name, row->table, row->kind);

	unsigned first = pool_add(&tables->constants, buffer_string(&rows), (unsigned)list.count);
	*index = pool_add_row(&tables->constant_tables,
			      ".first = %u, .count = %zu, .unknown = %u, .storage = %u, "
			      ".style = %u, .is_flags = %d, .split = %d, .is_one_span = %d",
			      first, list.count, pool_add_name(&tables->names, table->unknown),
			      list.storage, style_of(table, list.storage), !list.is_sorted,
			      table->split, table->is_one_span);
	return *index;
}
