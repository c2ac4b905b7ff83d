/* The grammar of doc/internals/descriptions.md. */
#pragma once

#include "syntax.h"

/* The file's declarations, in order. */
struct declaration *parse_file(const char *path);

/* The parts, a file each. */
struct term *parse_expression(struct lexer *lexer);
/* A number, a name or an expression in parentheses, with any sign. */
struct term *parse_operand(struct lexer *lexer);

const struct type_syntax *parse_type(struct lexer *lexer);

/* "(ITEMS) [order(...)] [-> RESULT]", or the same between other brackets. */
struct block_syntax parse_block(struct lexer *lexer, const char *open, const char *close);
/* "{ LABELS: BLOCK ... }" */
const struct case_syntax *parse_cases(struct lexer *lexer);
struct abi_set parse_abis(struct lexer *lexer);
