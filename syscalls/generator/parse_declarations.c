#include "parser.h"

#include <string.h>

static const struct {
	const char *name;
	enum syscall_class bit;
} classes[] = {
	{"%file", CLASS_FILE},       {"%desc", CLASS_DESC},          {"%process", CLASS_PROCESS},
	{"%net", CLASS_NET},         {"%signal", CLASS_SIGNAL},      {"%ipc", CLASS_IPC},
	{"%memory", CLASS_MEMORY},   {"%creds", CLASS_CREDS},        {"%clock", CLASS_CLOCK},
	{"%pure", CLASS_PURE},       {"%stat", CLASS_STAT},          {"%lstat", CLASS_LSTAT},
	{"%fstat", CLASS_FSTAT},     {"%%stat", CLASS_ANY_STAT},     {"%statfs", CLASS_STATFS},
	{"%fstatfs", CLASS_FSTATFS}, {"%%statfs", CLASS_ANY_STATFS},
};

static uint32_t parse_class(struct lexer *lexer)
{
	struct token token = take(lexer);

	for (size_t i = 0; i < ARRAY_LENGTH(classes); i++)
		if (strcmp(token.text, classes[i].name) == 0)
			return classes[i].bit;
	fail(token.place, "unknown class '%s'", token.text);
}

/* field(MASK, ENUM) or shift(MASK, NAME) */
static void parse_masked_entry(struct lexer *lexer, struct entry *entry, enum constant_kind kind)
{
	if (!entry->is_flag)
		fail(entry->place, "only flags can have a field or a shift");
	expect(lexer, "(");
	entry->value = parse_expression(lexer);
	expect(lexer, ",");
	entry->name = expect_name(lexer, "a name");
	expect(lexer, ")");
	entry->kind =
		kind == CONSTANT_FIELD && take_if(lexer, "nonzero") ? CONSTANT_NONZERO_FIELD : kind;
}

static struct entry *parse_entry(struct lexer *lexer, const struct declaration *owner)
{
	struct entry *entry = NEW(struct entry);

	entry->place = lexer->token.place;
	entry->owner = owner;
	entry->is_flag = owner->kind == DECLARE_FLAGS;
	if (take_if(lexer, "use")) {
		entry->is_use = true;
		entry->name = expect_name(lexer, "the name of a table or a constant");
	} else if (take_if(lexer, "field")) {
		parse_masked_entry(lexer, entry, CONSTANT_FIELD);
	} else if (take_if(lexer, "shift")) {
		parse_masked_entry(lexer, entry, CONSTANT_SHIFT);
	} else {
		entry->name = lexer->token.kind == TOKEN_STRING
				      ? take(lexer).text
				      : expect_name(lexer, "a constant's name");
		if (take_if(lexer, "="))
			entry->value = parse_expression(lexer);
	}
	return entry;
}

static void parse_table(struct lexer *lexer, struct declaration *table)
{
	struct entry *previous = NULL;

	table->storage = take_if(lexer, ":") ? expect_name(lexer, "a storage") : "u32";
	if (lexer->token.kind == TOKEN_STRING)
		table->unknown = take(lexer).text;
	if (next_is(lexer, "dec") || next_is(lexer, "hex") || next_is(lexer, "oct"))
		table->style = take(lexer).text;
	table->split = table->kind == DECLARE_FLAGS && take_if(lexer, "split");
	table->is_one_span = table->kind == DECLARE_FLAGS && take_if(lexer, "one_span");

	expect(lexer, "{");
	for (struct entry **link = &table->entries; !take_if(lexer, "}"); link = &(*link)->next) {
		*link = parse_entry(lexer, table);
		(*link)->previous = previous;
		if ((*link)->kind == CONSTANT_PLAIN)
			previous = *link;
		take_if(lexer, ",");
	}
}

static void parse_const(struct lexer *lexer, struct declaration *constant)
{
	struct entry *entry = NEW(struct entry);

	expect(lexer, "=");
	*entry =
		(struct entry){.place = constant->place, .name = constant->name, .owner = constant};
	entry->value = parse_expression(lexer);
	constant->entries = entry;
}

static void parse_struct(struct lexer *lexer, struct declaration *structure)
{
	structure->packed = take_if(lexer, "packed");
	structure->block = parse_block(lexer, "{", "}");
}

static void parse_alias(struct lexer *lexer, struct declaration *alias)
{
	expect(lexer, "=");
	alias->type = parse_type(lexer);
}

static void parse_named_cases(struct lexer *lexer, struct declaration *cases)
{
	cases->cases = parse_cases(lexer);
}

#define AS_SPELLING(name, spelling) #spelling,

static void parse_attribute(struct lexer *lexer, struct call_attributes *attributes)
{
	static const char *const names[] = {CALL_ATTRIBUTES(AS_SPELLING)};
	static const char *const roles[] = {CALL_ROLES(AS_SPELLING)};

	attributes->are_given = true;
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		if (take_if(lexer, names[i])) {
			attributes->bits |= UINT64_C(1) << i;
			return;
		}
	}
	for (size_t i = 0; i < ARRAY_LENGTH(roles); i++) {
		if (take_if(lexer, roles[i])) {
			expect(lexer, "(");
			attributes->roles[i] = expect_name(lexer, "an argument's name");
			expect(lexer, ")");
			return;
		}
	}
	fail_expecting(lexer, "an attribute");
}

static void parse_call(struct lexer *lexer, struct declaration *call)
{
	if (take_if(lexer, "="))
		call->same_as = expect_name(lexer, "a call's name");
	else
		call->block = parse_block(lexer, "(", ")");
	while (lexer->token.kind == TOKEN_CLASS)
		call->classes |= parse_class(lexer);
	while (take_if(lexer, "+"))
		parse_attribute(lexer, &call->attributes);
}

static void parse_reads(struct lexer *lexer, struct declaration *reads)
{
	reads->block = parse_block(lexer, "(", ")");
}

static struct declaration *parse_declaration(struct lexer *lexer)
{
	static const struct {
		const char *keyword;
		void (*parse_rest)(struct lexer *lexer, struct declaration *declaration);
	} forms[] = {
		[DECLARE_ENUM] = {"enum", parse_table},
		[DECLARE_FLAGS] = {"flags", parse_table},
		[DECLARE_CONST] = {"const", parse_const},
		[DECLARE_STRUCT] = {"struct", parse_struct},
		[DECLARE_TYPE] = {"type", parse_alias},
		[DECLARE_CASES] = {"cases", parse_named_cases},
		[DECLARE_CALL] = {"call", parse_call},
		[DECLARE_READS] = {"reads", parse_reads},
	};
	struct declaration *declaration = NEW(struct declaration);

	declaration->place = lexer->token.place;

	bool is_attributes = take_if(lexer, "attributes");
	for (unsigned kind = 0; kind < ARRAY_LENGTH(forms); kind++) {
		if (is_attributes ? kind != DECLARE_STRUCT : !take_if(lexer, forms[kind].keyword))
			continue;
		declaration->kind = kind;
		declaration->is_attributes = is_attributes;
		declaration->name = expect_name(lexer, "a name");
		declaration->abis = take_if(lexer, "@") ? parse_abis(lexer) : ANY_ABI;
		forms[kind].parse_rest(lexer, declaration);
		return declaration;
	}
	fail_expecting(lexer, "a declaration");
}

struct declaration *parse_file(const char *path)
{
	struct declaration *first = NULL;
	struct lexer lexer;

	lexer_open(&lexer, path);
	for (struct declaration **link = &first; lexer.token.kind != TOKEN_END;
	     link = &(*link)->next)
		*link = parse_declaration(&lexer);
	return first;
}
