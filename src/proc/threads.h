/* Which threads there are, and what /proc says of each. Ids are ours unless they are called own. */
#pragma once

#include "proc/entry.h"

/* These end in 0 and are to be freed. The threads are those of TID's process, the leader first. */
pid_t *proc_list_threads(pid_t tid);
pid_t *proc_list_processes(void);

/* Every thread in sight that is called OWN_ID in its own pid namespace. */
pid_t *proc_list_namesakes(pid_t own_id);

static inline bool proc_has_thread(pid_t tid)
{
	return proc_stat(tid, "", &(struct stat){0}) == 0;
}

/* These return 0 if there is none, or if it is not known. */
pid_t proc_process_of(pid_t tid);
pid_t proc_parent_of(pid_t tid);
pid_t proc_tracer_of(pid_t tid);
/* KEY is NSpid, NStgid, NSpgid or NSsid. The own id is the one that the thread itself sees. */
pid_t proc_our_id(pid_t tid, const char *key);
pid_t proc_own_id(pid_t tid, const char *key);

/* The first number of a line of its status that holds no id, such as Uid; or -1. */
long proc_status_number(pid_t tid, const char *key);
/* Whether a line of STATUS that is a mask in hex, such as SigIgn or CapEff, has that bit. */
bool proc_mask_has(struct buffer *status, const char *key, unsigned bit);
/* What its process does with SIGNAL. */
enum signal_disposition {
	SIGNAL_DEFAULT,
	SIGNAL_IGNORED, /* Also by default, as SIGCHLD is. */
	SIGNAL_CAUGHT,
};

enum signal_disposition proc_signal_disposition(pid_t tid, int signal);
/* How often it has gone to sleep; -1 if it is not asleep now, and 0 if it is gone. */
int64_t proc_sleep_count(pid_t tid);
/* The field of its stat file that proc(5) gives that NUMBER, from 4 on; or 0. */
uint64_t proc_stat_field(pid_t tid, unsigned number);

/* LINK is "ns/pid" or the like. */
bool proc_same_namespace(pid_t a, pid_t b, const char *link);
/* False in a container, which hides the processes outside it. */
bool proc_sees_all_processes(void);
/* False after "unshare -p": our children then have a pid namespace of their own. */
bool proc_children_share_pids(void);

/* The value of TYPE, such as AT_ENTRY, in its auxiliary vector; or 0. */
uint64_t proc_auxiliary_value(pid_t tid, uint64_t type);
/* In bytes, of the program that it runs; 0 if that is not known. */
size_t proc_word_size(pid_t tid);
