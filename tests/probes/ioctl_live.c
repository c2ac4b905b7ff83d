/* Requests that really run, on objects of our own: for what the kernel changes or returns. */
#include "probe.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/if.h>
#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <linux/userfaultfd.h>
#include <sys/socket.h>

/* Newer than the installed headers. A kernel without them fails these calls. */
#define GET_PIDFD_INFO _IOWR(0xff, 11, char[64])
#define GET_UTS_NAMESPACE _IO(0xff, 10)

int main(void)
{
	int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
	int null = open("/dev/null", O_RDONLY);
	int namespace = open("/proc/self/ns/uts", O_RDONLY);
	int sock = socket(AF_INET, SOCK_DGRAM, 0);
	long pidfd = raw(SYS_pidfd_open, getpid());
	long faults = raw(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	struct termios *modes = edge_alloc(sizeof *modes);
	struct ifreq *interface = EDGE(struct ifreq, .ifr_name = "lo");

	REQUIRE(terminal >= 0 && null >= 0 && namespace >= 0 && sock >= 0);
	probe_begin();
	raw(SYS_ioctl, terminal, TCGETS, modes);
	raw(SYS_ioctl, terminal, TCSETS, modes);
	raw(SYS_ioctl, null, TCSETS, modes);
	raw(SYS_ioctl, sock, SIOCGIFINDEX, interface);
	raw(SYS_ioctl, sock, SIOCGIFNAME, interface);
	raw(SYS_ioctl, sock, SIOCGIFCONF,
	    EDGE(struct ifconf, sizeof *interface + 1, {.ifcu_req = interface}));
	raw(SYS_ioctl, namespace, NS_GET_NSTYPE);
	raw(SYS_ioctl, pidfd, GET_UTS_NAMESPACE);
	raw(SYS_ioctl, pidfd, GET_PIDFD_INFO, edge_alloc(64));
	raw(SYS_ioctl, faults, UFFDIO_API, EDGE(struct uffdio_api, .api = UFFD_API));
	probe_end();
	return 0;
}
