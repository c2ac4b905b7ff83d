#include "base/process_title.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

/* The kernel shows whatever is in the memory where it put the arguments. */
static char *area;
static size_t area_size;
static char **copy;

char **process_title_prepare(int argc, char **argv)
{
	if (!argc)
		return argv;
	area = argv[0];
	area_size = (size_t)(strchr(argv[argc - 1], '\0') - area);
	copy = xcalloc((size_t)argc + 1, sizeof *copy);
	copy[0] = memcpy(xcalloc(area_size + 1, 1), area, area_size);
	for (int i = 1; i < argc; i++)
		copy[i] = copy[0] + (argv[i] - area);
	program_invocation_name = copy[0];
	program_invocation_short_name = (char *)base_name(copy[0]);
	return copy;
}

void process_title_set(const char *title)
{
	prctl(PR_SET_NAME, title);
	strncpy(area, title, area_size);
}
