#include "lexer.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void fail(struct place place, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "%s:%u: ", place.file, place.line);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

static void skip_blanks(struct lexer *lexer)
{
	for (;; lexer->rest++) {
		if (*lexer->rest == '#')
			lexer->rest = strchrnul(lexer->rest, '\n');
		if (!isspace((unsigned char)*lexer->rest))
			return;
		lexer->place.line += *lexer->rest == '\n';
	}
}

static const char *end_of_word(const char *text)
{
	while (isalnum((unsigned char)*text) || *text == '_')
		text++;
	return text;
}

static const char *scan_number(struct token *token, const char *start)
{
	char *end;

	errno = 0;
	token->value = strtoull(start, &end, 0);
	if (errno || end != end_of_word(start))
		fail(token->place, "bad number '%.*s'", (int)(end_of_word(start) - start), start);
	return end;
}

static const char *scan_punctuation(const struct token *token, const char *start)
{
	static const char *const pairs[] = {"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};

	for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++)
		if (strncmp(start, pairs[i], 2) == 0)
			return start + 2;
	if (!strchr("()[]{},:=@+-*/&|^~!<>?.", *start))
		fail(token->place, "unexpected character '%c'", *start);
	return start + 1;
}

static struct token scan(struct lexer *lexer)
{
	skip_blanks(lexer);

	const char *start = lexer->rest;
	struct token token = {.place = lexer->place};

	if (!*start) {
		token.kind = TOKEN_END;
	} else if (isdigit((unsigned char)*start)) {
		token.kind = TOKEN_NUMBER;
		lexer->rest = scan_number(&token, start);
	} else if (start[0] == '\'' && start[1] && start[2] == '\'') {
		token.kind = TOKEN_NUMBER;
		token.value = (unsigned char)start[1];
		lexer->rest += 3;
	} else if (end_of_word(start) != start) {
		token.kind = TOKEN_NAME;
		lexer->rest = end_of_word(start);
	} else if (*start == '%') {
		token.kind = TOKEN_CLASS;
		lexer->rest = end_of_word(start + strspn(start, "%"));
	} else if (*start == '"') {
		size_t length = strcspn(++start, "\"\n");

		if (start[length] != '"')
			fail(token.place, "the string has no end");
		token.kind = TOKEN_STRING;
		token.text = xstrndup(start, length);
		lexer->rest = start + length + 1;
		return token;
	} else {
		token.kind = TOKEN_PUNCTUATION;
		lexer->rest = scan_punctuation(&token, start);
	}
	token.text = xstrndup(start, (size_t)(lexer->rest - start));
	return token;
}

void lexer_open(struct lexer *lexer, const char *path)
{
	struct buffer contents = {0};
	int error = read_file(path, &contents);

	if (error)
		die_error(-error, "%s", path);
	*lexer = (struct lexer){.rest = buffer_string(&contents), .place = {path, 1}};
	take(lexer);
}

struct token take(struct lexer *lexer)
{
	struct token token = lexer->token;

	lexer->token = scan(lexer);
	return token;
}

bool next_is(const struct lexer *lexer, const char *text)
{
	return (lexer->token.kind == TOKEN_NAME || lexer->token.kind == TOKEN_PUNCTUATION) &&
	       strcmp(lexer->token.text, text) == 0;
}

bool next_is_followed_by(const struct lexer *lexer, char character)
{
	return *lexer->rest == character;
}

bool take_if(struct lexer *lexer, const char *text)
{
	if (!next_is(lexer, text))
		return false;
	take(lexer);
	return true;
}

void fail_expecting(const struct lexer *lexer, const char *what)
{
	if (lexer->token.kind == TOKEN_END)
		fail(lexer->token.place, "expected %s before the end of the file", what);
	fail(lexer->token.place, "expected %s, not '%s'", what, lexer->token.text);
}

void expect(struct lexer *lexer, const char *text)
{
	char quoted[32];

	if (take_if(lexer, text))
		return;
	snprintf(quoted, sizeof quoted, "'%s'", text);
	fail_expecting(lexer, quoted);
}

const char *expect_name(struct lexer *lexer, const char *what)
{
	if (lexer->token.kind != TOKEN_NAME)
		fail_expecting(lexer, what);
	return take(lexer).text;
}
