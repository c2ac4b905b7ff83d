#include "cli/recorded_paths.h"

#include "base/diagnostics.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/paths.h"
#include "model/call_files.h"

#include <limits.h>

/* A link may lead somewhere else each time. */
#define MAX_LEARNED_PATHS 256

struct follower {
	struct sink sink;
	struct operand_visitor visitor;
	struct selection *selection;
	size_t path_limit;
	const char *directory;
	struct source *source;
};

static bool is_text(struct bytes bytes, const char *text)
{
	return strlen(text) == bytes.length && memcmp(text, bytes.data, bytes.length) == 0;
}

static bool is_selected(const struct selection *selection, struct bytes path)
{
	for (size_t i = 0; i < selection->path_count; i++) {
		if (is_text(path, selection->paths[i]))
			return true;
	}
	return false;
}

static void select_path(struct selection *selection, struct bytes path)
{
	AUTO_FREE char *text = xstrndup((const char *)path.data, path.length);

	if (!is_selected(selection, bytes_of(text)))
		selection_add_path(selection, text);
}

static const char *target_of(const struct recording_settings *run, const char *link)
{
	for (size_t i = 0; i < run->links.count; i++) {
		if (strcmp(run->links.items[i], link) == 0)
			return run->targets.items[i];
	}
	return NULL;
}

/* Whether the run itself had PATH, as given or as ABSOLUTE, among those of its -P. */
static bool take_resolved(struct selection *selection, const struct recording_settings *run,
			  const char *path, struct bytes absolute)
{
	for (size_t i = 0; i < run->paths.count; i++) {
		const char *given = run->paths.items[i];
		const char *target = target_of(run, given);
		const char *resolved = target ? target : given;

		if (strcmp(given, path) == 0 || is_text(absolute, resolved)) {
			select_path(selection, bytes_of(resolved));
			return true;
		}
	}
	return false;
}

/* This and fit_globs give false if the run did not ask for all of them itself. */
static bool fit_paths(struct settings *settings, const struct recording_settings *run)
{
	struct selection *selection = &settings->selection;
	AUTO_BUFFER struct buffer absolute = {0};
	bool has_all = true;

	for (size_t i = 0; i < settings->path_count; i++) {
		const char *path = settings->paths[i];

		absolute.length = 0;
		buffer_add_text(&absolute, *path == '/' ? "" : run->directory);
		path_append(&absolute, bytes_of(path));
		if (*path == '/' || (*path && *run->directory))
			select_path(selection, buffer_bytes(&absolute));
		has_all &= take_resolved(selection, run, path, buffer_bytes(&absolute));
	}
	return has_all;
}

struct recorded_context {
	struct path_context context;
	const struct recording_settings *run;
};

static char *resolve_as_recorded(const struct path_context *context, const char *path)
{
	const char *target =
		target_of(CONTAINER_OF(context, struct recorded_context, context)->run, path);

	return target ? xstrdup(target) : NULL;
}

static bool is_listed(const struct text_list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(list->items[i], text) == 0)
			return true;
	}
	return false;
}

static bool fit_globs(struct settings *settings, const struct recording_settings *run)
{
	struct recorded_context recorded = {{run->directory, resolve_as_recorded}, run};
	bool has_all = true;

	for (size_t i = 0; i < settings->questions.glob_count; i++) {
		const char *pattern = settings->questions.globs[i];

		path_globs_add(&settings->selection.globs, pattern, &recorded.context);
		has_all &= is_listed(&run->globs, pattern);
	}
	return has_all;
}

void recorded_paths_fit(struct settings *settings, const struct recording_settings *run)
{
	bool has_paths = fit_paths(settings, run);
	bool has_globs = fit_globs(settings, run);

	if (run->filtered_by_file &&
	    (!has_paths || !has_globs || settings->selection.descriptors_given))
		say("%s: calls that -P, --path-glob or --trace-fds left out were not recorded",
		    settings->replay);
}

static bool names_selected_file(struct operand_visitor *visitor, int directory, struct bytes name)
{
	const struct follower *follower = CONTAINER_OF(visitor, struct follower, visitor);
	struct bytes current;

	if (!is_selected(follower->selection, name))
		return false;
	return *name.data == '/' ||
	       (directory == WORKING_DIRECTORY &&
		follower->source->fact(follower->source, FACT_CWD, 0, &current) &&
		is_text(current, follower->directory));
}

static bool skip_descriptor(UNUSED struct operand_visitor *visitor, UNUSED int fd)
{
	return false;
}

static void follow(struct sink *sink, const struct event *event)
{
	struct follower *follower = CONTAINER_OF(sink, struct follower, sink);
	bool *opens_selected = sink_slot(sink, event->thread);
	struct bytes path;

	follower->source = event->source;
	if (event->kind == EVENT_CALL_ENTRY) {
		*opens_selected = call_has(event->call, CALL_OPENS) &&
				  decode_operands(event, &follower->visitor);
	} else if (event->kind == EVENT_CALL_EXIT && *opens_selected &&
		   event->call->state == CALL_RETURNED && !event->call->error &&
		   follower->selection->path_count < follower->path_limit &&
		   descriptor_path(event->source, (int)event->call->result, &path) &&
		   path.length < PATH_MAX) {
		select_path(follower->selection, path);
	}
}

static bool finish(struct sink *sink)
{
	free(CONTAINER_OF(sink, struct follower, sink));
	return true;
}

struct sink *recorded_paths_follower_new(struct settings *settings, const char *directory)
{
	struct follower *follower = xcalloc(1, sizeof *follower);

	*follower = (struct follower){
		.sink = {.accept = follow, .finish = finish, .slot_size = sizeof(bool)},
		.visitor = {.descriptor = skip_descriptor, .name = names_selected_file},
		.selection = &settings->selection,
		.path_limit = settings->selection.path_count + MAX_LEARNED_PATHS,
		.directory = directory,
	};
	return &follower->sink;
}
