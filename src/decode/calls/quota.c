#include "generated/quota.h"

/* QCMD(Q_GETQUOTA, USRQUOTA) */
void decode_quota_operation(struct decoder *d, uint64_t operation)
{
	if (!emit_begin_symbolic(d->out, operation, NUMBER_UNSIGNED))
		return;
	emit_begin_labeled(d->out, GROUP_MACRO, "QCMD");
	emit_key(d->out, "cmd");
	emit_constant(d->out, TABLE(d, quota_command), operation >> 8);
	emit_key(d->out, "type");
	emit_constant(d->out, TABLE(d, quota_type), operation & 0xff);
	emit_end(d->out);
	emit_end_symbolic(d->out);
}
