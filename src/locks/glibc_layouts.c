#include "locks/glibc_layouts.h"

#include <linux/futex.h>

#define LOCKED_WITH_WAITERS 2
#define PROCESS_SHARED 128
#define STACK_SEARCH_SIZE 512

/* Offsets in bytes. */
struct layout {
	unsigned thread_tid, thread_join_state;
	unsigned thread_first_keys; /* An array, with a pointer to it behind. */
	unsigned mutex_users, mutex_kind;
	unsigned rwlock_writer;
	unsigned arena_last_bins[2]; /* Before glibc 2.43, and without its fast bins. */
	unsigned stream_fd, stream_lock, stream_size;
};

#define WIDE_OBJECTS                                                                               \
	.mutex_users = 12, .mutex_kind = 16, .rwlock_writer = 24, .arena_last_bins = {2128, 2040}, \
	.stream_fd = 112, .stream_lock = 136, .stream_size = 224

static const struct layout *layout_of(const struct evidence *evidence)
{
	/* Every use checks what it finds, since they can change. */
	static const struct layout layouts[ABI_COUNT] = {
		[ABI_X86_64] = {.thread_tid = 0x2d0, .thread_join_state = 0x628, WIDE_OBJECTS},
		[ABI_AARCH64] = {.thread_tid = 0xd0,
				 .thread_join_state = 0x428,
				 .thread_first_keys = 0x110,
				 WIDE_OBJECTS},
		[ABI_I386] = {.thread_tid = 0x68,
			      .mutex_users = 16,
			      .mutex_kind = 12,
			      .rwlock_writer = 28,
			      .arena_last_bins = {1072, 1024},
			      .stream_fd = 56,
			      .stream_lock = 72,
			      .stream_size = 152},
	};

	return &layouts[evidence->word_size == 8 ? arch_host()->native : arch_host()->compat];
}

static bool sight(struct sighting *found, enum lock_kind kind, remote_ptr object, uint32_t holder)
{
	*found = (struct sighting){.kind = kind,
				   .object = object,
				   .holder = holder <= FUTEX_TID_MASK ? (pid_t)holder : 0};
	return true;
}

static bool is_aligned(const struct evidence *evidence, remote_ptr address)
{
	return address % evidence->word_size == 0;
}

static bool has_same_sharing(const struct evidence *evidence, uint32_t field)
{
	return field == (evidence->wait.is_private ? 0 : PROCESS_SHARED);
}

/* Returns the number of words. */
static size_t read_stack_top(const struct evidence *evidence, uint8_t stack[STACK_SEARCH_SIZE])
{
	remote_ptr top = evidence->registers->value[evidence->registers->sp];

	return evidence->memory->read(evidence->memory, top, stack, STACK_SEARCH_SIZE) /
	       evidence->word_size;
}

/* Threads */

/* On x86, a struct pthread begins with a pointer to itself, and has another two words on. */
static bool is_thread(const struct evidence *evidence, remote_ptr thread)
{
	const uint64_t keys_size = 512;
	remote_ptr keys = thread + layout_of(evidence)->thread_first_keys;

	if (keys != thread)
		return thread && is_aligned(evidence, thread) &&
		       evidence_word(evidence, keys + keys_size) == keys;
	return thread && is_aligned(evidence, thread) &&
	       evidence_word(evidence, thread) == thread &&
	       evidence_word(evidence, thread + UINT64_C(2) * evidence->word_size) == thread;
}

pid_t glibc_thread_id(const struct evidence *evidence, remote_ptr thread)
{
	return is_thread(evidence, thread)
		       ? (pid_t)evidence_int(evidence, thread + layout_of(evidence)->thread_tid)
		       : 0;
}

/* The kernel clears the word, and wakes it as a shared one. Since 2.43 it is not the tid. */
bool glibc_is_join(const struct evidence *evidence, struct sighting *found)
{
	const struct futex_wait *wait = &evidence->wait;
	remote_ptr by_tid = wait->word - layout_of(evidence)->thread_tid;
	remote_ptr by_state = wait->word - layout_of(evidence)->thread_join_state;

	if (wait->is_private)
		return false;
	if (is_thread(evidence, by_tid))
		return sight(found, LOCK_JOIN, by_tid, wait->value);
	return is_thread(evidence, by_state) &&
	       sight(found, LOCK_JOIN, by_state, (uint32_t)glibc_thread_id(evidence, by_state));
}

/* Condition variables */

#define ONE_CONDVAR_WAITER 8

/* The word is one of a pair, which is at 32, or at 40 without the fix for glibc's bug 25847. */
static bool is_signal_word_of(const struct evidence *evidence, remote_ptr condvar, uint64_t ticket)
{
	uint64_t offset = evidence->wait.word - condvar;
	uint64_t pair = offset - ticket % 2 * sizeof(uint32_t);

	return (pair == 32 || pair == 40) &&
	       evidence_int(evidence, condvar + pair - sizeof(uint32_t)) >= ONE_CONDVAR_WAITER;
}

/* In case it is cancelled, a waiter keeps its ticket, the condvar and the mutex on its stack. */
bool glibc_is_condvar(const struct evidence *evidence, struct sighting *found)
{
	uint8_t stack[STACK_SEARCH_SIZE];
	size_t count = read_stack_top(evidence, stack);
	size_t ticket_words = sizeof(uint64_t) / evidence->word_size;

	for (size_t i = ticket_words; i + 2 < count; i++) {
		remote_ptr condvar = evidence_word_in(evidence, stack, i);

		if (is_signal_word_of(evidence, condvar,
				      evidence_word_in(evidence, stack, i - ticket_words)) &&
		    is_aligned(evidence, condvar) && evidence_word_in(evidence, stack, i + 1) &&
		    has_same_sharing(evidence, (uint32_t)evidence_word_in(evidence, stack, i + 2)))
			return sight(found, LOCK_CONDVAR, condvar, 0);
	}
	return false;
}

/* glibc's own locks */

/* Both links of an empty bin point two words before it. */
static bool is_empty_bin(const struct evidence *evidence, remote_ptr bin)
{
	remote_ptr head = bin - UINT64_C(2) * evidence->word_size;

	return evidence_word(evidence, bin) == head &&
	       evidence_word(evidence, bin + evidence->word_size) == head;
}

/*
 * An arena begins with its lock, and its last bin is never used. That no bin follows tells the lock
 * from one that merely lies close to an arena.
 */
bool glibc_is_arena(const struct evidence *evidence, struct sighting *found)
{
	const struct layout *layout = layout_of(evidence);

	for (size_t i = 0; i < ARRAY_LENGTH(layout->arena_last_bins); i++) {
		remote_ptr last = evidence->wait.word + layout->arena_last_bins[i];

		if (is_empty_bin(evidence, last) &&
		    !is_empty_bin(evidence, last + UINT64_C(2) * evidence->word_size))
			return sight(found, LOCK_MALLOC, evidence->wait.word, 0);
	}
	return false;
}

#define STREAM_MAGIC 0xfbad
/* A lock comes after its stream. Each guess costs a read, so those further off are left out. */
#define NEARBY (UINT64_C(1) << 16)
#define SAME_FILE (UINT64_C(1) << 31)

static bool is_stream_at(const struct evidence *evidence, remote_ptr stream)
{
	return is_aligned(evidence, stream) &&
	       evidence_int(evidence, stream) >> 16 == STREAM_MAGIC &&
	       evidence_word(evidence, stream + layout_of(evidence)->stream_lock) ==
		       evidence->wait.word;
}

/* fopen puts the lock after the FILE. For other streams, the waiter has a pointer at hand. */
static remote_ptr find_stream(const struct evidence *evidence)
{
	const struct unwind_registers *registers = evidence->registers;
	remote_ptr lock = evidence->wait.word;
	uint8_t stack[STACK_SEARCH_SIZE];

	if (is_stream_at(evidence, lock - layout_of(evidence)->stream_size))
		return lock - layout_of(evidence)->stream_size;
	for (size_t i = 0, count = read_stack_top(evidence, stack); i < count; i++) {
		remote_ptr stream = evidence_word_in(evidence, stack, i);

		if (lock - stream < NEARBY && is_stream_at(evidence, stream))
			return stream;
	}
	for (unsigned i = 0; i < registers->ip; i++) {
		if (lock - registers->value[i] < SAME_FILE &&
		    is_stream_at(evidence, registers->value[i]))
			return registers->value[i];
	}
	return 0;
}

bool glibc_is_stream(const struct evidence *evidence, struct sighting *found)
{
	remote_ptr stream = find_stream(evidence);

	if (!stream)
		return false;

	remote_ptr owner = evidence_word(evidence, evidence->wait.word + 2 * sizeof(uint32_t));
	return sight(found, LOCK_STDIO, stream, (uint32_t)glibc_thread_id(evidence, owner));
}

void glibc_add_stream_name(const struct evidence *evidence, remote_ptr stream, struct buffer *name)
{
	static const char *const names[] = {"stdin", "stdout", "stderr"};
	const struct layout *layout = layout_of(evidence);
	uint32_t fd = evidence_int(evidence, stream + layout->stream_fd);
	/* Those that the program opens have their locks close behind them. */
	bool is_opened = evidence->wait.word - stream <= UINT64_C(2) * layout->stream_size;

	if (fd < ARRAY_LENGTH(names) && !is_opened)
		buffer_add_text(name, names[fd]);
}

/* The program's locks */

enum mutex_kind {
	MUTEX_TYPE = 3,
	MUTEX_RECURSIVE = 1,
	MUTEX_ROBUST = 16,
	MUTEX_INHERITING = 32,
	MUTEX_CEILING = 64,
	MUTEX_KIND_BITS = 0x3f3,
};

static bool is_awaited_mutex_value(const struct futex_wait *wait, uint32_t kind)
{
	if (kind & MUTEX_ROBUST)
		return wait->value & FUTEX_WAITERS;
	return (kind & MUTEX_CEILING ? (uint16_t)wait->value : wait->value) == LOCKED_WITH_WAITERS;
}

bool glibc_is_mutex(const struct evidence *evidence, struct sighting *found)
{
	const struct layout *layout = layout_of(evidence);
	uint32_t fields[5];

	if (!is_aligned(evidence, evidence->wait.word) ||
	    !evidence_read(evidence, evidence->wait.word, fields, sizeof fields))
		return false;

	uint32_t lock = fields[0], depth = fields[1], owner = fields[2];
	uint32_t kind = fields[layout->mutex_kind / sizeof *fields];
	bool counts = (kind & MUTEX_TYPE) == MUTEX_RECURSIVE ||
		      kind & (MUTEX_ROBUST | MUTEX_INHERITING | MUTEX_CEILING);

	if (kind & ~(uint32_t)MUTEX_KIND_BITS || (depth && !counts) ||
	    !is_awaited_mutex_value(&evidence->wait, kind))
		return false;
	if (kind & MUTEX_ROBUST)
		owner = lock & FUTEX_TID_MASK;
	return sight(found, LOCK_MUTEX, evidence->wait.word,
		     lock && fields[layout->mutex_users / sizeof *fields] ? owner : 0);
}

#define RWLOCK_WRITER_HAS_IT 3
#define RWLOCK_READERS_WAIT 4
#define RWLOCK_FUTEX_USED 2

struct rwlock_head {
	uint32_t readers, writers, phase_futex, writers_futex, padding[2];
};

static bool is_rwlock_at(const struct evidence *evidence, remote_ptr rwlock)
{
	struct rwlock_head head;

	/* With narrow words, alignment does not tell the two futexes apart. */
	return is_aligned(evidence, rwlock) &&
	       evidence_read(evidence, rwlock, &head, sizeof head) &&
	       (head.phase_futex | head.writers_futex) <= (RWLOCK_FUTEX_USED | 1) &&
	       !(head.padding[0] | head.padding[1]) &&
	       (evidence->word_size == 8 || head.readers & RWLOCK_WRITER_HAS_IT);
}

/* 0 unless there is exactly one place where it can be. */
static remote_ptr find_rwlock(const struct evidence *evidence)
{
	remote_ptr word = evidence->wait.word;
	remote_ptr by_phase = word - offsetof(struct rwlock_head, phase_futex);
	remote_ptr by_writers = word - offsetof(struct rwlock_head, writers_futex);

	if (evidence->wait.value & RWLOCK_READERS_WAIT)
		return is_rwlock_at(evidence, word) ? word : 0;
	if ((evidence->wait.value | 1) != (RWLOCK_FUTEX_USED | 1))
		return 0;
	if (!is_rwlock_at(evidence, by_phase))
		return is_rwlock_at(evidence, by_writers) ? by_writers : 0;
	return is_rwlock_at(evidence, by_writers) ? 0 : by_phase;
}

bool glibc_is_rwlock(const struct evidence *evidence, struct sighting *found)
{
	remote_ptr rwlock = find_rwlock(evidence);

	if (!rwlock)
		return false;

	bool is_written =
		(evidence_int(evidence, rwlock) & RWLOCK_WRITER_HAS_IT) == RWLOCK_WRITER_HAS_IT;
	uint32_t writer = evidence_int(evidence, rwlock + layout_of(evidence)->rwlock_writer);
	return sight(found, LOCK_RWLOCK, rwlock, is_written ? writer : 0);
}

bool glibc_is_semaphore(const struct evidence *evidence, struct sighting *found)
{
	const struct futex_wait *wait = &evidence->wait;
	bool is_wide = evidence->word_size == 8;
	uint32_t fields[4];

	/* With narrow words, the value's lowest bit says that there are waiters. */
	return wait->value == !is_wide && is_aligned(evidence, wait->word) &&
	       evidence_read(evidence, wait->word, fields, sizeof fields) &&
	       fields[is_wide ? 1 : 3] - 1 < FUTEX_TID_MASK &&
	       has_same_sharing(evidence, fields[is_wide ? 2 : 1]) &&
	       sight(found, LOCK_SEMAPHORE, wait->word, 0);
}

bool glibc_is_barrier(const struct evidence *evidence, struct sighting *found)
{
	struct {
		uint32_t entered, round, count, sharing, left;
	} barrier;
	remote_ptr address = evidence->wait.word - sizeof barrier.entered;

	return is_aligned(evidence, address) &&
	       evidence_read(evidence, address, &barrier, sizeof barrier) && barrier.count > 1 &&
	       evidence->wait.value % barrier.count == 0 && barrier.round % barrier.count == 0 &&
	       barrier.round >= evidence->wait.value && barrier.entered > evidence->wait.value &&
	       barrier.left <= barrier.round && has_same_sharing(evidence, barrier.sharing) &&
	       sight(found, LOCK_BARRIER, address, 0);
}
