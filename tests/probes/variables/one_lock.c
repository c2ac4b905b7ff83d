/* A plugin or a program with one global, LOCK. The program then runs its arguments. */
#include "expect.h"

#ifndef LOCK
#define LOCK one_lock
#endif
#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

pthread_mutex_t LOCK;

int main(int count, char **arguments)
{
	CHECK(&LOCK, NAME_OF(LOCK));
	return count > 1 && execv(arguments[1], arguments + 1);
}
