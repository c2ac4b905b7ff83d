/* A library whose one function, of the name that -DNAME gives, causes a page fault. */
#ifndef NAME
#define NAME unnamed
#endif

static volatile char untouched[3 * 4096];

static void NAME(void)
{
	untouched[2 * 4096] = 1;
}

void (*entry)(void) = NAME;
