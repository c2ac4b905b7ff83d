/* How each call changes the table of descriptors. */
#include "base/memory.h"
#include "decode/decode.h"
#include "generated/fcntl.h"
#include "generated/files.h"
#include "generated/io.h"
#include "generated/ioctl_names.h"
#include "generated/message.h"
#include "generated/process.h"
#include "model/addresses.h"
#include "model/call_files.h"
#include "model/parts.h"

#include <stdlib.h>

/* What is sent to a process that is not traced stays in the list for ever. */
#define PASSED_FILE_LIMIT 4096

struct passed_file {
	struct open_file *file;
	const struct call_effects *sender; /* Until its call has returned. */
};

static struct open_file *hold_file_of(const struct call_effects *effects, uint64_t fd)
{
	const struct descriptor *descriptor = descriptors_find(effects->descriptors, (int)fd);

	return descriptor ? open_file_hold(descriptor->file) : NULL;
}

static struct open_file *new_file(const struct model *model, const struct event *exit, int fd)
{
	struct open_file *file = open_file_new();
	struct bytes path;

	file->origin = exit->thread->effects->origin;
	if (model->needs & NEEDS_FILE_NAMES && descriptor_path(exit->source, fd, &path))
		file->name = xstrndup((const char *)path.data, path.length);
	return file;
}

/* SCM_RIGHTS. What is received is known by its name. */

static struct passed_file *passed_files(const struct model *model, size_t *count)
{
	*count = model->passed_files.length / sizeof(struct passed_file);
	return (struct passed_file *)model->passed_files.data;
}

static struct open_file *take_passed(struct model *model, size_t index)
{
	size_t count;
	struct passed_file *all = passed_files(model, &count);
	struct open_file *file = all[index].file;

	memmove(all + index, all + index + 1, (count - index - 1) * sizeof *all);
	model->passed_files.length -= sizeof *all;
	return file;
}

void passed_files_release(struct model *model)
{
	size_t count;

	for (struct passed_file *all = passed_files(model, &count); count;)
		open_file_drop(all[--count].file);
	buffer_release(&model->passed_files);
}

/* The receiver's call may end before the sender's. */
static void send_files(struct model *model, const struct event *entry)
{
	int fds[PASSED_DESCRIPTOR_LIMIT];

	for (size_t i = 0, count = call_passed_descriptors(entry, fds); i < count; i++) {
		struct passed_file passed = {hold_file_of(entry->thread->effects, (uint32_t)fds[i]),
					     entry->thread->effects};

		if (passed.file)
			buffer_add(&model->passed_files, &passed, sizeof passed);
		if (model->passed_files.length > PASSED_FILE_LIMIT * sizeof passed)
			open_file_drop(take_passed(model, 0));
	}
}

static void settle_sending(struct model *model, const struct event *exit)
{
	size_t count;

	for (struct passed_file *all = passed_files(model, &count); count--;) {
		if (all[count].sender != exit->thread->effects)
			continue;
		all[count].sender = NULL;
		if (exit->call->error)
			open_file_drop(take_passed(model, count));
	}
}

/* FRESH stands for it unless all the files of its name that are on their way have one origin. */
static struct open_file *identify(struct model *model, struct open_file *fresh)
{
	size_t count, first = SIZE_MAX;
	const struct passed_file *all = passed_files(model, &count);
	bool is_certain = true;

	for (size_t i = 0; i < count && fresh->name; i++) {
		if (!all[i].file->name || strcmp(all[i].file->name, fresh->name) != 0)
			continue;
		first = min_u64(first, i);
		is_certain &= all[i].file->origin == all[first].file->origin;
	}
	if (first == SIZE_MAX)
		return fresh;

	struct open_file *sent = take_passed(model, first);
	open_file_drop(is_certain ? fresh : sent);
	return is_certain ? sent : fresh;
}

static void receive_files(struct model *model, const struct event *exit)
{
	int fds[PASSED_DESCRIPTOR_LIMIT];

	for (size_t i = 0, count = call_passed_descriptors(exit, fds); i < count; i++)
		descriptors_put(exit->thread->effects->descriptors, fds[i],
				identify(model, new_file(model, exit, fds[i])),
				call_argument(exit->call, ARG_MSG_FLAGS) & K_MSG_CMSG_CLOEXEC);
}

/* Calls */

static bool is_fcntl(const struct call *call)
{
	return call_has(call, CALL_LOCKS) && !call_is(call, "flock");
}

static bool makes_pidfd(const struct call *call, const struct call_effects *effects)
{
	return call_has(call, CALL_FORKS) && effects->flags & K_CLONE_PIDFD;
}

void descriptor_calls_enter(struct model *model, const struct event *entry)
{
	struct call_effects *effects = entry->thread->effects;
	const struct call *call = entry->call;
	bool sends = call_takes(call, ARG_TO), receives = call_takes(call, ARG_FROM);
	uint64_t fd = sends ? call_argument(call, ARG_TO) : call->args[0];

	effects->may_open = makes_pidfd(call, effects);
	if (!call->syscall || !(call->syscall->classes & (CLASS_DESC | CLASS_NET)))
		return;
	if (sends || receives)
		connections_adopt(entry, (int)fd);
	effects->file = hold_file_of(effects, fd);
	if (sends && receives)
		effects->from = hold_file_of(effects, call_argument(call, ARG_FROM));
	effects->may_open =
		sends || receives ? receives && call_has(call, CALL_MESSAGE)
				  : call_takes(call, ARG_PAIR) || decode_returns_descriptor(entry);
	if (sends && call_has(call, CALL_MESSAGE) && model->needs & NEEDS_FILE_NAMES)
		send_files(model, entry);
	/* By its exit, another thread may have been given the number. */
	if (call_has(call, CALL_CLOSES) && !(call->tampered & TAMPERED_RESULT))
		descriptors_close(effects->descriptors, (int)fd);
}

static bool closes_on_exec(const struct call *call, const struct call_effects *effects)
{
	if (call_has(call, CALL_OPENS))
		return effects->flags & K_O_CLOEXEC;
	if (call_takes(call, ARG_CLOEXEC))
		return call_argument(call, ARG_CLOEXEC) &
		       (call_has(call, CALL_CLOEXEC_IS_1) ? 1 : K_O_CLOEXEC);
	return is_fcntl(call) ? (uint32_t)call->args[1] != K_F_DUPFD
			      : !call_has(call, CALL_INHERITABLE);
}

static void add_descriptor(const struct model *model, const struct event *exit, int fd)
{
	struct call_effects *effects = exit->thread->effects;
	const struct call *call = exit->call;
	bool duplicates = call_has(call, CALL_DUPLICATES) || is_fcntl(call);

	if (duplicates && fd == (int)call->args[0])
		return;
	descriptors_put(effects->descriptors, fd,
			duplicates && effects->file ? open_file_hold(effects->file)
						    : new_file(model, exit, fd),
			closes_on_exec(call, effects));
}

static void add_descriptors_at(const struct model *model, const struct event *exit,
			       remote_ptr address, size_t count)
{
	int32_t fds[2];

	for (size_t i = 0;
	     i < count && source_read_all(exit->source, address, fds, count * sizeof *fds); i++)
		add_descriptor(model, exit, fds[i]);
}

static void open_descriptors(struct model *model, const struct event *exit)
{
	const struct call *call = exit->call;

	if (call_has(call, CALL_MESSAGE))
		receive_files(model, exit);
	else if (call_takes(call, ARG_PAIR))
		add_descriptors_at(model, exit, call_argument(call, ARG_PAIR), 2);
	else if (call_has(call, CALL_CLONE_ARGS))
		add_descriptors_at(model, exit,
				   source_read_word(exit->source, call->args[0] + 8, 8), 1);
	else if (call_has(call, CALL_FORKS))
		add_descriptors_at(model, exit, call->args[2], 1);
	else
		add_descriptor(model, exit, (int)call->result);
}

static void stop_sharing(struct call_effects *effects)
{
	struct descriptor_table *shared = effects->descriptors;

	if (shared->references == 1)
		return;
	effects->descriptors = descriptors_copy(shared, false);
	descriptors_drop(shared);
}

static void close_range_of(const struct call *call, struct call_effects *effects)
{
	uint32_t first = (uint32_t)call->args[0], last = (uint32_t)call->args[1];

	if (call->args[2] & K_CLOSE_RANGE_UNSHARE)
		stop_sharing(effects);
	if (call->args[2] & K_CLOSE_RANGE_CLOEXEC)
		descriptors_mark_range(effects->descriptors, first, last);
	else
		descriptors_close_range(effects->descriptors, first, last, false);
}

static void change_flag(const struct call *call, struct descriptor *descriptor)
{
	uint32_t request = (uint32_t)call->args[1];

	if (descriptor && request == K_F_SETFD && is_fcntl(call))
		descriptor->closes_on_exec = call->args[2] & K_FD_CLOEXEC;
	else if (descriptor && (request == K_FIOCLEX || request == K_FIONCLEX) &&
		 call_is(call, "ioctl"))
		descriptor->closes_on_exec = request == K_FIOCLEX;
}

void descriptor_calls_leave(struct model *model, const struct event *exit)
{
	struct call_effects *effects = exit->thread->effects;
	const struct call *call = exit->call;

	if (call_has(call, CALL_MESSAGE) && call_takes(call, ARG_TO))
		settle_sending(model, exit);
	if (call->error || call->tampered & TAMPERED_RESULT || !call->syscall)
		return;
	if (effects->may_open) {
		open_descriptors(model, exit);
	} else if (call_has(call, CALL_EXECS)) {
		stop_sharing(effects);
		descriptors_close_range(effects->descriptors, 0, UINT32_MAX, true);
	} else if (call->syscall->classes & CLASS_DESC) {
		change_flag(call, descriptors_find(effects->descriptors, (int)call->args[0]));
	} else if (call_is(call, "close_range")) {
		close_range_of(call, effects);
	} else if (call->args[0] & K_CLONE_FILES && call_is(call, "unshare")) {
		stop_sharing(effects);
	}
}
