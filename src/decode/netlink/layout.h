/* Walks netlink payloads by the layouts that syscalls/netlink.calls explains. */
#pragma once

#include "decode/described.h"

/* A stretch of the traced program's memory. */
struct span {
	remote_ptr address;
	uint64_t length;
};

/* What a layout knows of the message around it. See the struct of this name in netlink.calls. */
struct netlink_context {
	uint8_t family;
	uint8_t lead;
	uint8_t kind;
	uint8_t slave_kind;
};

/* Messages, attributes and next hops are all records: a header that begins with their length. */
struct record_list {
	size_t header_size;
	unsigned length_storage;
	bool is_never_cut; /* By -s. */
	/* Emits the header, and then the payload if it is not empty. */
	void (*decode)(struct decoder *d, struct record_list *list, struct bytes header,
		       struct span payload);

	/* For DECODE to use. */
	const struct type *layout;
	struct netlink_context context;
	int protocol;
};

/* One value: a lone record, or an array of several. */
void decode_records(struct decoder *d, struct record_list *list, struct span records);
/* The same for attributes. */
void decode_attributes(struct decoder *d, const struct type *layout, struct netlink_context context,
		       struct span attributes);
/* One value for each part of PAYLOAD, which LAYOUT describes in its case for TYPE. */
void decode_payload(struct decoder *d, const struct type *layout, uint16_t type,
		    struct netlink_context *context, struct span payload);

/* What is left after a part of SIZE bytes and its padding. */
struct span span_after(struct span span, uint64_t size);
