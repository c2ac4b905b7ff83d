/* Calls getppid through two inlined functions. Tests find each call's line by its comment. */
#include <unistd.h>

static inline __attribute__((always_inline)) int innermost(void)
{
	return getppid() + 1; /* in innermost */
}

static inline __attribute__((always_inline)) int middle(void)
{
	return innermost() * 3; /* in middle */
}

static __attribute__((noinline)) int holder(void)
{
	return middle() + 5; /* in holder */
}

int main(void)
{
	return holder() == 0; /* in main */
}
