#include "report/overview/folders.h"

#include "base/memory.h"

#define LINE_WIDTH 100
/* At the top, where the lines cannot be fewer than the folders. */
#define EXTRA_LINES 3

struct group {
	const char *const *paths;
	size_t count;
	bool is_final;
};

/* With its last slash. */
static size_t common_folder_length(struct group group)
{
	const char *first = group.paths[0], *last = group.paths[group.count - 1];
	size_t length = 0;

	for (size_t i = 0; first[i] && first[i] == last[i]; i++)
		length = first[i] == '/' ? i + 1 : length;
	return length;
}

/* Each subfolder becomes a part, and so does each run of files between them. */
static size_t split(struct group group, struct group *parts)
{
	size_t start = common_folder_length(group), count = 0;

	for (size_t i = 0, run; i < group.count; i += run) {
		const char *first = group.paths[i], *slash = strchr(first + start, '/');

		for (run = 1; i + run < group.count; run++) {
			const char *next = group.paths[i + run];

			if (slash ? strncmp(first, next, (size_t)(slash + 1 - first)) != 0
				  : strchr(next + start, '/') != NULL)
				break;
		}
		if (parts)
			parts[count] = (struct group){group.paths + i, run, !slash};
		count++;
	}
	return count;
}

/* Splits the group that takes the fewest further lines. False if none fits. */
static bool refine(struct group *groups, size_t *count, size_t limit)
{
	size_t best = SIZE_MAX, fewest = limit - min_u64(*count, limit) + 2;

	for (size_t i = 0; i < *count; i++) {
		size_t parts = groups[i].is_final ? SIZE_MAX : split(groups[i], NULL);

		if (parts < fewest) {
			fewest = parts;
			best = i;
		}
	}
	if (best == SIZE_MAX)
		return false;
	memmove(groups + best + fewest, groups + best + 1, (*count - best - 1) * sizeof *groups);
	split(groups[best], groups + best);
	*count += fewest - 1;
	return true;
}

static void write_group(struct fields out, struct group group)
{
	size_t folder = common_folder_length(group), start = out.to->length, shown = 0;
	AUTO_FREE char *name = xstrndup(group.paths[0], group.count > 1 ? folder : SIZE_MAX);

	field_text(out, NULL, "  ", name);
	for (; group.count > 1 && shown < group.count &&
	       (!shown ||
		out.to->length - start + strlen(group.paths[shown] + folder) < LINE_WIDTH - 16);
	     shown++)
		field_text(out, NULL, shown ? ", " : ": ", group.paths[shown] + folder);
	if (shown && shown < group.count)
		fields_words(out, " and %zu more", group.count - shown);
	fields_words(out, "\n");
}

void folders_write(struct fields out, const char *const *paths, size_t count, size_t line_limit)
{
	if (line_limit == SIZE_MAX) {
		for (size_t i = 0; i < count; i++)
			write_group(out, (struct group){paths + i, 1, true});
		return;
	}

	AUTO_FREE struct group *groups = xcalloc(line_limit + EXTRA_LINES, sizeof *groups);
	size_t used = 1;
	groups[0] = (struct group){paths, count, false};
	for (size_t limit = line_limit + EXTRA_LINES; refine(groups, &used, limit);)
		limit = max_u64(line_limit, used);
	for (size_t i = 0; i < used; i++)
		write_group(out, groups[i]);
}
