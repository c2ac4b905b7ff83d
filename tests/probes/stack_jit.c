/*
 * Usage: stack_jit STEP...
 * Calls getppid through generated code, and names that code in its perf map as the steps say.
 */
#include "probe.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const char code[] = CODE_THAT_CALLS;

static char map_path[64];
static char *generated;

static void append(const char *path, size_t size, const char *name)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);

	REQUIRE(dprintf(fd, "%lx %zx %s", (unsigned long)generated, size, name) > 0);
	close(fd);
}

static void take_step(const char *step, const char *word)
{
	if (strcmp(step, "name") == 0) {
		append(map_path, sizeof code, word);
	} else if (strcmp(step, "name-first-byte") == 0) {
		append(map_path, 1, word);
	} else if (strcmp(step, "write") == 0) {
		int fd = open(map_path, O_WRONLY | O_CREAT | O_APPEND, 0644);
		REQUIRE(dprintf(fd, "%s", word) > 0);
	} else if (strcmp(step, "symlink") == 0) {
		append(word, sizeof code, "elsewhere\n");
		REQUIRE(symlink(word, map_path) == 0);
	} else if (strcmp(step, "link") == 0) {
		char other[sizeof map_path + 8];
		snprintf(other, sizeof other, "%s.other", map_path);
		REQUIRE(link(map_path, other) == 0);
	} else if (strcmp(step, "fifo") == 0) {
		REQUIRE(mkfifo(map_path, 0644) == 0);
	} else if (strcmp(step, "owner") == 0) {
		REQUIRE(chown(map_path, (uid_t)atoi(word), (gid_t)-1) == 0);
	} else if (strcmp(step, "time") == 0) {
		struct timespec when = {atol(word), 0};
		REQUIRE(utimensat(AT_FDCWD, map_path, (struct timespec[]){when, when}, 0) == 0);
	} else {
		REQUIRE(strcmp(step, "size") == 0 && truncate(map_path, atol(word)) == 0);
	}
}

int main(int argc, char **argv)
{
	generated = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(generated, code, sizeof code);
	snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "call") == 0) {
			((void (*)(pid_t(*)(void)))generated)(getppid);
		} else {
			take_step(argv[i], argv[i + 1]);
			i++;
		}
	}
	unlink(map_path);
	unlink(strcat(map_path, ".other"));
	return 0;
}
