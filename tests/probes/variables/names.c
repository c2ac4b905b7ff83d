/* Locks wherever C can put them. */
#include "expect.h"

#include <semaphore.h>
#include <sys/mman.h>

struct shard {
	long hits;
	pthread_mutex_t lock;
	pthread_cond_t filled;
};

struct pool {
	char title[20];
	pthread_mutex_t queue_lock;
	struct shard *shard;
	struct pool *next;
	int futex;
};

struct table {
	size_t count;
	struct shard shards[];
};

typedef pthread_mutex_t app_lock;

app_lock plain;
sem_t tickets;
pthread_mutex_t grid[3][4];
struct {
	int version;
	struct shard shard[4];
	struct {
		pthread_rwlock_t readers;
	};
	union {
		pthread_mutex_t mutex;
		char line[64];
	} padded;
	union {
		pthread_mutex_t one, other;
	} either;
	_Alignas(8) char storage[64];
} g_cache;
struct pool *the_pool, *pools[8];
struct shard *g_shards;
struct table *g_table;
pthread_mutex_t *g_lock;

#define NEW(type) ((type *)calloc(1, sizeof(type)))

APART static void globals(void)
{
	static pthread_mutex_t inner_static;

	CHECK(&plain, "plain");
	CHECK(&grid[2][1], "grid[2][1]");
	CHECK(&g_cache.shard[2].lock, "g_cache.shard[2].lock");
	CHECK(&g_cache.padded.mutex, "g_cache.padded.mutex");
	CHECK(&g_cache.either.other, "g_cache.either");
	CHECK((pthread_mutex_t *)(g_cache.storage + 16), "g_cache.storage+0x10");
	CHECK(&inner_static, "inner_static");

	expect("g_cache.shard[1].filled");
	pthread_mutex_lock(&plain);
	pthread_cond_timedwait(&g_cache.shard[1].filled, &plain, &long_ago);
	pthread_mutex_unlock(&plain);
	expect("g_cache.readers");
	pthread_rwlock_rdlock(&g_cache.readers);
	pthread_rwlock_timedwrlock(&g_cache.readers, &long_ago);
	expect("tickets");
	sem_init(&tickets, 0, 0);
	sem_timedwait(&tickets, &long_ago);
}

APART static void from_globals(void)
{
	struct pool *alias = the_pool = NEW(struct pool);

	CHECK(&alias->queue_lock, "the_pool->queue_lock");
	KEEP(alias);
	CHECK_WORD(&the_pool->futex, "the_pool->futex");
	the_pool->next = NEW(struct pool);
	the_pool->next->next = the_pool;
	the_pool->next->shard = NEW(struct shard);
	CHECK(&the_pool->next->shard->lock, "the_pool->next->shard->lock");
	pools[1] = (struct pool *)0x10000;
	pools[2] = (struct pool *)-1;
	pools[5] = NEW(struct pool);
	CHECK(&pools[5]->queue_lock, "pools[5]->queue_lock");
	g_lock = NEW(pthread_mutex_t);
	CHECK(g_lock, "*g_lock");
	g_shards = calloc(6, sizeof *g_shards);
	CHECK(&g_shards[0].lock, "g_shards[0].lock");
	CHECK(&g_shards[5].lock, "g_shards[5].lock");
	g_table = calloc(1, sizeof *g_table + 4 * sizeof(struct shard));
	CHECK(&g_table->shards[3].lock, "g_table->shards[3].lock");
}

APART static void by_parameter(struct pool *pool)
{
	CHECK(&pool->queue_lock, "pool->queue_lock");
	CHECK(&pool->shard->lock, "pool->shard->lock");
	KEEP(pool);
}

INLINED void by_inlined(struct shard *inlined)
{
	CHECK(&inlined->lock, "inlined->lock");
	KEEP(inlined);
}

/* When optimized, only the caller still has the pointer. */
APART static void by_dead_parameter(struct shard *passed)
{
	CHECK(&passed->lock, "passed->lock|*wanted");
	KEEP(0);
}

APART static void *opaque(size_t size)
{
	return calloc(1, size);
}

APART static void from_locals(void)
{
	void *pool = opaque(sizeof(struct pool)), *shard = opaque(sizeof(struct shard));

	((struct pool *)pool)->shard = opaque(sizeof(struct shard));
	by_parameter(pool);
	by_inlined(shard);
	by_dead_parameter(shard);
	KEEP(shard);
	CHECK(opaque(sizeof(pthread_mutex_t)), "*wanted");
	CHECK_WORD(opaque(sizeof(int)), "[heap]");
	CHECK_WORD(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), "[anon]");
	CHECK_WORD((void *)0x1000, "[unmapped]");
}

APART static void on_own_stack(void)
{
	struct shard mine[2] = {0};

	CHECK(&mine[1].lock, "mine[1].lock");
}

static pthread_mutex_t *lent;
static int gate[2];

APART static void *borrow(void *name)
{
	CHECK(lent, name);
	return write(gate[1], "", 1) == 1 ? NULL : name;
}

/* read() saves no frame pointer, and /proc does not show it. */
INLINED void lend(pthread_mutex_t *lock, char *name)
{
	pthread_t thread;
	char byte;

	lent = lock;
	pthread_create(&thread, NULL, borrow, name);
	if (read(gate[0], &byte, 1) != 1)
		abort();
	pthread_join(thread, NULL);
}

static volatile int is_returned;

APART static void *borrow_from_spinner(void *name)
{
	CHECK(lent, name);
	is_returned = 1;
	return NULL;
}

APART static void lend_while_running(void)
{
	struct shard busy = {0};
	pthread_t thread;

	lent = &busy.lock;
	/* Pushed arguments keep old return addresses from being overwritten. */
	pthread_create(&thread, NULL, borrow_from_spinner,
		       sizeof(long) == 8 ? "busy.lock" : "busy.lock|*lent");
	while (!is_returned)
		continue;
	pthread_join(thread, NULL);
	KEEP(&busy);
}

APART static void *on_thread_stack(void *unused)
{
	struct pool theirs = {0};

	lend(&theirs.queue_lock, "theirs.queue_lock");
	lend_while_running();
	return unused;
}

int main(void)
{
	pthread_mutex_t in_main = PTHREAD_MUTEX_INITIALIZER;
	pthread_t thread;

	globals();
	from_globals();
	from_locals();
	on_own_stack();
	if (pipe(gate))
		return 1;
	lend(&in_main, "in_main");
	pthread_create(&thread, NULL, on_thread_stack, NULL);
	return pthread_join(thread, NULL);
}
