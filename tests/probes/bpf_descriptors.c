/*
 * A library to preload into a tracer. It makes descriptors 90 and 91 look like a BPF map and a BPF
 * program, which an ordinary user may not create.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t readlinkat(int fd, const char *path, char *buf, size_t len)
{
	const char *descriptor = strstr(path, "/fd/");
	const char *link = NULL;

	if (descriptor && strcmp(descriptor, "/fd/90") == 0)
		link = "anon_inode:bpf-map";
	if (descriptor && strcmp(descriptor, "/fd/91") == 0)
		link = "anon_inode:bpf-prog";
	if (!link)
		return syscall(SYS_readlinkat, fd, path, buf, len);

	size_t length = strnlen(link, len);

	memcpy(buf, link, length);
	return (ssize_t)length;
}

ssize_t readlink(const char *path, char *buf, size_t len)
{
	return readlinkat(AT_FDCWD, path, buf, len);
}
