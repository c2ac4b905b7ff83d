/* Two threads deadlock on a lock on main's stack and one on the heap. */
#include "expect.h"

struct account {
	long balance;
	pthread_mutex_t lock;
};

static pthread_barrier_t both_hold_one;

APART static void transfer(struct account *from, struct account *to)
{
	pthread_mutex_lock(&from->lock);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&to->lock);
	to->balance += from->balance;
}

static void *pay_back(void *accounts)
{
	transfer(((void **)accounts)[1], ((void **)accounts)[0]);
	return NULL;
}

int main(void)
{
	struct account alice = {0};
	void *accounts[] = {&alice, calloc(1, sizeof alice)};
	pthread_t thread;

	pthread_barrier_init(&both_hold_one, NULL, 2);
	pthread_create(&thread, NULL, pay_back, accounts);
	puts("started");
	fflush(stdout);
	transfer(accounts[0], accounts[1]);
	return 0;
}
