/* Socket addresses, and the values in network byte order that they are made of. */
#pragma once

#include "decode/decoder.h"

void decode_sockaddr(struct decoder *d, remote_ptr address, uint64_t length);
/* The same. Returns the family, or -1 if only a pointer was shown. */
int decode_sockaddr_for_family(struct decoder *d, remote_ptr address, uint64_t length);

/* htons(80) or htonl(5), by the length. */
void decode_network_order(struct decoder *d, struct bytes bytes);
void decode_ipv4_address(struct decoder *d, struct bytes address);
/* Emits the key too, since the name goes inside: inet_pton(AF_INET6, "::1", &NAME). */
void decode_ipv6_field(struct decoder *d, const char *name, struct bytes address);
/* if_nametoindex("lo") */
void decode_interface_index(struct decoder *d, uint64_t index);
/* htons(ETH_P_IP), given the value as it is stored. */
void decode_net_ethernet_protocol(struct decoder *d, uint64_t stored);
/* 00:11:22:33:44:55, as many bytes as an ARPHRD_ TYPE has; with ARPHRD_VOID, all of them. */
void decode_hardware_address(struct decoder *d, struct bytes address, uint64_t type);
