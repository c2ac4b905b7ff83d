#include "tracer/tamper.h"

#include "arch/registers.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/memory.h"

#include <inttypes.h>

/* Counts the call, for this task, and says whether it is one that the rule's when= picks. */
static bool is_due(struct task *task, const struct tamper_rule *rule)
{
	uint64_t key = (uint64_t)call_row(&task->call) * ABI_COUNT + task->call.abi;
	uint64_t *count = map_get(&task->tamper_counts, key);

	if (!count) {
		count = xcalloc(1, sizeof *count);
		map_put(&task->tamper_counts, key, count);
	}
	++*count;
	return *count >= rule->first && *count <= rule->last &&
	       (*count - rule->first) % rule->step == 0;
}

static void poke(struct tasks *tasks, struct task *task, const struct pokes *pokes)
{
	struct call *call = &task->call;
	unsigned count = call->syscall ? call->syscall->arg_count : SYSCALL_MAX_ARGS;

	/* The last comes first, as in strace. */
	for (unsigned i = ARRAY_LENGTH(pokes->data); pokes->any && i--;) {
		const struct buffer *data = &pokes->data[i];

		if (!data->length)
			continue;
		if (i >= count) {
			say("poke_tcb: Failed to tamper with process %d: requested to tamper with "
			    "argument #%u, but system call '%s' has only %u arguments",
			    task->tid, i + 1, call->syscall ? call->syscall->name : "unknown",
			    count);
			continue;
		}

		size_t written =
			remote_write_some(task->tid, call->args[i], data->data, data->length);
		if (!written)
			say("poke_tcb: Failed to tamper with process %d: couldn't poke", task->tid);
		else if (written < data->length)
			say("upoken: pid:%d short write (%zu < %zu) @%#" PRIx64, task->tid, written,
			    data->length, call->args[i]);
		if (written)
			call->tampered |= TAMPERED_MEMORY;
	}
	live_source_aim(&tasks->source, task->tid);
}

static void delay(struct tasks *tasks, struct task *task, uint64_t delay_ns)
{
	task->call.tampered |= TAMPERED_TIME;
	task->held_until_ns = clock_ns(CLOCK_MONOTONIC) + delay_ns;
	task_set_hold(tasks, task, HOLD_DELAY);
}

void tamper_with_entry(struct tasks *tasks, struct task *task)
{
	const struct tampering *tampering = tasks->options->tampering;
	const struct call *call = &task->call;
	unsigned row = call_row(call);

	if (!tampering || row >= SYSCALL_NUMBER_LIMIT || task->role == ROLE_LAUNCHER)
		return;

	const struct tamper_rule *rule = tampering->rules[call->abi][row];
	if (!rule || !is_due(task, rule))
		return;
	task->tamper_rule = rule;
	task->resume_signal = rule->signal;
	if (rule->sets_result)
		arch_change_call_number(task->tid, rule->substitute
							   ? (uint64_t)syscall_number_by_name(
								     call->abi, rule->substitute)
							   : NO_SYSCALL);
	poke(tasks, task, &rule->entry_pokes);
	if (rule->delays_entry)
		delay(tasks, task, rule->entry_delay_ns);
}

void tamper_with_exit(struct tasks *tasks, struct task *task)
{
	const struct tamper_rule *rule = task->tamper_rule;
	struct call *call = &task->call;

	if (!rule)
		return;
	task->tamper_rule = NULL;
	if (rule->sets_result) {
		call->error = rule->error;
		call->result = rule->error ? -rule->error : rule->result;
		if (abi_word_size(call->abi) == 4)
			call->result = (int32_t)call->result;
		call->tampered |= TAMPERED_RESULT;
		arch_change_result(task->tid, call->result);
	}
	poke(tasks, task, &rule->exit_pokes);
	if (rule->delays_exit)
		delay(tasks, task, rule->exit_delay_ns);
}
