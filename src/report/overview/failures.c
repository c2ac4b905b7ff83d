#include "report/overview/failures.h"

#include "abi/names.h"
#include "base/files.h"
#include "base/memory.h"
#include "model/effects.h"
#include "report/format.h"
#include "report/gaps.h"
#include "report/overview/files.h"
#include "report/overview/messages.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#define KEPT_FAILURES 64   /* Of each process. */
#define SEARCH_PATIENCE 64 /* Calls on files that succeed. */
#define FAILURES_OF_INCIDENT 2
#define INCIDENT_LIMIT 64
#define SHOWN_INCIDENTS 3
#define SHOWN_UNUSUAL 4

enum evidence {
	EVIDENCE_ERROR_NAMED = 1,
	EVIDENCE_UNUSUAL = 2,
	EVIDENCE_CAUSE = 3,
	EVIDENCE_FILE_NAMED = 4,
	/* For an incident. */
	EVIDENCE_COMPLAINT = 3,
	EVIDENCE_CRASH = 3,
	EVIDENCE_ENDS_RUN = 100,
};

struct failure {
	const struct syscall *syscall;
	int error;
	char *subject, *cause;
	uint64_t count, serial;
	bool is_search;
	uint64_t message_position;
	unsigned evidence;
};

struct process_story {
	struct failure latest[KEPT_FAILURES];
	size_t count;
	unsigned search_steps_left;
	struct messages messages;
	/* Of the last child that has ended badly. */
	uint64_t culprit, culprit_serial, culprit_position;
	bool culprit_is_explained;
};

struct incident {
	uint64_t serial, count;
	pid_t pid;
	char *name, *message;
	struct ending ending;
	struct failure failures[FAILURES_OF_INCIDENT];
	unsigned evidence;
};

struct unusual_failure {
	struct named_record named;
	struct failure failure;
	pid_t pid;
	char *name;
};

static void release_failure(struct failure *failure)
{
	free(failure->subject);
	free(failure->cause);
	*failure = (struct failure){0};
}

/* While a process runs */

static struct process_story *story_of(struct process *process)
{
	return process->story ? process->story
			      : (process->story = xcalloc(1, sizeof *process->story));
}

/* Programs ask for these, and go on. */
static bool is_routine(const struct call *call, int error, const char *subject)
{
	if (call_has(call, CALL_FORKS))
		return errno_means_restart(error) || error == ENOSYS;
	if (subject && file_is_noise(subject) && !call->cause)
		return error != ENOENT || !strstr(base_name(subject), ".so");
	switch (error) {
	case EAGAIN:
	case EALREADY:
	case ECHILD:
	case EINPROGRESS:
	case EINTR:
	case EINVAL:
	case ENODATA:
	case ENOSYS:
	case ENOTTY:
	case EOPNOTSUPP:
	case ESPIPE:
	case ETIME:
	case ECANCELED:
		return true;
	case EMFILE:
	case ENFILE:
	case ENOMEM:
	case ENOSPC:
	case EDQUOT:
	case EFBIG:
	case EIO:
		return false;
	default:
		return !subject || errno_means_restart(error);
	}
}

static bool is_unusual(const struct failure *failure)
{
	int error = failure->error;

	if (failure->syscall->classes & CLASS_NET)
		return true;
	return failure->cause ||
	       (error != ENOENT && error != ENOTDIR && error != EEXIST && error != EISDIR &&
		error != ENOEXEC && error != ENXIO && error != ENOTEMPTY);
}

static bool is_same_search(const struct failure *failure, const char *path)
{
	return failure->error == ENOENT && !failure->cause && failure->subject &&
	       strcmp(base_name(failure->subject), base_name(path)) == 0;
}

static bool are_same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static struct failure take_failure(struct process_story *story, size_t index)
{
	struct failure taken = story->latest[index];

	memmove(story->latest + index, story->latest + index + 1,
		(--story->count - index) * sizeof taken);
	return taken;
}

static void drop_failure(struct process_story *story, size_t index)
{
	struct failure dropped = take_failure(story, index);

	release_failure(&dropped);
}

static char *copy_of(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

static void spell_key(struct buffer *key, const struct failure *failure)
{
	buffer_printf(key, "%s %d %s", failure->syscall->name, failure->error,
		      failure->cause     ? failure->cause
		      : failure->subject ? failure->subject
					 : "");
}

static void count_unusual(struct failures *failures, const struct process *process,
			  const struct failure *failure)
{
	AUTO_BUFFER struct buffer key = {0};

	spell_key(&key, failure);

	struct unusual_failure *unusual =
		name_table_get(&failures->unusual, buffer_string(&key), sizeof *unusual);
	if (unusual && !unusual->failure.count++) {
		*unusual = (struct unusual_failure){unusual->named,
						    {failure->syscall, failure->error,
						     copy_of(failure->subject),
						     copy_of(failure->cause), .count = 1},
						    process->pid,
						    xstrdup(process_name(process))};
	}
}

void failures_note(struct failures *failures, struct process *process, const struct event *exit,
		   int error, const char *subject)
{
	const struct call *call = exit->call;

	if (!call->syscall || is_routine(call, error, subject))
		return;

	/* What SO_ERROR gives is the outcome of a connect. */
	const struct syscall *syscall =
		call->error
			? call->syscall
			: syscall_by_number(call->abi,
					    (uint64_t)syscall_number_by_name(call->abi, "connect"));
	struct process_story *story = story_of(process);
	size_t index = story->count;
	story->search_steps_left = error == ENOENT ? SEARCH_PATIENCE : story->search_steps_left;
	while (index-- && !(story->latest[index].error == error &&
			    are_same(story->latest[index].cause, call->cause) &&
			    (are_same(story->latest[index].subject, subject) ||
			     (subject && is_same_search(&story->latest[index], subject)))))
		continue;

	struct failure failure =
		index < story->count
			? take_failure(story, index)
			: (struct failure){syscall ? syscall : call->syscall, error,
					   copy_of(subject), copy_of(call->cause),
					   .message_position = messages_end(&story->messages)};
	if (story->count == KEPT_FAILURES)
		drop_failure(story, 0);
	failure.is_search |= !are_same(failure.subject, subject);
	failure.count++;
	failure.serial = ++failures->last_serial;
	story->latest[story->count++] = failure;
	if (is_unusual(&failure))
		count_unusual(failures, process, &failure);
}

bool failures_is_searching(struct process *process)
{
	return process->story && process->story->search_steps_left &&
	       process->story->search_steps_left--;
}

void failures_note_found(struct process *process, const char *path)
{
	struct process_story *story = process->story;

	for (size_t i = story ? story->count : 0; i--;) {
		if (is_same_search(&story->latest[i], path))
			drop_failure(story, i);
	}
}

void failures_note_birth(struct process *parent)
{
	if (parent->story)
		parent->story->culprit_is_explained = false;
}

void failures_note_message(struct process *process, const struct event *entry, uint32_t limit)
{
	messages_add(&story_of(process)->messages, entry, limit);
}

/* At its end */

static const char *find_mention(struct messages *messages, const struct failure *failure)
{
	const char *subject = failure->subject;
	const char *port = subject && *subject != '/' ? strrchr(subject, ':') : NULL;

	if (!subject)
		return NULL;
	return messages_find(messages, failure->message_position,
			     port ? port + 1 : base_name(subject));
}

static void weigh(struct messages *messages, struct failure *failure)
{
	failure->evidence =
		(find_mention(messages, failure) ? EVIDENCE_FILE_NAMED : 0) +
		(failure->cause ? EVIDENCE_CAUSE : 0) +
		(is_unusual(failure) ? EVIDENCE_UNUSUAL : 0) +
		(messages_find(messages, failure->message_position, strerror(failure->error))
			 ? EVIDENCE_ERROR_NAMED
			 : 0);
}

/* The best of those that came after SERIAL, and of equals the latest. */
static bool take_best(struct process_story *story, uint64_t serial, unsigned least,
		      struct failure *best)
{
	size_t chosen = SIZE_MAX;

	for (size_t i = 0; i < story->count; i++) {
		if (story->latest[i].serial > serial && story->latest[i].evidence >= least) {
			least = story->latest[i].evidence;
			chosen = i;
		}
	}
	if (chosen != SIZE_MAX)
		*best = take_failure(story, chosen);
	return chosen != SIZE_MAX;
}

static bool has_crashed(struct ending ending)
{
	return ending.kind == EVENT_KILLED && ending.code != SIGTERM && ending.code != SIGINT &&
	       ending.code != SIGHUP;
}

static void free_incident(struct incident *incident)
{
	for (size_t i = 0; i < FAILURES_OF_INCIDENT; i++)
		release_failure(&incident->failures[i]);
	free(incident->name);
	free(incident->message);
	free(incident);
}

/* NULL if it has only passed a child's failure on. */
static struct incident *judge(struct process *process)
{
	struct process_story *story = story_of(process);
	struct incident *incident = xcalloc(1, sizeof *incident);
	struct failure *first = &incident->failures[0];
	bool follows_child = story->culprit_is_explained, is_complaint;
	uint64_t serial = follows_child ? story->culprit_serial : 0;

	for (struct failure *each = story->latest; each < story->latest + story->count; each++) {
		/* make looks for the target that its child has not made, and names it. */
		if (!follows_child || !(each->syscall->classes & CLASS_ANY_STAT))
			weigh(&story->messages, each);
	}
	if (take_best(story, serial, follows_child ? EVIDENCE_FILE_NAMED : EVIDENCE_UNUSUAL, first))
		take_best(story, serial,
			  first->evidence >= EVIDENCE_FILE_NAMED ? first->evidence - 1
								 : EVIDENCE_UNUSUAL,
			  &incident->failures[1]);
	incident->message =
		messages_choose(&story->messages, follows_child ? story->culprit_position : 0,
				find_mention(&story->messages, first), &is_complaint);
	if (follows_child && !first->syscall) {
		free_incident(incident);
		return NULL;
	}
	/* With nothing else to go by, its last failure is shown as no more than that. */
	if (!first->syscall && !incident->message && !has_crashed(process->ending))
		take_best(story, story->count ? story->latest[story->count - 1].serial - 1 : 0, 0,
			  first);
	incident->evidence = (first->evidence >= EVIDENCE_UNUSUAL ? first->evidence : 0) +
			     (is_complaint ? EVIDENCE_COMPLAINT : incident->message != NULL) +
			     (has_crashed(process->ending) ? EVIDENCE_CRASH : 0);
	incident->count = 1;
	incident->pid = process->pid;
	incident->name = xstrdup(process_name(process));
	incident->ending = process->ending;
	return incident;
}

static int by_evidence(const void *left, const void *right)
{
	const struct incident *a = *(struct incident *const *)left,
			      *b = *(struct incident *const *)right;

	if (a->evidence != b->evidence)
		return a->evidence > b->evidence ? -1 : 1;
	return a->serial > b->serial ? -1 : 1;
}

/* Returns its serial. */
static uint64_t add_incident(struct failures *failures, struct incident *incident)
{
	for (size_t i = 0; i < failures->incident_count; i++) {
		struct incident *other = failures->incidents[i];

		if (are_same(other->name, incident->name) &&
		    are_same(other->message, incident->message) &&
		    other->ending.code == incident->ending.code &&
		    are_same(other->failures->subject, incident->failures->subject)) {
			other->count++;
			free_incident(incident);
			return other->serial;
		}
	}
	if (failures->incident_count == INCIDENT_LIMIT) {
		qsort(failures->incidents, INCIDENT_LIMIT, sizeof(struct incident *), by_evidence);
		free_incident(failures->incidents[--failures->incident_count]);
		failures->incidents_left_out++;
	}
	failures->incidents = array_grow(failures->incidents, failures->incident_count,
					 &failures->incident_capacity, sizeof(struct incident *));
	failures->incidents[failures->incident_count++] = incident;
	return incident->serial = ++failures->last_serial;
}

static void blame(struct failures *failures, struct process *process, uint64_t culprit,
		  bool is_explained)
{
	struct process *parent = process->parent;

	for (size_t i = 0; !parent->parent && i < failures->incident_count; i++)
		failures->incidents[i]->evidence +=
			failures->incidents[i]->serial == culprit ? EVIDENCE_ENDS_RUN : 0;
	if (!parent->thread_count || (!is_explained && story_of(parent)->culprit_is_explained))
		return;

	struct process_story *story = story_of(parent);
	story->culprit = culprit;
	story->culprit_is_explained = is_explained;
	story->culprit_serial = failures->last_serial;
	story->culprit_position = messages_end(&story->messages);
}

static void tell_of(struct failures *failures, struct process *process)
{
	struct incident *incident = judge(process);
	bool is_explained = !incident || incident->evidence;

	/* Such as a grep or a test that says no. */
	if (!is_explained && process->parent->parent) {
		free_incident(incident);
		return;
	}
	blame(failures, process,
	      incident ? add_incident(failures, incident) : process->story->culprit, is_explained);
}

void failures_end_process(struct failures *failures, struct process *process, bool is_selected)
{
	/* A writer whose reader has had enough. */
	bool is_cut_off = process->ending.kind == EVENT_KILLED && process->ending.code == SIGPIPE &&
			  process->parent->parent;

	if (is_selected && ending_is_bad(process->ending) && !is_cut_off)
		tell_of(failures, process);
	failures_forget(process);
}

void failures_forget(struct process *process)
{
	if (!process->story)
		return;
	while (process->story->count)
		drop_failure(process->story, process->story->count - 1);
	buffer_release(&process->story->messages.text);
	free(process->story);
	process->story = NULL;
}

/* Writing */

static void describe_failure(struct fields out, const char *label, const struct failure *failure)
{
	AUTO_BUFFER struct buffer name = {0};

	format_call_name(&name, failure->syscall, 0);
	field_text(out, "name", label, buffer_string(&name));
	field_text(out, "subject", " ",
		   failure->is_search && !out.as_json ? base_name(failure->subject)
						      : failure->subject);
	field_text(out, "errno", ": ", errno_name((uint64_t)failure->error));
	fields_words(out, " (%s)", strerror(failure->error));
	field_number(out, "count", failure->count > 1 ? ", " : JSON_ONLY, failure->count);
	fields_words(out, "%s", failure->count > 1 ? " times" : "");
	field_flag(out, "search", " in several folders", failure->is_search);
	field_sentence(out, "cause", "; ", failure->cause);
}

static void write_incident(struct fields out, struct failures *failures,
			   const struct incident *incident)
{
	fields_begin_line(out, "overview_failure");
	field_text(out, "comm", "  ", incident->name);
	field_signed(out, "pid", " (", incident->pid);
	describe_ending(out, ") ", incident->ending);
	field_number(out, "count", incident->count > 1 ? "; processes that did so: " : JSON_ONLY,
		     incident->count);
	field_sentence(out, "message", "; it wrote: ", incident->message);
	fields_open(out, "calls", '[');
	for (const struct failure *failure = incident->failures;
	     failure < incident->failures + FAILURES_OF_INCIDENT && failure->syscall; failure++) {
		bool is_only_last = failure->evidence < EVIDENCE_UNUSUAL;
		AUTO_BUFFER struct buffer key = {0};

		fields_open(out, NULL, '{');
		describe_failure(out, is_only_last ? "\n    its last failure: " : "\n    ",
				 failure);
		field_flag(out, "only_last", JSON_ONLY, is_only_last);
		fields_close(out, '}');
		spell_key(&key, failure);

		struct unusual_failure *told =
			name_table_find(&failures->unusual, buffer_string(&key));
		if (told)
			told->failure.count = 0;
	}
	fields_close(out, ']');
	fields_end_line(out);
}

static int by_cause_then_count(const void *left, const void *right)
{
	const struct failure *a = &(*(struct unusual_failure *const *)left)->failure;
	const struct failure *b = &(*(struct unusual_failure *const *)right)->failure;

	if (!a->count != !b->count || !a->cause != !b->cause)
		return !a->count != !b->count ? !a->count - !b->count : !a->cause - !b->cause;
	return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
				    : compare_records_by_age(left, right);
}

/* Returns how many there are. */
static size_t write_unusual(struct fields out, const struct failures *failures, size_t limit)
{
	AUTO_FREE void **sorted = name_table_sort(&failures->unusual, by_cause_then_count);
	size_t count = 0;

	for (const struct unusual_failure *each; (each = sorted[count]) && each->failure.count;
	     count++) {
		if (count >= limit)
			continue;
		fields_words(out, "%s",
			     count                      ? ""
			     : failures->incident_count ? "Other unusual failures:\n"
							: "Unusual failures:\n");
		fields_begin_line(out, "overview_error");
		field_text(out, "comm", "  ", each->name);
		field_signed(out, "pid", " (", each->pid);
		describe_failure(out, "): ", &each->failure);
		fields_end_line(out);
	}
	if (count > limit)
		fields_words(out, "  and %zu more, which -v shows\n", count - limit);
	return count;
}

void failures_write(struct fields out, struct failures *failures, bool is_full)
{
	size_t count = failures->incident_count,
	       shown = is_full ? count : min_u64(count, SHOWN_INCIDENTS);

	if (count) {
		qsort(failures->incidents, count, sizeof(struct incident *), by_evidence);
		fields_words(out, "Failures that probably mattered:\n");
	}
	for (size_t i = 0; i < shown; i++)
		write_incident(out, failures, failures->incidents[i]);
	if (count > shown)
		fields_words(out, "  and %zu more, which -v shows\n", count - shown);
	if (!write_unusual(out, failures, is_full ? SIZE_MAX : SHOWN_UNUSUAL) && !count)
		fields_words(out, "No failure stands out.\n");
	gaps_write_left_out(out, "failures",
			    failures->incidents_left_out + failures->unusual.refusals);
}

void failures_release(struct failures *failures)
{
	while (failures->incident_count)
		free_incident(failures->incidents[--failures->incident_count]);
	free(failures->incidents);
	MAP_FOR_EACH(&failures->unusual.records, struct unusual_failure, unusual) {
		release_failure(&unusual->failure);
		free(unusual->name);
	}
	name_table_release(&failures->unusual);
}
