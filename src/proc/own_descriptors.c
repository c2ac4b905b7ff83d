#include "proc/own_descriptors.h"

#include "proc/descriptors.h"
#include "proc/residency.h"

#include <fcntl.h>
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
	residency_forget(0);
	close_all_but(kept);
}
