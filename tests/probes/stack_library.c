/* A library whose chain is enter, NAME, hidden, getppid. Build it with -DNAME=... */
#include <unistd.h>

#ifndef NAME
#define NAME alpha
#endif

static __attribute__((noipa)) int hidden(void)
{
	return getppid() + 1;
}

__attribute__((noipa)) int NAME(void)
{
	return hidden() + 1;
}

int enter(void)
{
	return NAME() + 1;
}
