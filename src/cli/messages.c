#include "cli/messages.h"

#include "base/diagnostics.h"
#include "report/json_members.h"

#include <sys/stat.h>
#include <unistd.h>

static void spell_as_json(struct buffer *line, const char *message, bool is_fatal)
{
	json_member_text(line, "{\"type\":\"message\",\"text\":", message);
	buffer_add_text(line, is_fatal ? ",\"fatal\":true}\n" : "}\n");
}

static bool is_stderr(const char *path)
{
	struct stat named;
	struct stat ours;

	return stat(path, &named) == 0 && fstat(STDERR_FILENO, &ours) == 0 &&
	       named.st_dev == ours.st_dev && named.st_ino == ours.st_ino;
}

void messages_begin(const struct settings *settings)
{
	const char *output = settings_print_to_stdout(settings) ? "/dev/stdout" : settings->output;
	bool shares_stream = settings->json && (!output || is_stderr(output));

	diagnostics_release(shares_stream ? spell_as_json : NULL);
}
