#include "filter/number_set.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include "base/buffer.h"
#include <errno.h>
#include <string.h>

#define BLANKS " \t"

bool set_take_negation(const char **text)
{
	size_t count = strspn(*text, "!");

	*text += count;
	return count % 2;
}

int64_t parse_number(const char *text, int64_t maximum)
{
	char *end;

	errno = 0;
	long long number = strtoll(text, &end, 10);
	return errno || end == text || end[strspn(end, BLANKS)] || number < 0 || number > maximum
		       ? -1
		       : number;
}

char *list_next_word(char **rest)
{
	for (char *word; (word = strsep(rest, ","));) {
		word += strspn(word, BLANKS);
		for (size_t length = strlen(word); length && strchr(BLANKS, word[length - 1]);)
			word[--length] = '\0';
		if (*word)
			return word;
	}
	return NULL;
}

static int compare_members(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

/* Returns the words of TEXT, to be freed, or NULL if it is "all" or "none". */
static char *start_list(const char *text, const char *noun, bool *inverted)
{
	const char *list = text;

	*inverted = set_take_negation(&list);
	if (strcasecmp(list, "all") == 0) {
		*inverted = !*inverted;
		return NULL;
	}
	if (strcasecmp(list, "none") == 0)
		return NULL;
	if (!list[strspn(list, "," BLANKS)])
		die("invalid %s '%s'", noun, text);
	return xstrdup(list);
}

void number_set_parse(struct number_set *set, const char *text, const char *noun,
		      int64_t (*number_of)(const char *word))
{
	size_t capacity = 0;

	number_set_release(set);
	AUTO_FREE char *words = start_list(text, noun, &set->inverted);
	for (char *rest = words, *word; (word = list_next_word(&rest));) {
		int64_t number = number_of(word);

		if (number < 0)
			die("invalid %s '%s'", noun, word);
		set->members = array_grow(set->members, set->count, &capacity, sizeof(uint32_t));
		set->members[set->count++] = (uint32_t)number;
	}
	if (set->count)
		qsort(set->members, set->count, sizeof(uint32_t), compare_members);
}

int64_t named_bits_find(const struct named_bits *table, const char *name)
{
	for (; table->name; table++) {
		if (strcasecmp(table->name, name) == 0)
			return table->bits;
	}
	return -1;
}

void named_bits_advise(const struct named_bits *table)
{
	AUTO_BUFFER struct buffer names = {0};

	for (const struct named_bits *each = table; each->name; each++) {
		/* An alias follows the name that it stands for. */
		if (each == table || each->bits != each[-1].bits)
			buffer_printf(&names, "%s%s", each == table ? "" : ", ", each->name);
	}
	advise("one of %s", buffer_string(&names));
}

unsigned named_bits_parse(const struct named_bits *table, const char *text, const char *noun)
{
	bool inverted;
	unsigned mask = 0;
	AUTO_FREE char *words = start_list(text, noun, &inverted);

	for (char *rest = words, *word; (word = list_next_word(&rest));) {
		int64_t bits = named_bits_find(table, word);

		if (bits < 0) {
			named_bits_advise(table);
			die("invalid %s '%s'", noun, word);
		}
		mask |= (unsigned)bits;
	}
	return inverted ? ~mask : mask;
}

bool number_set_has(const struct number_set *set, uint32_t number)
{
	bool listed = set->count &&
		      bsearch(&number, set->members, set->count, sizeof number, compare_members);

	return listed != set->inverted;
}

void number_set_release(struct number_set *set)
{
	free(set->members);
	*set = (struct number_set){0};
}
