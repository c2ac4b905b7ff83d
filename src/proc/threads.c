#include "proc/threads.h"

#include "base/memory.h"
#include "proc/listing.h"
#include <signal.h>

static pid_t *as_our_ids(pid_t *entries)
{
	pid_t *kept = entries;

	for (const pid_t *entry = entries; *entry; entry++) {
		*kept = proc_tid_of(*entry);
		kept += *kept != 0;
	}
	*kept = 0;
	return entries;
}

pid_t *proc_list_threads(pid_t tid)
{
	AUTO_BUFFER struct buffer path = {0};

	return as_our_ids(proc_list_entries(proc_path(&path, tid, "task")));
}

pid_t *proc_list_processes(void)
{
	return as_our_ids(proc_list_entries(proc_top()));
}

long proc_status_number(pid_t tid, const char *key)
{
	AUTO_BUFFER struct buffer status = {0};
	const char *value =
		proc_read(tid, "status", &status) == 0 ? proc_field(&status, key) : NULL;

	return value ? strtol(value, NULL, 10) : -1;
}

pid_t proc_process_of(pid_t tid)
{
	return proc_tid_of((pid_t)proc_status_number(tid, "Tgid"));
}

pid_t proc_parent_of(pid_t tid)
{
	return proc_tid_of((pid_t)proc_status_number(tid, "PPid"));
}

pid_t proc_tracer_of(pid_t tid)
{
	return proc_tid_of((pid_t)proc_status_number(tid, "TracerPid"));
}

pid_t proc_our_id(pid_t tid, const char *key)
{
	AUTO_BUFFER struct buffer status = {0};

	proc_read(tid, "status", &status);
	return proc_id_at(&status, key, proc_outer_levels());
}

pid_t proc_own_id(pid_t tid, const char *key)
{
	AUTO_BUFFER struct buffer status = {0};
	pid_t innermost = 0;

	if (proc_read(tid, "status", &status) < 0)
		return 0;

	/* A kernel without pid namespaces has no such lines. */
	char *next = (char *)proc_field(&status, key);
	if (!next)
		return strcmp(key, "NStgid") == 0 ? proc_process_of(tid) : tid;
	while (*next && *next != '\n')
		innermost = (pid_t)strtol(next, &next, 10);
	return innermost;
}

static void add_if_called(struct buffer *found, pid_t tid, pid_t own_id)
{
	if (proc_own_id(tid, "NSpid") == own_id)
		buffer_add(found, &tid, sizeof tid);
}

static bool is_in_inner_namespace(pid_t pid)
{
	AUTO_BUFFER struct buffer status = {0};

	proc_read(pid, "status", &status);
	return proc_id_at(&status, "NSpid", proc_outer_levels() + 1);
}

pid_t *proc_list_namesakes(pid_t own_id)
{
	AUTO_FREE pid_t *processes = proc_list_processes();
	struct buffer found = {0};

	if (!is_in_inner_namespace(own_id))
		add_if_called(&found, own_id, own_id);
	for (const pid_t *pid = processes; *pid; pid++) {
		/* The link is quicker to read, but only for our own processes. */
		if (proc_same_namespace(*pid, PROC_SELF, "ns/pid") || !is_in_inner_namespace(*pid))
			continue;

		AUTO_FREE pid_t *threads = proc_list_threads(*pid);
		for (const pid_t *tid = threads; *tid; tid++)
			add_if_called(&found, *tid, own_id);
	}
	buffer_add(&found, &(pid_t){0}, sizeof(pid_t));
	return (pid_t *)found.data;
}

bool proc_mask_has(struct buffer *status, const char *key, unsigned bit)
{
	const char *mask = proc_field(status, key);

	return mask && strtoull(mask, NULL, 16) >> bit & 1;
}

enum signal_disposition proc_signal_disposition(pid_t tid, int signal)
{
	AUTO_BUFFER struct buffer status = {0};

	if (proc_read(tid, "status", &status) < 0 ||
	    proc_mask_has(&status, "SigCgt", (unsigned)signal - 1))
		return SIGNAL_CAUGHT;
	return proc_mask_has(&status, "SigIgn", (unsigned)signal - 1) || signal == SIGCHLD ||
			       signal == SIGCONT || signal == SIGURG || signal == SIGWINCH
		       ? SIGNAL_IGNORED
		       : SIGNAL_DEFAULT;
}

int64_t proc_sleep_count(pid_t tid)
{
	AUTO_BUFFER struct buffer status = {0};

	proc_read(tid, "status", &status);

	const char *state = proc_field(&status, "State");
	const char *count = proc_field(&status, "voluntary_ctxt_switches");
	if (!state || !count)
		return 0;
	return *state == 'R' ? -1 : strtoll(count, NULL, 10);
}

uint64_t proc_stat_field(pid_t tid, unsigned number)
{
	AUTO_BUFFER struct buffer stat = {0};
	/* The second field, the name, may hold anything. */
	const char *field =
		proc_read(tid, "stat", &stat) == 0 ? strrchr(buffer_string(&stat), ')') : NULL;

	for (unsigned i = 2; field && i < number; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

bool proc_same_namespace(pid_t a, pid_t b, const char *link)
{
	AUTO_BUFFER struct buffer first = {0};
	AUTO_BUFFER struct buffer second = {0};

	proc_read_link(a, link, &first);
	proc_read_link(b, link, &second);
	return strcmp(buffer_string(&first), buffer_string(&second)) == 0;
}

bool proc_sees_all_processes(void)
{
	const ino_t first_namespace = 0xeffffffc;
	struct stat ours;

	return proc_stat(PROC_SELF, "ns/pid", &ours) == 0 && ours.st_ino == first_namespace;
}

bool proc_children_share_pids(void)
{
	AUTO_BUFFER struct buffer ours = {0};
	AUTO_BUFFER struct buffer theirs = {0};

	proc_read_link(PROC_SELF, "ns/pid", &ours);
	proc_read_link(PROC_SELF, "ns/pid_for_children", &theirs);
	return strcmp(buffer_string(&ours), buffer_string(&theirs)) == 0;
}

/* Types are small, and the first value is never 0, so only wide words leave the second half empty.
 */
static size_t read_vector(pid_t tid, struct buffer *vector)
{
	uint32_t halves[2];

	if (proc_read(tid, "auxv", vector) < 0 || vector->length < sizeof halves)
		return 0;
	memcpy(halves, vector->data, sizeof halves);
	return halves[1] ? sizeof(uint32_t) : sizeof(uint64_t);
}

size_t proc_word_size(pid_t tid)
{
	AUTO_BUFFER struct buffer vector = {0};

	return read_vector(tid, &vector);
}

uint64_t proc_auxiliary_value(pid_t tid, uint64_t type)
{
	AUTO_BUFFER struct buffer vector = {0};
	size_t word = read_vector(tid, &vector);

	for (size_t at = 0; word && at + 2 * word <= vector.length; at += 2 * word) {
		uint64_t found = 0;
		uint64_t value = 0;

		memcpy(&found, vector.data + at, word);
		memcpy(&value, vector.data + at + word, word);
		if (found == type)
			return value;
	}
	return 0;
}
