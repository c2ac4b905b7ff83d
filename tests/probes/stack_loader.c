/*
 * Usage: stack_loader STEP...
 * Loads, calls and changes libraries made from stack_library.c, in the order given.
 */
#include "probe.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void *library;
static int (*enter)(void);

static void *load(void *path)
{
	REQUIRE(!library || dlclose(library) == 0);
	REQUIRE((library = dlopen(path, RTLD_NOW)));
	REQUIRE((enter = (int (*)(void))dlsym(library, "enter")));
	printf("%p\n", (void *)enter);
	return NULL;
}

static void load_in_thread(char *path)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, load, path) == 0 && pthread_join(thread, NULL) == 0);
}

/* Keeps the inode and the time of modification. */
static void unload_and_overwrite(const char *from, const char *to)
{
	struct stat old;

	REQUIRE(dlclose(library) == 0 && stat(to, &old) == 0);
	library = NULL;

	int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_TRUNC);
	REQUIRE(sendfile(out, in, NULL, 1 << 30) > 0);
	REQUIRE(futimens(out, (struct timespec[]){old.st_atim, old.st_mtim}) == 0);
	close(in);
	close(out);
}

static void bind_privately(const char *from, const char *to)
{
	REQUIRE(unshare(CLONE_NEWNS) == 0);
	REQUIRE(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	REQUIRE(mount(from, to, NULL, MS_BIND, NULL) == 0);
}

/* Leaves them all waiting for the end of the input. */
static void call_in_children(long count)
{
	for (long i = 0; i < count; i++) {
		int called[2];
		char byte;

		REQUIRE(pipe(called) == 0);
		if (fork() == 0) {
			enter();
			close(called[1]);
			probe_await();
			_exit(0);
		}
		close(called[1]);
		REQUIRE(read(called[0], &byte, 1) == 0 && close(called[0]) == 0);
	}
}

int main(int argc, char **argv)
{
	setbuf(stdout, NULL);
	for (char **word = argv + 1; word < argv + argc;) {
		const char *step = *word++;

		if (strcmp(step, "load") == 0) {
			load(*word++);
		} else if (strcmp(step, "load-in-thread") == 0) {
			load_in_thread(*word++);
		} else if (strcmp(step, "call") == 0) {
			enter();
		} else if (strcmp(step, "call-in-children") == 0) {
			call_in_children(atol(*word++));
		} else if (strcmp(step, "await") == 0) {
			probe_say("waiting");
			probe_await();
		} else if (strcmp(step, "delete") == 0) {
			REQUIRE(unlink(*word++) == 0);
		} else if (strcmp(step, "delete-in-child") == 0) {
			if (fork() == 0)
				_exit(unlink(*word));
			REQUIRE(wait(NULL) > 0 && access(*word++, F_OK) != 0);
		} else if (strcmp(step, "chroot") == 0) {
			REQUIRE(chroot(*word++) == 0);
		} else {
			if (strcmp(step, "rename") == 0)
				REQUIRE(rename(word[0], word[1]) == 0);
			else if (strcmp(step, "overwrite") == 0)
				unload_and_overwrite(word[0], word[1]);
			else if (strcmp(step, "bind") == 0)
				bind_privately(word[0], word[1]);
			else
				REQUIRE(!"a known step");
			word += 2;
		}
	}
	return 0;
}
