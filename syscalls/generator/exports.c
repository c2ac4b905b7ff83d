#include "exports.h"

#include "evaluate.h"

#include <ctype.h>
#include <inttypes.h>

static struct view view_of(const struct exports *exports, enum abi abi)
{
	return (struct view){exports->symbols, abi};
}

static bool is_identifier(const char *name)
{
	while (isalnum((unsigned char)*name) || *name == '_')
		name++;
	return !*name;
}

static void export_constant(const struct exports *exports, const char *name)
{
	uint64_t values[ABI_COUNT];
	bool is_same = true;

	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		if (!constant_value(view_of(exports, abi), name, &values[abi]))
			return;
		is_same &= values[abi] == values[0];
	}
	if (!is_same) {
		buffer_printf(exports->header, "#define CONSTANT_%s {", name);
		for (enum abi abi = 0; abi < ABI_COUNT; abi++)
			buffer_printf(exports->header, "%#" PRIx64 ", ", values[abi]);
		buffer_add_text(exports->header, "}\n");
	} else if ((int64_t)values[0] < 0 && (int64_t)values[0] >= INT32_MIN) {
		buffer_printf(exports->header, "#define K_%s (%" PRId64 ")\n", name,
			      (int64_t)values[0]);
	} else {
		buffer_printf(exports->header, "#define K_%s %#" PRIx64 "\n", name, values[0]);
	}
}

/* The first member of that name, in any case of a switch too. */
static const struct member *find_field(const struct layout *layout, const char *name)
{
	for (const struct member *member = layout->members; member; member = member->next) {
		const struct item_syntax *item = member->syntax;

		if (item->form == FORM_VALUE && !item->value && strcmp(item->name, name) == 0)
			return member;
		for (const struct branch *branch = member->branches; branch;
		     branch = branch->next) {
			const struct member *inner = find_field(branch->layout, name);

			if (inner)
				return inner;
		}
	}
	return NULL;
}

/* One struct or alias of a struct, in every ABI. */
struct struct_export {
	const char *name;
	const struct layout *layouts[ABI_COUNT]; /* NULL where there is none. */
	struct dictionary fields_done;
	struct buffer *header;
};

static void export_field(struct struct_export *export, const char *name)
{
	void **done = dictionary_slot(&export->fields_done, name);

	if (*done || strcmp(name, "_") == 0 || !is_identifier(name))
		return;
	*done = export;
	buffer_printf(export->header, "#define FIELD_%s__%s {", export->name, name);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		const struct member *field =
			export->layouts[abi] ? find_field(export->layouts[abi], name) : NULL;

		buffer_printf(export->header, "{%u, %u, %u}, ", field ? field->offset : 0,
			      field ? field->shape.size : 0, field ? field->shape.storage : 0);
	}
	buffer_add_text(export->header, "}\n");
}

static void export_fields(struct struct_export *export, const struct layout *layout)
{
	for (const struct member *member = layout->members; member; member = member->next) {
		if (member->syntax->form == FORM_VALUE && !member->syntax->value)
			export_field(export, member->syntax->name);
		for (const struct branch *branch = member->branches; branch; branch = branch->next)
			export_fields(export, branch->layout);
	}
}

static void export_indexes(const struct exports *exports, const char *prefix, const char *name,
			   const unsigned indexes[ABI_COUNT])
{
	buffer_printf(exports->header, "extern const uint16_t %s_%s[ABI_COUNT];\n", prefix, name);
	buffer_printf(exports->definitions, "const uint16_t %s_%s[ABI_COUNT] = {", prefix, name);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		buffer_printf(exports->definitions, "%u, ", indexes[abi]);
	buffer_add_text(exports->definitions, "};\n");
}

/* Whether DECLARATION speaks for those that share its name, which the first in effect does. */
static bool is_representative(const struct exports *exports, const struct declaration *declaration)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		const struct declaration *found =
			find_type(view_of(exports, abi), declaration->name);

		if (found)
			return found == declaration;
	}
	return false;
}

static void export_type(const struct exports *exports, const char *name)
{
	struct struct_export fields = {.name = name, .header = exports->header};
	unsigned types[ABI_COUNT] = {0};
	unsigned tables[ABI_COUNT] = {0};
	bool is_table = false;

	buffer_printf(exports->header, "#define SIZE_%s {", name);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		struct compiler compiler = {view_of(exports, abi), exports->tables, NULL, false};
		struct declaration *declaration = find_type(compiler.view, name);
		struct shape shape = {0};

		if (declaration) {
			shape = declared_shape(compiler.view, declaration);
			types[abi] = compile_shape(&compiler, shape);
		}
		if (shape.kind == TYPE_STRUCT)
			fields.layouts[abi] = layout_of(compiler.view, shape.declaration);
		if (shape.kind == TYPE_CONSTANT)
			tables[abi] = compile_table(&compiler, shape.declaration);
		is_table |= shape.kind == TYPE_CONSTANT;
		buffer_printf(exports->header, "%u, ", shape.size);
	}
	buffer_add_text(exports->header, "}\n");

	export_indexes(exports, "type_rows", name, types);
	if (is_table)
		export_indexes(exports, "table_rows", name, tables);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (fields.layouts[abi])
			export_fields(&fields, fields.layouts[abi]);
}

void export_declaration(const struct exports *exports, struct declaration *declaration)
{
	if (declaration->kind >= DECLARE_CASES)
		return;
	if (is_representative(exports, declaration))
		export_type(exports, declaration->name);
	for (const struct entry *entry = declaration->entries; entry; entry = entry->next)
		if (entry->kind == CONSTANT_PLAIN && !entry->is_use && is_identifier(entry->name))
			export_constant(exports, entry->name);
}

void add_hook_prototype(struct buffer *output, const struct hook *hook)
{
	buffer_printf(output, "%s decode_%s(struct decoder *",
		      hook->form == HOOK_ARGUMENTS ? "bool" : "void", hook->name);
	if (hook->form == HOOK_VALUE || hook->form == HOOK_BYTES)
		buffer_add_text(output, hook->form == HOOK_VALUE ? ", uint64_t" : ", struct bytes");
	for (unsigned i = 0; i < hook->extra_count; i++)
		buffer_add_text(output, ", uint64_t");
	buffer_add_text(output, ");\n");
}
