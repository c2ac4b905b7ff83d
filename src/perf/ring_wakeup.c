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
	struct ring_wakeup *wakeup = pointer;
	int pause_ms = FOR_EVER;

	while (!wakeup->ending) {
		struct epoll_event ready[64];
		int count = epoll_wait(wakeup->epoll, ready, ARRAY_LENGTH(ready), pause_ms);

		/* A signal that comes just before a wait does not end it, so it is repeated. */
		for (int i = 0; i < count; i++) {
			if (ready[i].events & EPOLLIN) {
				wakeup->ringing = true;
				pause_ms = 1;
			}
		}
		if (!wakeup->ringing) {
			pause_ms = FOR_EVER;
			continue;
		}
		pthread_kill(wakeup->listener, BELL_SIGNAL);
		if (!count && pause_ms < LONGEST_PAUSE_MS)
			pause_ms *= 2;
	}
	return NULL;
}

/* Every other signal must reach the listener too. */
static bool start_ringer(struct ring_wakeup *wakeup)
{
	sigset_t all;
	sigset_t original;

	sigaction(BELL_SIGNAL, &(struct sigaction){.sa_handler = on_bell}, NULL);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);

	int error = pthread_create(&wakeup->ringer, NULL, ring_when_readable, wakeup);
	sigdelset(&original, BELL_SIGNAL);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	return !error;
}

static void discard(struct ring_wakeup *wakeup)
{
	close_variable(&wakeup->epoll);
	close_variable(&wakeup->wake_to_end);
	free(wakeup);
}

struct ring_wakeup *ring_wakeup_new(void)
{
	struct ring_wakeup *wakeup = xcalloc(1, sizeof *wakeup);

	wakeup->epoll = epoll_create1(EPOLL_CLOEXEC);
	wakeup->wake_to_end = eventfd(0, EFD_CLOEXEC);
	wakeup->listener = pthread_self();
	if (ring_wakeup_watch(wakeup, wakeup->wake_to_end) && start_ringer(wakeup))
		return wakeup;
	discard(wakeup);
	return NULL;
}

void ring_wakeup_free(struct ring_wakeup *wakeup)
{
	wakeup->ending = true;
	eventfd_write(wakeup->wake_to_end, 1);
	pthread_join(wakeup->ringer, NULL);
	discard(wakeup);
}

bool ring_wakeup_watch(struct ring_wakeup *wakeup, int fd)
{
	struct epoll_event interest = {.events = EPOLLIN | EPOLLET};

	return epoll_ctl(wakeup->epoll, EPOLL_CTL_ADD, fd, &interest) == 0;
}

bool ring_wakeup_answer(struct ring_wakeup *wakeup)
{
	return wakeup->ringing && atomic_exchange(&wakeup->ringing, false);
}
