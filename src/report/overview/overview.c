/* --overview: hands each event to its parts, and prints them in their order. */
#include "report/overview/overview.h"

#include "base/memory.h"
#include "report/gaps.h"
#include "report/overview/addresses.h"
#include "report/overview/failures.h"
#include "report/overview/files.h"

#include <stdlib.h>
#include <unistd.h>

struct thread {
	struct process *process;
	struct buffer next_command; /* During an execve. */
	bool is_command_whole;
	uint64_t earlier_cpu_ns; /* From before the attach. */
};

struct overview {
	struct sink sink;
	struct overview_options options;
	struct output *output;
	uint64_t latest_ns;
	struct map living; /* Processes, by pid. */
	struct process_tree tree;
	struct failures failures;
	struct files files;
	struct name_table addresses[2];
	struct gaps gaps;
};

static struct overview *overview_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct overview, sink);
}

/* Lives */

static bool read_cpu_time(const struct event *event, uint64_t *ns)
{
	struct bytes value;

	if (!event->source->fact(event->source, FACT_CPU_TIME, 0, &value) ||
	    value.length != sizeof *ns)
		return false;
	memcpy(ns, value.data, sizeof *ns);
	return true;
}

static void begin_thread(struct overview *overview, struct thread *thread,
			 const struct event *event)
{
	struct traced_thread *maker =
		map_get(overview->sink.threads, (uint64_t)event->attached.parent);
	struct process *process = map_get(&overview->living, (uint64_t)event->thread->process);
	enum thread_origin origin = event->attached.origin;
	struct bytes command;

	if (!process) {
		process = process_begin(
			&overview->tree,
			maker ? map_get(&overview->living, (uint64_t)maker->process) : NULL, event);
		map_put(&overview->living, (uint64_t)process->pid, process);
		failures_note_birth(process->parent);
	}
	thread->process = process;
	process->thread_count++;
	if (origin == ORIGIN_NAMED &&
	    event->source->fact(event->source, FACT_COMMAND_LINE, 0, &command) && command.length) {
		while (command.length && !command.data[command.length - 1])
			command.length--;
		process->command.length = 0;
		buffer_add(&process->command, command.data, command.length);
		buffer_add_char(&process->command, '\0');
	}
	if (origin == ORIGIN_NAMED || origin == ORIGIN_SIBLING)
		process->lacks_cpu |= !read_cpu_time(event, &thread->earlier_cpu_ns);
}

static void leave_process(struct overview *overview, struct thread *thread, bool is_selected)
{
	struct process *process = thread->process;

	thread->process = NULL;
	if (!process || --process->thread_count)
		return;
	map_remove(&overview->living, (uint64_t)process->pid);
	failures_end_process(&overview->failures, process, is_selected);
	process_end(&overview->tree, process, overview->latest_ns);
}

static void end_thread(struct overview *overview, struct thread *thread, const struct event *event)
{
	struct process *process = thread->process;
	uint64_t cpu_ns = 0;

	process->lacks_cpu |= !read_cpu_time(event, &cpu_ns);
	process->cpu_ns += cpu_ns - min_u64(thread->earlier_cpu_ns, cpu_ns);
	/* The first thread is reported last, with the status of them all. */
	if (event->tid == process->pid || process->ending.kind == EVENT_ATTACHED)
		process->ending = (struct ending){
			event->kind, event->kind == EVENT_EXITED   ? event->exit_status
				     : event->kind == EVENT_KILLED ? event->signal.number
								   : 0};
	leave_process(overview, thread, event->is_selected);
}

/* Calls */

static bool writes_to_stderr(const struct event *entry)
{
	const struct descriptor_table *table = entry->thread->effects->descriptors;
	int fd = (int)entry->call->args[0];

	if (!call_takes(entry->call, ARG_TO) || fd <= STDERR_FILENO)
		return call_takes(entry->call, ARG_TO) && fd == STDERR_FILENO;

	const struct descriptor *own = descriptors_find(table, fd),
				*standard = descriptors_find(table, STDERR_FILENO);
	return own && standard && own->file == standard->file;
}

static void take_success(struct overview *overview, struct process *process,
			 const struct event *exit)
{
	const struct call *call = exit->call;
	bool is_use = call_has(call, CALL_OPENS) || call_has(call, CALL_CREATES) ||
		      call_has(call, CALL_TRUNCATES) || call_takes(call, ARG_REMOVES);

	/* Reading a name has its price, and only a process that has failed can be searching. */
	if (!is_use && !call_has(call, CALL_EXECS) && !failures_is_searching(process))
		return;

	const char *path = effects_last_name(exit);
	if (!path)
		return;
	files_note(&overview->files, exit);
	files_note_found(&overview->files, path);
	failures_note_found(process, path);
}

static void take_exit(struct overview *overview, struct process *process, const struct event *exit)
{
	const struct connection_news *news = &exit->thread->effects->news;
	const struct call *call = exit->call;

	addresses_note(overview->addresses, news);
	if (news->error) {
		failures_note(&overview->failures, process, exit, news->error,
			      news->remote ? news->remote : news->served);
	} else if (call->error) {
		files_note(&overview->files, exit);
		failures_note(&overview->failures, process, exit, call->error,
			      effects_last_name(exit));
	} else if (call->syscall && call->syscall->classes & CLASS_FILE) {
		take_success(overview, process, exit);
	}
}

static void take_call(struct overview *overview, struct thread *thread, const struct event *event)
{
	struct process *process =
		thread->process ? thread->process
				: map_get(&overview->living, (uint64_t)event->thread->process);
	const struct call *call = event->call;
	uint32_t limit = overview->options.string_limit;

	if (event->kind == EVENT_CALL_ENTRY) {
		if (call_has(call, CALL_EXECS))
			thread->is_command_whole =
				process_read_command(event, limit, &thread->next_command);
		else if (event->is_selected && writes_to_stderr(event))
			failures_note_message(process, event, limit);
		return;
	}
	if (call->state != CALL_RETURNED)
		return;
	if (event->is_selected)
		take_exit(overview, process, event);
	if (call_has(call, CALL_EXECS) && !call->error) {
		const char *path = effects_name(event, 0);

		if (!thread->next_command.length && path)
			buffer_add(&thread->next_command, path, strlen(path) + 1);
		SWAP(process->command, thread->next_command);
		process->is_command_cut = !thread->is_command_whole;
		process->is_copy = false;
		failures_forget(process);
		process->ending = (struct ending){0};
	}
}

/* The sink */

static void accept_event(struct sink *sink, const struct event *event)
{
	struct overview *overview = overview_of(sink);
	struct thread *thread = sink_slot(sink, event->thread);

	overview->latest_ns = max_u64(overview->latest_ns, event->monotonic_ns);
	gaps_note(&overview->gaps, event);
	if (event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_EXIT)
		take_call(overview, thread, event);
	else if (event->kind == EVENT_ATTACHED)
		begin_thread(overview, thread, event);
	else if (event_is(event, EVENT_ENDS_THREAD))
		end_thread(overview, thread, event);
}

/* One that is still in its process has been replaced by an execve, or its recording breaks off. */
static void forget_thread(struct sink *sink, void *slot)
{
	struct thread *thread = slot;

	if (thread->process)
		thread->process->lacks_cpu = true;
	leave_process(overview_of(sink), thread, false);
	buffer_release(&thread->next_command);
}

static bool finish_overview(struct sink *sink)
{
	struct overview *overview = overview_of(sink);
	struct fields out = {&overview->output->pending, overview->options.as_json};
	bool is_full = overview->options.is_full || out.as_json;

	failures_write(out, &overview->failures, is_full);
	gaps_write(out, &overview->gaps);
	processes_write(out, &overview->tree, is_full);
	files_write(out, &overview->files, is_full);
	addresses_write(out, overview->addresses, is_full);
	output_flush(overview->output);

	failures_release(&overview->failures);
	processes_release(&overview->tree);
	files_release(&overview->files);
	name_table_release(&overview->addresses[0]);
	name_table_release(&overview->addresses[1]);
	map_release(&overview->living, NULL);
	free(overview);
	return true;
}

struct sink *overview_new(const struct overview_options *options, struct output *output)
{
	struct overview *overview = xcalloc(1, sizeof *overview);

	*overview = (struct overview){.sink = {.accept = accept_event,
					       .forget = forget_thread,
					       .finish = finish_overview,
					       .slot_size = sizeof(struct thread),
					       .needs = NEEDS_DESCRIPTORS | NEEDS_CIRCUMSTANCES |
							NEEDS_PROCESS | NEEDS_RECENT_NAME |
							NEEDS_OPERATIONS | NEEDS_UNSELECTED},
				      .options = *options,
				      .output = output};
	return &overview->sink;
}
