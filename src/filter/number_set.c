#include "filter/number_set.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>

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
	return errno || end == text || *end || number < 0 || number > maximum ? -1 : number;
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
	if (strcmp(list, "all") == 0) {
		*inverted = !*inverted;
		return NULL;
	}
	if (strcmp(list, "none") == 0)
		return NULL;
	if (!list[strspn(list, ",")])
		die("invalid %s '%s'", noun, text);
	return xstrdup(list);
}

void number_set_parse(struct number_set *set, const char *text, const char *noun,
		      int64_t (*number_of)(const char *word))
{
	size_t capacity = 0;

	number_set_release(set);
	AUTO_FREE char *words = start_list(text, noun, &set->inverted);
	for (char *rest = words, *word; rest && (word = strtok_r(rest, ",", &rest));) {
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

unsigned named_bits_parse(const struct named_bits *table, const char *text, const char *noun)
{
	bool inverted;
	unsigned mask = 0;
	AUTO_FREE char *words = start_list(text, noun, &inverted);

	for (char *rest = words, *word; rest && (word = strtok_r(rest, ",", &rest));) {
		int64_t bits = named_bits_find(table, word);

		if (bits < 0)
			die("invalid %s '%s'", noun, word);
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
