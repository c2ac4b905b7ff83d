#include "runtimes/go.h"

#include "arch/arch.h"
#include "base/memory.h"

#define WORD sizeof(uint64_t)
#define GOROUTINE_LIMIT 1000000
#define DATA_LIMIT (UINT64_C(64) << 20)
#define REASON_LIMIT 64

/* Of a runtime.g. What follows the status has moved between versions, all together. */
enum {
	G_STACK_LOW = 0,
	G_STACK_HIGH = 8,
	G_THREAD = 48,
	G_SP = 56,
	G_IP = 64,
	G_SELF = 72,
	G_LINK = 88, /* Before 1.25, a word further on. */
	G_STATUS = 144,
	G_ID = 152,
	G_WAIT_REASON = 176,
};

/* Of a runtime.m. */
enum {
	M_FIRST_CANDIDATE = 176,
	M_LAST_CANDIDATE = 208,
};

enum status {
	STATUS_RUNNABLE = 1,
	STATUS_RUNNING,
	STATUS_SYSCALL,
	STATUS_WAITING,
	STATUS_DEAD = 6,
	STATUS_DEAD_EXTRA = 11,
	STATUS_BEING_SCANNED = 0x1000,
};

static bool is_goroutine(const struct look *look, remote_ptr g)
{
	return g && g % WORD == 0 && peek_word(look, g + G_SELF) == g;
}

static bool is_on_stack_of(const struct look *look, remote_ptr g, remote_ptr sp)
{
	return peek_word(look, g + G_STACK_LOW) <= sp && sp < peek_word(look, g + G_STACK_HIGH);
}

bool go_find_user_goroutine(const struct look *look, remote_ptr current,
			    struct go_position *position)
{
	remote_ptr thread = peek_word(look, current + G_THREAD);

	*position = (struct go_position){0};
	for (uint64_t at = M_FIRST_CANDIDATE; thread && at <= M_LAST_CANDIDATE; at += WORD) {
		remote_ptr g = peek_word(look, thread + at);

		if (is_goroutine(look, g) && peek_word(look, g + G_THREAD) == thread) {
			*position = (struct go_position){peek_word(look, g + G_IP),
							 peek_word(look, g + G_SP), g};
			return is_on_stack_of(look, g, position->sp);
		}
	}
	/* A thread's first word is its own goroutine. */
	return peek_word(look, peek_word(look, thread) + G_THREAD) == thread && thread;
}

/* It keeps the depth, as the stack may move; or if there was no goroutine to leave, the pointer. */
bool go_undo_cgo_switch(const struct look *look, remote_ptr sp, struct go_position *position)
{
	/* Older versions leave room for the arguments of Windows. */
	const uint64_t older_gap = 40;
	const uint64_t g_at = arch_host()->runtimes.go_cgo_goroutine_slot * WORD;
	remote_ptr slots = g_at && is_goroutine(look, peek_word(look, sp + older_gap + g_at)) &&
					   !is_goroutine(look, peek_word(look, sp + g_at))
				   ? sp + older_gap
				   : sp;
	remote_ptr g = peek_word(look, slots + g_at);
	uint64_t saved = peek_word(look, slots + WORD - g_at);

	*position =
		(struct go_position){0, g ? peek_word(look, g + G_STACK_HIGH) - saved : saved, g};
	return g ? is_on_stack_of(look, g, position->sp) : position->sp > sp;
}

/* Each call from C notes its frame in the thread's own goroutine, and the one before in that frame.
 */
remote_ptr go_find_callback(const struct look *look, remote_ptr current, remote_ptr inner)
{
	return peek_word(look, inner ? inner + arch_host()->runtimes.go_outer_callback_slot * WORD
				     : peek_word(look, peek_word(look, current + G_THREAD)) + G_SP);
}

remote_ptr go_saved_link(const struct look *look, remote_ptr goroutine)
{
	remote_ptr link = peek_word(look, goroutine + G_LINK);

	return link ? link : peek_word(look, goroutine + G_LINK + WORD);
}

/* Goroutines */

struct scheduler {
	remote_ptr goroutines, reasons; /* A slice, and an array of strings. */
	uint64_t shift;
};

/* The first goroutine has id 1. */
static bool is_list_of_all(const struct look *look, const uint64_t slice[3], uint64_t *shift)
{
	if (slice[1] - 1 >= GOROUTINE_LIMIT || slice[2] < slice[1] ||
	    slice[2] > 4 * (uint64_t)GOROUTINE_LIMIT)
		return false;

	remote_ptr first = peek_word(look, slice[0]);

	*shift = peek_word(look, first + G_ID) == 1 ? 0 : WORD;
	return is_goroutine(look, first) && peek_word(look, first + G_ID + *shift) == 1;
}

static bool is_text(const struct look *look, const uint64_t string[2], const char *text)
{
	char found[REASON_LIMIT];

	return string[1] == strlen(text) && peek(look, string[0], found, string[1]) &&
	       memcmp(found, text, string[1]) == 0;
}

/* Stripping leaves no symbols, so both are told by what they hold. */
static void search_segment(const struct look *look, remote_ptr start, uint64_t size,
			   struct scheduler *found)
{
	const size_t longest = 6;
	size_t count = min_u64(size, DATA_LIMIT) / WORD;
	AUTO_FREE uint64_t *words = xcalloc(count + longest, WORD);
	uint64_t shift;

	count = look->memory->read(look->memory, start, words, count * WORD) / WORD;
	for (size_t i = 0; i < count; i++) {
		if (!found->goroutines && words[i] && is_list_of_all(look, &words[i], &shift)) {
			found->goroutines = start + i * WORD;
			found->shift = shift;
		}
		if (!words[i + 1] && is_text(look, &words[i + 2], "GC assist marking") &&
		    is_text(look, &words[i + 4], "IO wait"))
			found->reasons = start + i * WORD;
	}
}

static const char *state_of(const struct look *look, const struct scheduler *scheduler,
			    remote_ptr g, uint32_t status, struct buffer *text)
{
	static const char *const names[] = {[STATUS_RUNNABLE] = "runnable",
					    [STATUS_RUNNING] = "running",
					    [STATUS_SYSCALL] = "syscall",
					    [STATUS_WAITING] = "waiting"};
	uint64_t reason = peek_number(look, g + G_WAIT_REASON + scheduler->shift, 1);
	remote_ptr string = scheduler->reasons + reason * 2 * WORD;

	if (status == STATUS_WAITING && reason && reason < REASON_LIMIT && scheduler->reasons &&
	    peek_characters(look, peek_word(look, string), peek_word(look, string + WORD), 1, text))
		return buffer_string(text);
	return status < ARRAY_LENGTH(names) ? names[status] : NULL;
}

static void visit_goroutine(const struct look *look, const struct scheduler *scheduler,
			    remote_ptr g, struct task_visitor *visitor)
{
	AUTO_BUFFER struct buffer reason = {0};
	uint32_t status =
		peek_int(look, g + G_STATUS + scheduler->shift) & ~(uint32_t)STATUS_BEING_SCANNED;
	bool has_position =
		status == STATUS_RUNNABLE || status == STATUS_SYSCALL || status == STATUS_WAITING;

	if (!is_goroutine(look, g) || !status || status == STATUS_DEAD ||
	    status == STATUS_DEAD_EXTRA)
		return;
	visitor->visit(visitor,
		       &(struct found_task){.id = peek_word(look, g + G_ID + scheduler->shift),
					    .state = state_of(look, scheduler, g, status, &reason),
					    .ip = has_position ? peek_word(look, g + G_IP) : 0,
					    .sp = peek_word(look, g + G_SP),
					    .sp_address = g + G_SP});
}

void go_list_goroutines(const struct look *look, const struct library *library,
			struct task_visitor *visitor)
{
	const struct image *image = library->module->tables.image;
	struct scheduler scheduler = {0};

	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
			search_segment(look, (library->bias + segment->p_vaddr) / WORD * WORD,
				       segment->p_memsz, &scheduler);
	}

	remote_ptr items = peek_word(look, scheduler.goroutines);
	uint64_t count = min_u64(peek_word(look, scheduler.goroutines + WORD), GOROUTINE_LIMIT);

	for (uint64_t i = 0; i < count; i++)
		visit_goroutine(look, &scheduler, peek_word(look, items + i * WORD), visitor);
}
