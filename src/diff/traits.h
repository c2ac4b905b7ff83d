/* What timing may do to each kind of call, and what else a comparison must know of it. */
#ifndef UTRACE_DIFF_TRAITS_H
#define UTRACE_DIFF_TRAITS_H

#include "diff/ledger.h"
#include "event/event.h"

enum call_role {
	ROLE_NONE,
	ROLE_SLEEP,
	ROLE_WAIT,
	ROLE_POLL, /* A wait that returns 0 when its time is up. */
	ROLE_READ,
	ROLE_WRITE,
	ROLE_FORK,
	ROLE_GIVES_PID,
	ROLE_OPEN,
	ROLE_MAKE_NODE,
	ROLE_EXEC,
};

enum address_use {
	ADDRESSES_NONE,
	ADDRESSES_NAMED, /* By the program. */
	ADDRESSES_GIVEN, /* By the kernel. */
};

struct call_traits {
	const char *names; /* With a space on both sides of each. */
	enum call_role role;
	enum regularity regularity;
	enum address_use addresses;
};

const struct call_traits *traits_of(const char *name);

/* What timing has to do with one call that has ended. */
struct call_timing {
	enum regularity regularity;
	bool sleeps; /* For as long as it asked to. */
	bool waits;
	int error; /* 0 for one that only says "not yet" or "too late". */
};

struct call_timing timing_of(const struct call *call, const struct call_traits *traits,
			     bool is_on_plain_file);

#endif
