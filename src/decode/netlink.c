#include "decode/netlink.h"

#include "decode/buffers.h"

bool is_netlink_socket(struct decoder *d, int fd)
{
	static const char wanted[] = "NETLINK";
	struct bytes name;

	return fd >= 0 && d->source->fact(d->source, FACT_SOCKET_PROTOCOL, (uint64_t)fd, &name) &&
	       name.length == strlen(wanted) && !memcmp(name.data, wanted, name.length);
}

void decode_netlink(struct decoder *d, int fd, remote_ptr address, uint64_t length)
{
	(void)fd;
	decode_buffer(d, address, length, STRING_HEX);
}
