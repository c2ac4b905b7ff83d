#include "tracer/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void replace_with_null(int last)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; fd <= last; fd++) {
		if (null < 0)
			close(fd);
		else if (fd != null)
			dup2(null, fd);
	}
	if (null > last)
		close(null);
}

void descriptors_release_standard(void)
{
	replace_with_null(STDOUT_FILENO);
}

void descriptors_close_all_but(int kept)
{
	replace_with_null(STDERR_FILENO);

	DIR *folder = opendir("/proc/self/fd");
	if (!folder) {
		for (int fd = STDERR_FILENO + 1; fd < getdtablesize(); fd++) {
			if (fd != kept)
				close(fd);
		}
		return;
	}
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != kept && fd != dirfd(folder))
			close(fd);
	}
	closedir(folder);
}
