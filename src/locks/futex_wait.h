/* The system calls that wait on a futex, in one form. */
#pragma once

#include "event/event.h"

enum futex_form {
	FUTEX_FORM_PLAIN,
	FUTEX_FORM_BITSET,
	FUTEX_FORM_INHERITING, /* The kernel takes the lock, and the word has its holder. */
	FUTEX_FORM_OTHER,      /* One that glibc's locks do not use. */
	FUTEX_FORM_SEVERAL,    /* On several words, of which this is the first. */
};

struct futex_wait {
	enum futex_form form;
	remote_ptr word;
	uint32_t value;
	bool is_private, is_realtime, has_timeout;
	/* A restart_syscall with the registers of such a wait, which may continue another call. */
	bool is_presumed;
};

/* False if CALL is no such wait. */
bool futex_wait_of(const struct call *call, struct source *memory, struct futex_wait *wait);
