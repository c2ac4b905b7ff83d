#include "locks/roles.h"

#include "base/buffer.h"
#include "base/files.h"
#include "base/memory.h"

#include <fnmatch.h>

#define KIND(name) LOCK_BIT(LOCK_##name)
#define PATTERN_LIMIT 96

/* In all the tables, names are globs split by spaces, and the first row that matches counts. */
static bool matches(const char *patterns, const char *name)
{
	while (*patterns) {
		char pattern[PATTERN_LIMIT] = {0};
		size_t length = strcspn(patterns, " ");

		memcpy(pattern, patterns, min_u64(length, sizeof pattern - 1));
		if (fnmatch(pattern, name, 0) == 0)
			return true;
		patterns += length + (patterns[length] == ' ');
	}
	return false;
}

static const struct {
	const char *files;
	enum code_home home;
} homes[] = {
	{"\\[vdso]", HOME_VDSO},
	{"libc.so.6* libpthread.so.0* libc-2.*.so* libpthread-2.*.so*", HOME_GLIBC},
	{"python python[23]* libpython[23]*", HOME_PYTHON},
	{"libjvm.so*", HOME_JVM},
};

/* Without the underscores and prefixes that their aliases have. */
static const struct {
	const char *names;
	enum glibc_part part;
	unsigned kinds;
} glibc_functions[] = {
	{"syscall", PART_RAW_CALL, 0},
	{"lll_lock_wait_private", PART_OWN_LOCK, 0},
	{"lll_*lock_wait futex_abstimed_wait* futex_lock_pi* futex_clocklock* do_futex_wait* "
	 "syscall_cancel* internal_syscall_cancel",
	 PART_WAITER, 0},
	{"pthread_mutex_*lock_full", PART_WAITER, KIND(MUTEX)},
	{"pthread_once_slow", PART_WAITER, KIND(ONCE)},
	{"pthread_once", PART_NONE, KIND(ONCE)},
	{"pthread_barrier_*", PART_WAITER, KIND(BARRIER)},
	{"pthread_mutex_*lock* mtx_*lock", PART_NONE, KIND(MUTEX)},
	/* A waiter takes its mutex back before it returns. */
	{"pthread_cond_*wait* cnd_*wait*", PART_NONE, KIND(CONDVAR) | KIND(MUTEX)},
	{"pthread_cond_* condvar_*", PART_WAITER, KIND(CONDVAR)},
	{"pthread_rwlock_*", PART_NONE, KIND(RWLOCK)},
	{"sem_*wait*", PART_NONE, KIND(SEMAPHORE)},
	{"pthread_*join* thrd_join", PART_NONE, KIND(JOIN)},
	{"malloc* calloc realloc* free cfree *memalign aligned_alloc valloc pvalloc mallinfo* "
	 "int_free* int_realloc arena_* tcache_* get_free_list",
	 PART_NONE, KIND(MALLOC)},
	{"IO_* *printf *printf_chk *printf_internal *scanf *scanf_internal put[cs] putchar "
	 "fput[cs] "
	 "putw* fputw[cs] getc getchar fget[cs] fgets_chk getw* fgetw[cs] getline getdelim ungetc "
	 "fread fread_chk fwrite fflush fopen* fdopen freopen* fclose fseek* ftell* f[gs]etpos* "
	 "rewind feof ferror clearerr setvbuf setbuf* flockfile perror popen pclose",
	 PART_NONE, KIND(STDIO)},
};

#define RUST(path) "std::" path " <std::" path

/* clang-format off */
static const struct {
	const char *names;
	unsigned built_on, purpose;
} purposes[] = {
	/* C++ */
	{"__cxa_guard_acquire", ON_BARE_FUTEX | ON_PTHREADS, KIND(ONCE)},
	{"std::__atomic_futex_unsigned_base::_M_futex_wait*", ON_BARE_FUTEX, KIND(CONDVAR)},
	{"std::__atomic_semaphore::* std::counting_semaphore<*", ON_BARE_FUTEX, KIND(SEMAPHORE)},
	{"std::latch::* std::__atomic_wait_address<*std::latch::* std::barrier<* std::__tree_barrier<*", ON_BARE_FUTEX, KIND(BARRIER)},

	/* Rust */
	{RUST("*::Mutex*::lock_contended"), ON_BARE_FUTEX, KIND(MUTEX)},
	{RUST("*::RwLock*::*_contended"), ON_BARE_FUTEX, KIND(RWLOCK)},
	{RUST("*::Condvar*::wait*"), ON_BARE_FUTEX, KIND(CONDVAR)},
	{RUST("thread::*park") " " RUST("thread::*park_timeout") " " RUST("*::Parker*::park*"),
	 ON_BARE_FUTEX, ON_PARKING},
	{RUST("sys*::Once*::call*") " " RUST("sys*::Once*::wait"), ON_BARE_FUTEX, KIND(ONCE)},
	{RUST("*::Once::call_inner"), ON_BARE_FUTEX | ON_PARKING, KIND(ONCE)},
	{RUST("*::Barrier*::wait"), ON_BARE_FUTEX | ON_PTHREADS, KIND(BARRIER)},
	{RUST("io::stdio::*") " <&std::io::stdio::*", KIND(MUTEX), KIND(STDIO)},

	/* CPython. The lock of version 2 is a semaphore. */
	{"take_gil* drop_gil* PyEval_RestoreThread PyEval_AcquireThread PyEval_AcquireLock",
	 ON_PTHREADS | KIND(SEMAPHORE), KIND(GIL)},

	/* HotSpot. Object.wait() waits for a notice, and not for the monitor. */
	{"*PlatformEvent::park* Parker::park*", ON_PTHREADS, ON_PARKING},
	{"ObjectMonitor::[Ee]nter* ObjectMonitor::[Rr]eenter*", ON_PARKING, KIND(MONITOR)},
	{"ObjectMonitor::wait*", ON_PARKING, KIND(CONDVAR)},
};
/* clang-format on */

/* An optimised thread has the program's code inside these. */
static const char thread_bodies[] =
	"std::thread::_State_impl<* *__rust_begin_short_backtrace* *::call_once{{vtable.shim}}";

static const char plumbing[] =
	"__* _IO_* _int_* std::* <std::* core::* <core::* alloc::* operator?new* operator?delete* "
	"PyThread_acquire_lock* _PySemaphore_* _PyParkingLot_* _PyMutex_* PyCOND_* "
	"*PlatformMonitor::wait* Monitor::wait* Mutex::lock* *Synchronizer::* PosixSemaphore::*";

static const struct {
	const char *names;
	enum lock_kind kind;
} types[] = {
	{"pthread_mutex_t mtx_t std::*mutex std::sync::Mutex", LOCK_MUTEX},
	{"pthread_cond_t cnd_t std::condition_variable std::sync::Condvar", LOCK_CONDVAR},
	{"pthread_rwlock_t std::sync::RwLock", LOCK_RWLOCK},
	{"sem_t std::counting_semaphore* std::binary_semaphore", LOCK_SEMAPHORE},
	{"pthread_barrier_t std::latch std::barrier* std::sync::Barrier", LOCK_BARRIER},
	{"pthread_once_t once_flag std::once_flag std::sync::Once", LOCK_ONCE},
};

enum lock_kind kind_of_type(const char *type)
{
	if (type && matches("std::shared_*mutex", type))
		return LOCK_RWLOCK;
	for (size_t i = 0; type && i < ARRAY_LENGTH(types); i++) {
		if (matches(types[i].names, type))
			return types[i].kind;
	}
	return LOCK_UNKNOWN;
}

bool is_language_library(const struct frame *frame)
{
	if (frame->kind == FRAME_JAVA)
		return matches("java.* jdk.* sun.*", frame->symbol);
	return frame->file && matches("*/threading.py */queue.py */concurrent/futures/* "
				      "*/multiprocessing/* node:*",
				      frame->file);
}

static const char *without_alias_prefixes(const char *name)
{
	static const char *const prefixes[] = {"GI_", "libc_", "new_"};

	name += strspn(name, "_");
	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			name += strlen(prefixes[i]);
		name += strspn(name, "_");
	}
	return name;
}

/* The name of a C++ template begins with the type that it returns. */
static const char *without_result_type(const char *name)
{
	static const char *const results[] = {"void ", "bool "};

	for (size_t i = 0; i < ARRAY_LENGTH(results); i++) {
		if (strncmp(name, results[i], strlen(results[i])) == 0)
			return name + strlen(results[i]);
	}
	return name;
}

static void read_name(struct role *role, const char *symbol)
{
	const char *name = without_result_type(symbol);

	for (size_t i = 0; i < ARRAY_LENGTH(glibc_functions); i++) {
		if (matches(glibc_functions[i].names, without_alias_prefixes(name))) {
			role->part = glibc_functions[i].part;
			role->glibc_kinds = glibc_functions[i].kinds;
			break;
		}
	}
	for (size_t i = 0; i < ARRAY_LENGTH(purposes) && !role->purpose; i++) {
		if (matches(purposes[i].names, name)) {
			role->built_on = purposes[i].built_on;
			role->purpose = purposes[i].purpose;
		}
	}
	role->is_plumbing = role->purpose || role->part ||
			    (matches(plumbing, name) && !matches(thread_bodies, name));
}

static struct role *role_new(const struct frame *frame)
{
	AUTO_BUFFER struct buffer label = {0};
	const char *file = frame->module ? base_name(frame->module) : "";

	if (frame->symbol)
		buffer_add_text(&label, frame->symbol);
	else if (frame->module && *frame->module == '/')
		buffer_printf(&label, "%s+0x%llx", file, (unsigned long long)frame->offset);

	struct role *role = xcalloc(1, sizeof *role + label.length + 1);
	memcpy(role->label, buffer_string(&label), label.length);
	role->frame = frame;
	role->is_named = frame->symbol;
	role->is_in_library = strstr(file, ".so");
	for (size_t i = 0; i < ARRAY_LENGTH(homes); i++) {
		if (matches(homes[i].files, file))
			role->home = homes[i].home;
	}
	if (frame->symbol)
		read_name(role, frame->symbol);
	/* A stripped interpreter has the code of its locks in functions with no names. */
	role->is_plumbing |= role->home == HOME_GLIBC || role->home == HOME_VDSO ||
			     (role->home == HOME_PYTHON && !role->is_named);
	return role;
}

const struct role *role_of(struct map *cache, const struct frame *frame)
{
	struct role *role = map_get(cache, frame->id);

	if (!role) {
		role = role_new(frame);
		map_put(cache, frame->id, role);
	}
	return role;
}
