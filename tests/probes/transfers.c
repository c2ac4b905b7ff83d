/* Reads and writes in every shape that -e read= and -e write= dump, on descriptors 10 and 11. */
#include "probe.h"

#include <sys/socket.h>
#include <sys/uio.h>

int main(void)
{
	char *data = fill_pattern(edge_alloc(40), 40);
	struct iovec out[] = {{"first", 5}, {data, 40}};
	struct iovec in[] = {{edge_alloc(3), 3}, {edge_alloc(100), 100}, {edge_alloc(9), 9}};
	struct mmsghdr sent[2] = {{{.msg_iov = out, .msg_iovlen = 2}},
				  {{.msg_iov = out, .msg_iovlen = 1}}};
	struct mmsghdr received[2] = {{{.msg_iov = in, .msg_iovlen = 3}},
				      {{.msg_iov = in + 2, .msg_iovlen = 1}}};
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
	REQUIRE(dup2(ends[0], 10) == 10 && dup2(ends[1], 11) == 11);

	probe_begin();
	raw(SYS_write, 10, "seventeen bytes\n\177", 17);
	raw(SYS_read, 11, in[1].iov_base, 100);
	raw(SYS_writev, 10, out, 2);
	raw(SYS_readv, 11, in, 3);
	raw(SYS_sendmsg, 10, &sent[0].msg_hdr, 0);
	raw(SYS_recvmsg, 11, &received[0].msg_hdr, 0);
	raw(SYS_sendmmsg, 10, sent, 2, 0);
	raw(SYS_recvmmsg, 11, received, 2, 0, NULL);
	raw(SYS_pwrite64, 10, "refused", 7, 0);
	raw(SYS_recvfrom, 11, data, 40, MSG_DONTWAIT);
	raw(SYS_write, 11, "not chosen", 10);
	probe_end();
	return 0;
}
