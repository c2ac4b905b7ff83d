#include "decode/beside.h"
#include "decode/memory.h"
#include "generated/process.h"

void emit_new_namespaces(struct decoder *d)
{
	static const struct {
		uint32_t flag;
		const char *name;
	} kinds[] = {{K_CLONE_NEWCGROUP, "cgroup"}, {K_CLONE_NEWIPC, "ipc"},
		     {K_CLONE_NEWNS, "mnt"},        {K_CLONE_NEWNET, "net"},
		     {K_CLONE_NEWPID, "pid"},       {K_CLONE_NEWTIME, "time"},
		     {K_CLONE_NEWUTS, "uts"},       {K_CLONE_NEWUSER, "user"}};
	const struct call *call = d->call;
	uint64_t flags = call_argument(call, ARG_CLONE_FLAGS);
	uint64_t child = (uint32_t)call->result;

	if (call_has(call, CALL_CLONE_ARGS) ? !fetch(d, call->args[0], &flags, sizeof flags)
					    : !call_takes(call, ARG_CLONE_FLAGS))
		return;
	if (call_has(call, CALL_FORKS) && !call_has(call, CALL_CLONE_ARGS))
		flags &= ~UINT64_C(0xff); /* The exit signal. */

	emit_begin_labeled(d->out, GROUP_RESULT_NOTE, "namespaces");
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		struct bytes inode;
		uint64_t number;

		if (!(flags & kinds[i].flag) ||
		    !d->source->fact(d->source, FACT_NAMESPACE, child << 32 | kinds[i].flag,
				     &inode) ||
		    inode.length != sizeof number)
			continue;
		memcpy(&number, inode.data, sizeof number);
		emit_unlabeled_key(d->out, kinds[i].name);
		emit_begin_spelled(d->out, number, NUMBER_UNSIGNED);
		emit_decoration(d->out, kinds[i].name);
		emit_decoration(d->out, ":[");
		emit_unsigned(d->out, number);
		emit_decoration(d->out, "]");
		emit_end(d->out);
	}
	emit_end(d->out);
}
