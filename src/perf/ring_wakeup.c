#include "perf/ring_wakeup.h"

#include "base/files.h"
#include "base/macros.h"
#include "base/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

/* It is ignored by default, and does not queue. */
#define BELL_SIGNAL SIGURG
#define LONGEST_PAUSE_MS 1000
#define FOR_EVER (-1)

struct ring_wakeup {
	int epoll;
	int wake_to_end;
	pthread_t listener, ringer;
	atomic_bool ringing, ending;
};

static void on_bell(UNUSED int signal)
{
}

static void *ring_when_readable(void *pointer)
{
	struct ring_wakeup *bell = pointer;
	int pause_ms = FOR_EVER;

	while (!bell->ending) {
		struct epoll_event ready[64];
		int count = epoll_wait(bell->epoll, ready, ARRAY_LENGTH(ready), pause_ms);

		/* A signal that comes just before a wait does not end it, so it is repeated. */
		for (int i = 0; i < count; i++) {
			if (ready[i].events & EPOLLIN) {
				bell->ringing = true;
				pause_ms = 1;
			}
		}
		if (!bell->ringing) {
			pause_ms = FOR_EVER;
			continue;
		}
		pthread_kill(bell->listener, BELL_SIGNAL);
		if (!count && pause_ms < LONGEST_PAUSE_MS)
			pause_ms *= 2;
	}
	return NULL;
}

/* Every other signal must reach the listener too. */
static bool start_ringer(struct ring_wakeup *bell)
{
	sigset_t all;
	sigset_t original;

	sigaction(BELL_SIGNAL, &(struct sigaction){.sa_handler = on_bell}, NULL);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);

	int error = pthread_create(&bell->ringer, NULL, ring_when_readable, bell);
	sigdelset(&original, BELL_SIGNAL);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	return !error;
}

static void discard(struct ring_wakeup *bell)
{
	close_variable(&bell->epoll);
	close_variable(&bell->wake_to_end);
	free(bell);
}

struct ring_wakeup *ring_wakeup_new(void)
{
	struct ring_wakeup *bell = xcalloc(1, sizeof *bell);

	bell->epoll = epoll_create1(EPOLL_CLOEXEC);
	bell->wake_to_end = eventfd(0, EFD_CLOEXEC);
	bell->listener = pthread_self();
	if (ring_wakeup_watch(bell, bell->wake_to_end) && start_ringer(bell))
		return bell;
	discard(bell);
	return NULL;
}

void ring_wakeup_free(struct ring_wakeup *bell)
{
	bell->ending = true;
	eventfd_write(bell->wake_to_end, 1);
	pthread_join(bell->ringer, NULL);
	discard(bell);
}

bool ring_wakeup_watch(struct ring_wakeup *bell, int fd)
{
	struct epoll_event interest = {.events = EPOLLIN | EPOLLET};

	return epoll_ctl(bell->epoll, EPOLL_CTL_ADD, fd, &interest) == 0;
}

bool ring_wakeup_answer(struct ring_wakeup *bell)
{
	return bell->ringing && atomic_exchange(&bell->ringing, false);
}
