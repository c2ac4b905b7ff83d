#include "locks/names/library.h"

#include "base/files.h"
#include "base/macros.h"

#include <string.h>

#define FUTEX_SIZE 4
#define CONDITION_VARIABLE_SIZE 48

static const char *const c_locks[] = {
	"pthread_mutex_t",
	"pthread_cond_t",
	"pthread_rwlock_t",
	"pthread_barrier_t",
	"pthread_once_t",
	"sem_t",
	"mtx_t",
	"cnd_t",
	"once_flag",
	"_IO_lock_t",
	"GMutex",
	"GCond",
	NULL,
};

static const char *const standard_locks[] = {
	"std::mutex",
	"std::recursive_mutex",
	"std::timed_mutex",
	"std::recursive_timed_mutex",
	"std::shared_mutex",
	"std::shared_timed_mutex",
	"std::condition_variable",
	"std::condition_variable_any",
	"std::once_flag",
	"std::counting_semaphore",
	"std::latch",
	"std::barrier",
	"std::sync::Mutex",
	"std::sync::RwLock",
	"std::sync::Condvar",
	"std::sync::Once",
	"std::sync::Barrier",
	"std::sync::OnceLock",
	"std::sync::LazyLock",
	"std::sync::ReentrantLock",
	NULL,
};

/* These are locks only if they have the size of a futex. */
static const char *const atomics[] = {
	"std::atomic",
	"std::sync::atomic::AtomicU32",
	"std::sync::atomic::AtomicI32",
	"std::sync::atomic::Atomic",
	NULL,
};

static const char *const cxx_wrappers[] = {
	"array",
	"pair",
	"optional",
	"_Optional_base",
	"_Optional_payload",
	"_Optional_payload_base",
	"_Storage",
	"unique_ptr",
	"__uniq_ptr_data",
	"__uniq_ptr_impl",
	"tuple",
	"_Tuple_impl",
	"_Head_base",
	"__compressed_pair",
	"__compressed_pair_elem",
	"shared_ptr",
	"__shared_ptr",
	"reference_wrapper",
	"atomic",
	"__atomic_base",
	NULL,
};

static const char *const rust_wrappers[] = {
	"Arc",           "ArcInner",   "Rc",        "RcInner",     "NonNull",
	"Unique",        "Pin",        "Option",    "Some",        "Cell",
	"RefCell",       "UnsafeCell", "OnceCell",  "MaybeUninit", "ManuallyDrop",
	"MaybeDangling", "Data",       "AtomicPtr", NULL,
};

bool library_is_instance(const char *name, const char *template)
{
	size_t length = strlen(template);

	return strncmp(name, template, length) == 0 && (!name[length] || name[length] == '<');
}

/* The one of TYPES whose last part NAME is an instance of. */
static const char *find(const char *const *types, const char *name)
{
	for (; *types; types++) {
		const char *colon = strrchr(*types, ':');

		if (library_is_instance(name, colon ? colon + 1 : *types))
			break;
	}
	return *types;
}

bool library_owns_namespace(const char *space)
{
	return space &&
	       find((const char *const[]){"std", "core", "alloc", "__gnu_cxx", NULL}, space);
}

bool library_owns_file(const char *path)
{
	static const char *const prefixes[] = {"libc.so",  "libc-2",   "libpthread",
					       "ld-linux", "ld-musl",  "libstdc++",
					       "libc++",   "libgcc_s", "libstd-"};
	const char *name = base_name(path);

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	}
	return false;
}

bool library_starts_threads(const char *function)
{
	return function &&
	       find((const char *const[]){"start_thread", "__libc_start_call_main", NULL},
		    function);
}

bool library_owns_name(const char *name)
{
	return name[0] == '_' && name[1] == '_';
}

const char *library_lock_name(const char *name, bool is_in_namespace, uint64_t size)
{
	if (!is_in_namespace)
		return find(c_locks, name);

	const char *lock = find(standard_locks, name);
	return lock || size != FUTEX_SIZE ? lock : find(atomics, name);
}

uint64_t library_lock_size(const char *lock_name)
{
	/* Any other has its first word at least. */
	return strcmp(lock_name, "std::condition_variable") == 0 ? CONDITION_VARIABLE_SIZE
								 : FUTEX_SIZE;
}

bool library_is_wrapper(const char *name)
{
	return find(cxx_wrappers, name) || find(rust_wrappers, name);
}
