#include "filter/selection.h"

#include "base/memory.h"
#include "decode/decode.h"
#include "filter/call_files.h"

#include <fnmatch.h>

void selection_init(struct selection *selection)
{
	*selection = (struct selection){.signals.inverted = true, .statuses = STATUS_ANY};
	syscall_set_fill(&selection->calls, true);
}

void selection_release(struct selection *selection)
{
	number_set_release(&selection->signals);
	number_set_release(&selection->descriptors);
	number_set_release(&selection->errors);
	path_globs_release(&selection->globs);
	for (size_t i = 0; i < selection->path_count; i++)
		free(selection->paths[i]);
	free(selection->paths);
}

void selection_add_path(struct selection *selection, const char *path)
{
	selection->paths = array_grow(selection->paths, selection->path_count,
				      &selection->path_capacity, sizeof(char *));
	selection->paths[selection->path_count++] = xstrdup(path);
}

struct operand_search {
	struct operand_visitor visitor;
	const struct selection *selection;
	struct source *source;
};

static bool is_wanted_path(struct operand_visitor *visitor, struct bytes path)
{
	const struct selection *selection =
		CONTAINER_OF(visitor, struct operand_search, visitor)->selection;

	for (size_t i = 0; path.length && i < selection->path_count; i++) {
		if (strlen(selection->paths[i]) == path.length &&
		    memcmp(selection->paths[i], path.data, path.length) == 0)
			return true;
	}
	return false;
}

static bool is_wanted_descriptor(struct operand_visitor *visitor, int fd)
{
	struct operand_search *search = CONTAINER_OF(visitor, struct operand_search, visitor);
	struct bytes path;

	if (number_set_has(&search->selection->descriptors, (uint32_t)fd))
		return true;
	return search->selection->path_count && descriptor_path(search->source, fd, &path) &&
	       is_wanted_path(visitor, path);
}

struct glob_search {
	struct file_visitor visitor;
	const struct path_globs *globs;
};

static bool matches_glob(struct file_visitor *visitor, struct bytes path, UNUSED int fd)
{
	return path_globs_match(CONTAINER_OF(visitor, struct glob_search, visitor)->globs, path);
}

static bool acts_on_wanted_file(const struct selection *selection, const struct event *entry)
{
	struct operand_search search = {
		{.descriptor = is_wanted_descriptor, .path = is_wanted_path},
		selection,
		entry->source};
	struct glob_search glob_search = {{matches_glob}, &selection->globs};
	bool has_list = selection->path_count || selection->descriptors_given;

	if (!has_list && !selection->globs.count)
		return true;
	return (has_list && decode_operands(entry, &search.visitor)) ||
	       (selection->globs.count && call_visit_files(entry, &glob_search.visitor));
}

static bool is_hidden_by_lock(const struct selection *selection, const struct call *call)
{
	if (call->lock)
		return selection->hidden_locks & LOCK_BIT(call->lock->kind);
	return (selection->restarts_need_lock && call_has(call, CALL_CONTINUES)) ||
	       (selection->hidden_locks && call_has(call, CALL_FUTEX));
}

bool selection_wants_entry(const struct selection *selection, const struct event *entry)
{
	const struct call *call = entry->call;

	/* An unknown call might belong to any class, so no set leaves it out. */
	if (call->syscall && !syscall_set_has(&selection->calls, call->abi, call_row(call)))
		return false;
	if (is_hidden_by_lock(selection, call))
		return false;
	return acts_on_wanted_file(selection, entry);
}

static enum call_status status_of(const struct call *call)
{
	switch (call->state) {
	case CALL_RETURNED:
		return call->error ? STATUS_FAILED : STATUS_SUCCESSFUL;
	case CALL_UNAVAILABLE:
		return STATUS_UNAVAILABLE;
	case CALL_DETACHED:
		return STATUS_DETACHED;
	default:
		return STATUS_UNFINISHED;
	}
}

bool selection_wants_outcome(const struct selection *selection, const struct call *call)
{
	enum call_status status = status_of(call);

	if (selection->errors_given &&
	    (status != STATUS_FAILED || !number_set_has(&selection->errors, (uint32_t)call->error)))
		return false;
	return selection->statuses & status && call->wall_ns >= selection->min_wall_ns;
}

static bool wants_activity(const struct selection *selection, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE)
		return selection->samples;
	if (event->kind == EVENT_PAGE_FAULT)
		return event->fault.major ? selection->major_faults : selection->minor_faults;
	for (size_t i = 0; event->kind == EVENT_MARKER && i < selection->marker_count; i++) {
		if (fnmatch(selection->markers[i], event->marker->name, 0) == 0)
			return true;
	}
	return false;
}

bool selection_wants(const struct selection *selection, const struct event *event)
{
	if (event->kind == EVENT_CALL_EXIT)
		return selection_wants_outcome(selection, event->call);
	if (event_is(event, EVENT_HAS_SIGNAL))
		return selection_wants_signal(selection, event->signal.number);
	return !event_is(event, EVENT_IS_ACTIVITY) || wants_activity(selection, event);
}
