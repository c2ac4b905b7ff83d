#include "decode/values.h"

static void emit_pid_detail(struct decoder *d, enum fact_kind kind, int32_t pid)
{
	bool is_name = kind == FACT_PID_NAME;
	struct bytes text;

	if (pid <= 0 ||
	    !(d->options->pid_details & (is_name ? PID_DETAIL_NAME : PID_DETAIL_NAMESPACE)) ||
	    !d->source->fact(d->source, kind, (uint64_t)pid, &text))
		return;
	if (is_name) {
		emit_begin_labeled(d->out, GROUP_DETAIL, "comm");
		emit_string(d->out, text, 0);
	} else {
		uint64_t ours = 0;

		for (size_t i = 0; i < text.length; i++)
			ours = ours * 10 + text.data[i] - '0';
		emit_begin(d->out, GROUP_NOTE);
		emit_unsigned(d->out, ours);
		emit_decoration(d->out, " in strace's PID NS");
	}
	emit_end(d->out);
}

void decode_pid(struct decoder *d, uint64_t pid)
{
	emit_signed(d->out, (int32_t)pid);
	emit_pid_detail(d, FACT_PID_NAME, (int32_t)pid);
	emit_pid_detail(d, FACT_OUR_PID, (int32_t)pid);
}

void decode_pgid(struct decoder *d, uint64_t pgid)
{
	emit_signed(d->out, (int32_t)pgid);
	emit_pid_detail(d, FACT_OUR_PGID, (int32_t)pgid);
}

void decode_sid(struct decoder *d, uint64_t sid)
{
	emit_signed(d->out, (int32_t)sid);
	emit_pid_detail(d, FACT_OUR_SID, (int32_t)sid);
}
