/* A program that uses the variables of a library, and with -DLIBRARY that library. */
#include "expect.h"

struct state {
	long users;
	pthread_mutex_t lock;
};

extern struct state lib_state, *lib_pointer;

#ifdef LIBRARY
struct state lib_state, *lib_pointer;
#else
int main(void)
{
	CHECK(&lib_state.lock, "lib_state.lock");
	lib_pointer = calloc(1, sizeof *lib_pointer);
	CHECK(&lib_pointer->lock, "lib_pointer->lock");
	return 0;
}
#endif
