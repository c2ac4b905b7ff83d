/* For "make static". A static glibc must not load the shared libraries of another system. */
#include <nss.h>
#include <stddef.h>

void *refuse_library(const char *path, int flags) __asm__("__wrap_dlopen");
void *refuse_library(const char *path, int flags)
{
	(void)path, (void)flags;
	return NULL;
}

static __attribute__((constructor)) void look_up_users_in_files(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}
