/* Splits a description into tokens. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>

struct place {
	const char *file;
	unsigned line;
};

/* Prints "file:line: message" and exits. */
PRINTF_LIKE(2) _Noreturn void fail(struct place place, const char *format, ...);

enum token_kind {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_CLASS,
	TOKEN_PUNCTUATION,
};

struct token {
	enum token_kind kind;
	const char *text; /* A string's is without its quotes. */
	uint64_t value;
	struct place place;
};

struct lexer {
	struct token token; /* The next one to be taken. */
	const char *rest;
	struct place place;
};

void lexer_open(struct lexer *lexer, const char *path);
struct token take(struct lexer *lexer);

/* These match a name or punctuation. */
bool next_is(const struct lexer *lexer, const char *text);
bool take_if(struct lexer *lexer, const char *text);
void expect(struct lexer *lexer, const char *text);

const char *expect_name(struct lexer *lexer, const char *what);
_Noreturn void fail_expecting(const struct lexer *lexer, const char *what);

/* Whether the token after the next one begins with CHARACTER, with no space between them. */
bool next_is_followed_by(const struct lexer *lexer, char character);
