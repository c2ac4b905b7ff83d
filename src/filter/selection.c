#include "filter/selection.h"

#include "base/memory.h"
#include "decode/decode.h"
#include "model/addresses.h"
#include "model/call_files.h"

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
	if (selection->link_targets)
		name_table_release(selection->link_targets);
	free(selection->link_targets);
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
	const struct selection *selection;
};

static bool matches_glob(struct file_visitor *visitor, struct bytes path, int fd)
{
	const struct selection *selection =
		CONTAINER_OF(visitor, struct glob_search, visitor)->selection;

	if (path_globs_match(&selection->globs, path))
		return true;
	if (fd < 0 || !selection->link_targets || !selection->link_targets->records.count)
		return false;

	AUTO_FREE char *name = xstrndup((const char *)path.data, path.length);
	return name_table_find(selection->link_targets, name);
}

static bool acts_on_wanted_file(const struct selection *selection, const struct event *entry)
{
	struct operand_search search = {
		{.descriptor = is_wanted_descriptor, .path = is_wanted_path},
		selection,
		entry->source};
	struct glob_search glob_search = {{.file = matches_glob}, selection};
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

static bool may_open_link(const struct selection *selection, const struct call *call)
{
	return selection->link_targets && call_has(call, CALL_OPENS);
}

bool selection_wants_entry(const struct selection *selection, const struct event *entry)
{
	const struct call *call = entry->call;

	/* An unknown call might belong to any class, so no set leaves it out. */
	if (call->syscall && !syscall_set_has(&selection->calls, call->abi, call_row(call)))
		return false;
	if (is_hidden_by_lock(selection, call))
		return false;
	return may_open_link(selection, call) || acts_on_wanted_file(selection, entry);
}

bool selection_awaits_file(const struct selection *selection, const struct event *entry)
{
	return may_open_link(selection, entry->call) && !acts_on_wanted_file(selection, entry);
}

static bool opened_path(const struct event *exit, struct bytes *path)
{
	return exit->call->state == CALL_RETURNED && !exit->call->error &&
	       descriptor_path(exit->source, (int)exit->call->result, path);
}

bool selection_wants_opened_file(const struct selection *selection, const struct event *exit)
{
	struct bytes path;

	return opened_path(exit, &path) && path_globs_match(&selection->globs, path);
}

void selection_follow_link(const struct selection *selection, const struct event *event)
{
	const struct call *call = event->call;
	struct bytes path;

	if (!selection->link_targets)
		return;
	if (event->kind == EVENT_CALL_ENTRY
		    ? !call_has(call, CALL_NAMES_ADDRESS) || call_takes(call, ARG_TO) ||
			      !descriptor_path(event->source, (int)call->args[0], &path)
		    : !(call_has(call, CALL_OPENS) || call_has(call, CALL_ACCEPTS)) ||
			      !opened_path(event, &path))
		return;
	if (!path_globs_match(&selection->globs, path)) {
		AUTO_FREE char *name = xstrndup((const char *)path.data, path.length);

		name_table_get(selection->link_targets, name, sizeof(struct named_record));
	}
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

/* A connect that does not block fails in a later getsockopt, which succeeds. */
static bool gives_wanted_error(const struct selection *selection, const struct event *exit)
{
	int error = selection->errors_given ? call_socket_error(exit) : 0;

	return error > 0 && number_set_has(&selection->errors, (uint32_t)error) &&
	       exit->call->wall_ns >= selection->min_wall_ns;
}

bool selection_wants(const struct selection *selection, const struct event *event)
{
	if (event->kind == EVENT_CALL_EXIT)
		return selection_wants_outcome(selection, event->call) ||
		       gives_wanted_error(selection, event);
	if (event_is(event, EVENT_HAS_SIGNAL))
		return selection_wants_signal(selection, event->signal.number);
	return !event_is(event, EVENT_IS_ACTIVITY) || wants_activity(selection, event);
}
