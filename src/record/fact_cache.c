#include "record/fact_cache.h"

#include "base/clock.h"

#define LIFE_NS (10 * NS_PER_MS)

static struct fact_cache *cache_of(struct source *source)
{
	return CONTAINER_OF(source, struct fact_cache, source);
}

static struct cached_fact *slot_for(struct fact_cache *cache, enum fact_kind kind, uint64_t key)
{
	return &cache->slots[fact_slot(kind, key)];
}

static size_t read_through(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct source *live = cache_of(source)->event->source;

	length = live->read(live, address, into, length);
	source->misses = live->misses;
	return length;
}

static bool is_kept(const struct fact_cache *cache, enum fact_kind kind, uint64_t key)
{
	if (kind == FACT_PID_NAME)
		return cache->keeps_names && key;
	return cache->keeps_paths &&
	       (kind == FACT_CWD || (kind == FACT_FD_PATH && key <= INT32_MAX));
}

static bool find_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	struct fact_cache *cache = cache_of(source);
	const struct event *event = cache->event;
	struct cached_fact *slot = slot_for(cache, kind, key);

	if (!is_kept(cache, kind, key))
		return event->source->fact(event->source, kind, key, value);
	if (slot->epoch == cache->epoch && slot->kind == kind && slot->key == key &&
	    event->monotonic_ns < slot->expiry_ns) {
		*value = buffer_bytes(&slot->value);
		return true;
	}
	/* What is unknown is not kept: a closed descriptor is soon opened. */
	if (!event->source->fact(event->source, kind, key, value))
		return false;
	*slot = (struct cached_fact){event->monotonic_ns + LIFE_NS, cache->epoch, kind, key,
				     slot->value};
	slot->value.length = 0;
	buffer_add(&slot->value, value->data, value->length);
	return true;
}

static bool may_hide_closing(const struct fact_cache *cache, const struct event *event)
{
	if (event->kind == EVENT_ATTACHED)
		return !cache->follows_forks && event->attached.origin != ORIGIN_LAUNCHED;
	if (event->kind != EVENT_CALL_ENTRY)
		return false;
	return call_has(event->call, CALL_ACTS_LATER) ||
	       (!cache->follows_forks && (call_takes(event->call, ARG_CLONE_FLAGS) ||
					  call_has(event->call, CALL_CLONE_ARGS)));
}

static bool leaves_paths_alone(const struct call *call)
{
	return call_has(call, CALL_KEEPS_PATHS) ||
	       (call->syscall && call->syscall->classes & (CLASS_PURE | CLASS_ANY_STAT));
}

void fact_cache_attend(struct fact_cache *cache, const struct event *event)
{
	bool is_call = event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_EXIT;

	if (event_is(event, EVENT_AT_ANY_TIME)) {
		cache->event = event;
		return;
	}
	cache->source.misses = event->source->misses;
	cache->epoch += event->tid != cache->tid;
	cache->tid = event->tid;
	cache->event = event;
	if (is_call && leaves_paths_alone(event->call))
		return;
	if (is_call && call_has(event->call, CALL_CLOSES)) {
		if (event->kind == EVENT_CALL_EXIT)
			slot_for(cache, FACT_FD_PATH, (uint32_t)event->call->args[0])->expiry_ns =
				0;
		return;
	}
	cache->epoch++;
	cache->keeps_paths &= !may_hide_closing(cache, event);
}

void fact_cache_init(struct fact_cache *cache, bool follows_forks, bool keeps_paths,
		     bool keeps_names)
{
	*cache = (struct fact_cache){.source = {.read = read_through, .fact = find_fact},
				     .follows_forks = follows_forks,
				     .keeps_names = keeps_names,
				     .keeps_paths = keeps_paths};
}

void fact_cache_release(struct fact_cache *cache)
{
	for (size_t i = 0; i < FACT_SLOT_COUNT; i++)
		buffer_release(&cache->slots[i].value);
}
