/* The top of the report: the deadlocks, or else the chain of waits, and what is not known. */
#include "report/hang/parts.h"

#define CHAIN_LIMIT 32
/* A thread that watches more than this does not wait for any one of them. */
#define FEW_RESOURCES 8

/* One step of a chain. */
struct link {
	const struct resource *resource; /* NULL for a lock. */
	const struct holder *holder;     /* NULL if none is known. */
	struct blocked_thread *next;     /* NULL if it is none of the threads. */
	unsigned length; /* Of the chain from here. 0 if the thread waits for nothing known. */
};

static void consider(struct link *best, struct link link)
{
	if (link.length > best->length)
		*best = link;
}

static unsigned length_from(const struct wait_graph *graph, struct blocked_thread *thread,
			    unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH bounds it. */
static struct blocked_thread *busiest_of(const struct wait_graph *graph,
					 const struct blocked_process *process, unsigned depth)
{
	struct blocked_thread *best = process->leader;

	for (size_t i = 0; i < process->run.count; i++) {
		if (length_from(graph, process->run.threads[i], depth) >
		    length_from(graph, best, depth))
			best = process->run.threads[i];
	}
	return best;
}

/* A step to a holder counts twice, so that it beats a wait for nobody in particular. */
/* NOLINTNEXTLINE(misc-no-recursion): DEPTH bounds it. */
static struct link link_from(const struct wait_graph *graph, const struct blocked_thread *thread,
			     unsigned depth)
{
	struct link best = {.length = waits_for_holder(thread)};

	if (thread->awaited)
		return (struct link){.next = thread->awaited,
				     .length = 2 + length_from(graph, thread->awaited, depth + 1)};
	for (size_t i = 0; thread->resources.count <= FEW_RESOURCES && i < thread->resources.count;
	     i++) {
		const struct resource *resource = &thread->resources.items[i];
		size_t count = min_u64(resource->holder_count,
				       resource->kind == RESOURCE_SEMAPHORE ? 1 : SIZE_MAX);

		if (!resource_is_awaited(resource))
			continue;
		consider(&best, (struct link){resource, NULL, NULL, 1});
		for (const struct holder *holder = resource->holders;
		     holder < resource->holders + count; holder++) {
			const struct blocked_process *process = wait_graph_holder(graph, holder);
			struct blocked_thread *next =
				process ? busiest_of(graph, process, depth + 1) : NULL;

			if (process != thread->family)
				consider(&best, (struct link){resource, holder, next,
							      2 + (next ? length_from(graph, next,
										      depth + 1)
									: 0)});
		}
	}
	return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH bounds it. */
static unsigned length_from(const struct wait_graph *graph, struct blocked_thread *thread,
			    unsigned depth)
{
	if (!thread->chain_length && depth < CHAIN_LIMIT) {
		thread->chain_length = 1;
		thread->chain_length += link_from(graph, thread, depth).length;
	}
	return thread->chain_length ? thread->chain_length - 1 : 0;
}

static void name_party(struct fields out, const char *name, pid_t id)
{
	field_text(out, NULL, "", name && *name ? name : "thread");
	fields_words(out, " (%d)", id);
}

static void name_thread(struct fields out, const struct blocked_thread *thread)
{
	name_party(out, thread->given_name ? thread->given_name : thread->name, thread->tid);
}

/* Whether the process is known to do nothing about the other end of RESOURCE. */
static bool neglects(const struct blocked_process *process, const struct resource *resource)
{
	for (size_t i = 0; i < process->run.count; i++) {
		const struct blocked_thread *thread = process->run.threads[i];

		if (!thread->in_call && thread->state != 'T')
			return false;
		for (size_t j = 0; j < thread->resources.count; j++) {
			if (thread->resources.items[j].escapes & ESCAPE_PROGRESS &&
			    thread->state != 'T')
				return false;
		}
	}
	return !(resource->escapes & ESCAPE_PROGRESS);
}

/* Returns whether it has ended with the holder's name. */
static bool tell_resource(struct fields out, const struct link *link)
{
	/* clang-format off */
	static const struct {
		const char *what, *before, *neglect;
		bool has_name;
	} phrases[RESOURCE_KIND_COUNT] = {
		[RESOURCE_CHILD] = {"for", " ", NULL, false},
		[RESOURCE_PIPE_DATA] = {"for data in a pipe", " that ", " is not writing to", false},
		[RESOURCE_PIPE_ROOM] = {"for room in a pipe", " that ", " is not reading", false},
		[RESOURCE_FIFO_OPENER] = {"for someone to open", "", NULL, true},
		[RESOURCE_SOCKET_DATA] = {"for data on", " from ", NULL, true},
		[RESOURCE_SOCKET_ROOM] = {"for room in a socket", " that ", " is not reading", false},
		[RESOURCE_CONNECTION] = {"for a connection on", "", NULL, true},
		[RESOURCE_FILE_LOCK] = {"for a lock on", ", held by ", NULL, true},
		[RESOURCE_SEMAPHORE] = {"for a SysV semaphore", ", last used by ", NULL, false},
		[RESOURCE_SHARED_FUTEX] = {"on a futex in memory", " that it shares with ", NULL, false},
		[RESOURCE_DESCRIPTOR] = {"for", "", NULL, true},
		[RESOURCE_MOUNT] = {"for the file system at", ", served by ", NULL, true},
	};
	/* clang-format on */
	const struct resource *resource = link->resource;
	__auto_type phrase = &phrases[resource->kind];

	fields_words(out, "%s", phrase->what);
	if (phrase->has_name)
		field_text(out, NULL, " ", resource->name ? resource->name : "a descriptor");
	if (!link->holder) {
		fields_words(out, "%s", resource->kind == RESOURCE_CHILD ? " a child" : "");
		return false;
	}
	fields_words(out, "%s", phrase->before);
	if (link->next)
		name_thread(out, link->next);
	else
		name_party(out, link->holder->name, link->holder->pid);
	if (phrase->neglect)
		fields_words(out, "%s",
			     link->next && neglects(link->next->family, resource) ? phrase->neglect
										  : " has open");
	return !phrase->neglect;
}

static void tell_lock(struct fields out, const struct blocked_thread *thread)
{
	if (thread->lock.kind == LOCK_JOIN) {
		fields_words(out, thread->awaited ? "to join " : "to join a thread");
	} else {
		fields_words(out, "for %s", lock_kind_name(thread->lock.kind));
		field_text(out, NULL, " ", thread->lock.name);
		fields_words(out, "%s",
			     thread->awaited                    ? ", held by "
			     : thread->absence == HOLDER_EXITED ? ", whose holder has exited"
								: "");
	}
	if (thread->awaited)
		name_thread(out, thread->awaited);
}

static void tell_root(struct fields out, const struct blocked_thread *root)
{
	name_thread(out, root);
	if (root->state == 'T' || !root->in_call)
		fields_words(out, " is %s",
			     root->state ? blocked_thread_state(root) : "in no recorded call");
	else
		field_text(out, NULL, " is in ",
			   root->syscall ? root->syscall->name : "an unknown call");
	fields_words(out, ".\n");
}

/* From whichever thread of the processes that were asked for has the longest. */
static size_t write_chain(const struct wait_graph *graph, struct fields out,
			  pid_t tids[CHAIN_LIMIT + 1])
{
	struct blocked_thread *thread = NULL;
	size_t count = 0;

	for (const struct blocked_process *each = graph->processes;
	     each < graph->processes + graph->process_count; each++) {
		struct blocked_thread *busiest =
			each->leader->was_followed ? NULL : busiest_of(graph, each, 0);

		if (busiest &&
		    length_from(graph, busiest, 0) > (thread ? length_from(graph, thread, 0) : 0))
			thread = busiest;
	}
	if (!thread)
		return 0;
	name_thread(out, thread);
	for (bool is_new = true, ends_in_name = true; thread && is_new && count < CHAIN_LIMIT;) {
		struct link link = link_from(graph, thread, 0);

		tids[count++] = thread->tid;
		if (!link.length || thread->state == 'T')
			break;
		if (count > 1 && !ends_in_name) {
			fields_words(out, "; ");
			name_thread(out, thread);
		}
		fields_words(out, count > 1 && ends_in_name ? ", which waits " : " waits ");
		ends_in_name = !link.resource || tell_resource(out, &link);
		if (!link.resource)
			tell_lock(out, thread);
		thread = link.next;
		for (size_t i = 0; thread && i < count; i++)
			is_new &= tids[i] != thread->tid;
		if (!is_new)
			thread = NULL;
	}
	fields_words(out, ".\n");
	if (thread)
		tell_root(out, thread);
	return count;
}

static void write_cycle(const struct hang_page *page, const struct blocked_thread *start)
{
	bool is_deadlock = start->plight == PLIGHT_DEADLOCK;
	struct fields out = page->out;

	fields_begin_line(out, is_deadlock ? "deadlock" : "timed_cycle");
	fields_words(out, is_deadlock ? "DEADLOCK: " : "A cycle that a time-out may break: ");
	fields_open(out, "pids", '[');
	CYCLE_FOR_EACH(start, member)
		field_signed(out, NULL, member == start ? "" : " -> ", member->tid);
	fields_close(out, ']');
	fields_words(out, " -> %d", start->tid);
	fields_end_line(out);
	CYCLE_FOR_EACH(start, member) {
		if (!out.as_json)
			hang_write_waits_of(page, member);
	}
}

/* A thread that waits, with a time-out, for its own process is only idle. */
static bool is_worth_telling(const struct blocked_thread *start)
{
	return start->starts_cycle && (start->plight == PLIGHT_DEADLOCK ||
				       start->next_in_cycle != start || start->awaited);
}

static void write_absent_holders(struct fields out, const struct wait_graph *graph)
{
	struct map told = {0};

	fields_open(out, "unchecked_processes", '[');
	for (struct blocked_thread **thread = graph->threads; *thread; thread++) {
		for (size_t i = 0; i < (*thread)->resources.count; i++) {
			const struct resource *resource = &(*thread)->resources.items[i];

			for (struct holder *holder = resource->holders;
			     holder < resource->holders + resource->holder_count; holder++) {
				if ((holder->state != HOLDER_EXITED &&
				     holder->state != HOLDER_UNREADABLE) ||
				    map_get(&told, (uint64_t)holder->pid))
					continue;
				map_put(&told, (uint64_t)holder->pid, holder);
				fields_words(out, "Not checked: process ");
				describe_holder(out, holder);
				fields_words(out, ".\n");
			}
		}
	}
	fields_close(out, ']');
	map_release(&told, NULL);
}

static void write_unchecked(struct fields out, const struct wait_graph *graph)
{
	size_t count = 0;

	write_absent_holders(out, graph);
	fields_open(out, "unchecked_pids", '[');
	for (struct blocked_thread **each = graph->threads; *each; each++) {
		const struct blocked_thread *thread = *each;
		bool is_unchecked = waits_for_holder(thread) && !thread->awaited &&
				    thread->absence != HOLDER_EXITED;

		for (size_t i = 0; i < thread->resources.count && !thread->awaited; i++)
			is_unchecked |= thread->resources.items[i].escapes & ESCAPE_UNSEEN_HOLDER;
		if (is_unchecked && (count++ < FEW_RESOURCES || out.as_json))
			field_signed(out, NULL,
				     count == 1 ? "Not checked: who could end the wait of " : ", ",
				     thread->tid);
	}
	fields_close(out, ']');
	if (count > FEW_RESOURCES)
		fields_words(out, " and %zu more", count - FEW_RESOURCES);
	fields_words(out, "%s", count ? ".\n" : "");
}

static void write_summary(const struct hang_page *page, bool is_deadlocked)
{
	AUTO_BUFFER struct buffer story = {0};
	pid_t chain[CHAIN_LIMIT + 1];
	size_t length = is_deadlocked ? 0 : write_chain(&page->graph, text_fields(&story), chain);
	struct fields out = page->out;

	fields_begin_line(out, "hang_verdict");
	field_choice(out, "verdict",
		     is_deadlocked ? "deadlock"
		     : length      ? "chain"
				   : "none",
		     JSON_ONLY);
	if (!is_deadlocked)
		fields_words(out, "%sNo deadlock was found.\n", buffer_string(&story));
	if (length) {
		story.length--;
		field_text(out, "text", JSON_ONLY, buffer_string(&story));
		fields_open(out, "chain", '[');
		for (size_t i = 0; i < length; i++)
			field_signed(out, NULL, JSON_ONLY, chain[i]);
		fields_close(out, ']');
	}
	if (out.as_json || !is_deadlocked)
		write_unchecked(out, &page->graph);
	if (out.as_json)
		fields_end_line(out);
}

bool hang_write_verdict(const struct hang_page *page)
{
	bool is_deadlocked = false;

	for (struct blocked_thread **thread = page->graph.threads; *thread; thread++)
		is_deadlocked |= (*thread)->plight == PLIGHT_DEADLOCK;
	write_summary(page, is_deadlocked);
	for (enum plight plight = PLIGHT_DEADLOCK; plight; plight--) {
		for (struct blocked_thread **thread = page->graph.threads; *thread; thread++) {
			if ((*thread)->plight == plight && is_worth_telling(*thread))
				write_cycle(page, *thread);
		}
	}
	return is_deadlocked;
}
