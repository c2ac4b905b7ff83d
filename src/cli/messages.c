#include "cli/messages.h"

#include "base/diagnostics.h"
#include "emit/fields.h"

#include <sys/stat.h>
#include <unistd.h>

static void spell_as_json(struct buffer *line, const char *message, bool is_fatal)
{
	struct fields out = json_fields(line);

	fields_begin_line(out, "message");
	field_text(out, "text", JSON_ONLY, message);
	field_flag(out, "fatal", JSON_ONLY, is_fatal);
	fields_end_line(out);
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
