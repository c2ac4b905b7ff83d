#include "parser.h"

#include <string.h>

static const struct {
	const char *name;
	enum item_flag flag;
} flag_modifiers[] = {
	{"nonzero", ITEM_NONZERO},
	{"verbose", ITEM_VERBOSE},
	{"late", ITEM_LATE},
	{"on_exit", ITEM_ON_EXIT},
	{"on_both", ITEM_ON_BOTH},
	{"kept", ITEM_KEPT},
	{"changes", ITEM_KEPT | ITEM_CHANGES},
	{"unlabeled", ITEM_UNLABELED},
	{"announced", ITEM_ANNOUNCED},
	{"one_span", ITEM_ONE_SPAN},
	{"one_span_if_late", ITEM_ONE_SPAN_IF_LATE},
	{"incidental", ITEM_INCIDENTAL},
	{"descriptors_only", ITEM_DESCRIPTORS_ONLY},
	{"always", ITEM_ALWAYS},
	{"leads_with_family", ITEM_LEADS_WITH_FAMILY},
	{"text_if_short", ITEM_TEXT_IF_SHORT},
	{"sets_kind", ITEM_SETS_KIND},
	{"sets_slave_kind", ITEM_SETS_SLAVE_KIND},
	{"unterminated", ITEM_UNTERMINATED},
};

struct abi_set parse_abis(struct lexer *lexer)
{
	const char *word = lexer->token.text;
	struct abi_set set = {0};

	for (enum abi abi = 0; word && abi < ABI_COUNT; abi++) {
		if (strcmp(word, abi_traits(abi)->name) == 0)
			set.specificity = FOR_ONE;
		else if (strcmp(word, abi_traits(abi)->family) == 0)
			set.specificity = FOR_FAMILY;
		else if (strcmp(word, abi_designator(abi)) == 0)
			set.specificity = FOR_WORD_SIZE;
		else
			continue;
		set.members |= 1U << abi;
	}
	if (!set.members)
		fail_expecting(lexer, "an ABI");
	take(lexer);
	return set;
}

/* An item may be named like one of these, so they count only with a parenthesis right after. */
static bool take_opening(struct lexer *lexer, const char *keyword)
{
	return next_is_followed_by(lexer, '(') && take_if(lexer, keyword) && take_if(lexer, "(");
}

static bool parse_modifier(struct lexer *lexer, struct item_syntax *item)
{
	for (size_t i = 0; i < ARRAY_LENGTH(flag_modifiers); i++) {
		if (take_if(lexer, flag_modifiers[i].name)) {
			item->flags |= flag_modifiers[i].flag;
			return true;
		}
	}
	if (take_opening(lexer, "if"))
		item->condition = parse_expression(lexer);
	else if (take_opening(lexer, "at"))
		item->at = parse_expression(lexer);
	else if (take_opening(lexer, "only"))
		item->only = parse_abis(lexer);
	else
		return false;
	expect(lexer, ")");
	return true;
}

static struct item_syntax *new_item(const struct lexer *lexer)
{
	struct item_syntax *item = NEW(struct item_syntax);

	item->place = lexer->token.place;
	item->only = ANY_ABI;
	return item;
}

static struct item_syntax *parse_item(struct lexer *lexer)
{
	struct item_syntax *item = new_item(lexer);

	if (take_opening(lexer, "switch")) {
		item->form = FORM_SWITCH;
		item->value = parse_expression(lexer);
		expect(lexer, ")");
		item->cases = parse_cases(lexer);
	} else if (take_if(lexer, "@")) {
		item->form = FORM_ITEMS_HOOK;
		item->name = expect_name(lexer, "a hook's name");
	} else {
		item->name = lexer->token.kind == TOKEN_STRING
				     ? take(lexer).text
				     : expect_name(lexer, "an item's name");
		item->type = parse_type(lexer);
		if (take_if(lexer, "="))
			item->value = parse_expression(lexer);
	}
	while (parse_modifier(lexer, item))
		continue;
	return item;
}

static struct item_syntax *parse_items(struct lexer *lexer, const char *close)
{
	struct item_syntax *first = NULL;

	for (struct item_syntax **link = &first; !take_if(lexer, close); link = &(*link)->next) {
		*link = parse_item(lexer);
		take_if(lexer, ",");
	}
	return first;
}

static const struct term *parse_order(struct lexer *lexer)
{
	struct term *first = NULL;

	for (struct term **link = &first; !take_if(lexer, ")"); link = &(*link)->next) {
		*link = NEW(struct term);
		(*link)->kind = TERM_NAME;
		(*link)->place = lexer->token.place;
		(*link)->name = expect_name(lexer, "an item's name");
		take_if(lexer, ",");
	}
	return first;
}

static const struct item_syntax *parse_result(struct lexer *lexer)
{
	struct item_syntax *result = new_item(lexer);
	struct term *returned = NEW(struct term);

	*returned = (struct term){
		.kind = TERM_OPERATION, .operation = OP_RESULT, .place = result->place};
	result->name = "ret";
	result->type = parse_type(lexer);
	if (take_opening(lexer, "note"))
		result->next = parse_items(lexer, ")");
	for (struct item_syntax *item = result; item; item = item->next) {
		if (item->form == FORM_SWITCH)
			fail(item->place, "a note cannot hold a switch");
		if (item->form == FORM_VALUE && !item->value)
			item->value = returned;
	}
	return result;
}

struct block_syntax parse_block(struct lexer *lexer, const char *open, const char *close)
{
	struct block_syntax block = {0};

	expect(lexer, open);
	block.items = parse_items(lexer, close);
	if (take_opening(lexer, "order"))
		block.order = parse_order(lexer);
	if (take_if(lexer, "->"))
		block.result = parse_result(lexer);
	return block;
}

static struct case_syntax *parse_case(struct lexer *lexer)
{
	struct case_syntax *branch = NEW(struct case_syntax);
	struct term *labels = NULL;

	branch->place = lexer->token.place;
	if (take_if(lexer, "use")) {
		branch->use = expect_name(lexer, "the name of some cases");
		return branch;
	}
	if (!take_if(lexer, "default")) {
		struct term **link = &labels;

		do {
			*link = parse_operand(lexer);
			link = &(*link)->next;
		} while (!next_is(lexer, ":"));
	}
	expect(lexer, ":");
	branch->labels = labels;
	branch->block = parse_block(lexer, "(", ")");
	return branch;
}

const struct case_syntax *parse_cases(struct lexer *lexer)
{
	struct case_syntax *first = NULL;

	expect(lexer, "{");
	for (struct case_syntax **link = &first; !take_if(lexer, "}"); link = &(*link)->next)
		*link = parse_case(lexer);
	return first;
}
