#include "filter/tampering.h"

#include "abi/names.h"
#include "arch/arch.h"
#include "base/diagnostics.h"
#include "base/duration.h"
#include "base/memory.h"
#include "filter/number_set.h"
#include "filter/syscall_set.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define MAX_POKE_BYTES 1024

/* If *TEXT starts with PREFIX, steps over it. */
static bool take(char **text, const char *prefix)
{
	size_t length = strlen(prefix);

	if (strncmp(*text, prefix, length) != 0)
		return false;
	*text += length;
	return true;
}

static bool take_count(char **text, uint64_t maximum, uint64_t *count)
{
	if (!isdigit((unsigned char)**text))
		return false;
	*count = strtoull(*text, text, 10);
	return *count >= 1 && *count <= maximum;
}

/* FIRST[..LAST][+[STEP]] */
static bool parse_when(struct tamper_rule *rule, char *text)
{
	take(&text, "+");
	if (!take_count(&text, UINT16_MAX, &rule->first))
		return false;

	bool bounded = take(&text, "..");
	rule->last = rule->first;
	rule->step = 1;
	if (bounded &&
	    (!take_count(&text, UINT16_MAX - 1, &rule->last) || rule->last < rule->first))
		return false;
	if (take(&text, "+")) {
		if (!bounded)
			rule->last = UINT64_MAX;
		if (*text && !take_count(&text, UINT16_MAX, &rule->step))
			return false;
	}
	return !*text;
}

static bool parse_error(struct tamper_rule *rule, const char *text)
{
	rule->error = isdigit((unsigned char)*text) ? (int)parse_number(text, ERRNO_MAX)
						    : errno_by_name(text);
	rule->sets_result = true;
	return rule->error > 0;
}

static bool parse_result(struct tamper_rule *rule, const char *text)
{
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, 0);
	if (errno || end == text || *end)
		return false;
	rule->result = (int64_t)value;
	rule->sets_result = true;

	int32_t narrow = (int32_t)value;
	if (rule->result < 0 && rule->result >= -ERRNO_MAX)
		say("Inadvertent injection of error %d is possible for retval=%" PRIu64, -narrow,
		    value);
	else if (narrow < 0 && narrow >= -ERRNO_MAX)
		say("Inadvertent injection of error %d is possible in compat personality for "
		    "retval=%" PRIu64,
		    -narrow, value);
	else if (value > UINT32_MAX)
		say("Injected return value %" PRIu64 " will be clipped to %u in compat personality",
		    value, (uint32_t)value);
	return true;
}

static bool parse_signal(struct tamper_rule *rule, const char *text)
{
	rule->signal = isdigit((unsigned char)*text) ? (int)parse_number(text, SIGNAL_MAX)
						     : signal_by_name(text);
	return rule->signal > 0;
}

static bool parse_substitute(struct tamper_rule *rule, const char *name)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		if (!abi_is_kin(abi, arch_host()->native))
			continue;

		const struct syscall *syscall =
			syscall_by_number(abi, (uint64_t)syscall_number_by_name(abi, name));

		if (!syscall || !(syscall->classes & CLASS_PURE))
			return false;
		rule->substitute = syscall->name;
	}
	return true;
}

/* @argN=HEX,... */
static bool parse_pokes(struct pokes *pokes, char *list)
{
	for (char *word; (word = strtok_r(list, ",", &list));) {
		uint64_t position;

		if (!take(&word, "@arg") ||
		    !take_count(&word, ARRAY_LENGTH(pokes->data), &position) || !take(&word, "="))
			return false;

		struct buffer *data = &pokes->data[position - 1];
		size_t digits = strlen(word);
		if (data->length || !digits || digits % 2 || digits / 2 > MAX_POKE_BYTES ||
		    strspn(word, "0123456789abcdefABCDEF") != digits)
			return false;
		for (; *word; word += 2)
			buffer_add_char(data,
					(char)strtoul((char[]){word[0], word[1], 0}, NULL, 16));
		pokes->any = true;
	}
	return pokes->any;
}

static bool parse_delay(bool *given, uint64_t *delay_ns, const char *text)
{
	if (*given)
		return false;
	*given = true;
	return parse_duration(text, delay_ns);
}

static bool parse_action(struct tamper_rule *rule, char *word, bool errors_only)
{
	if (take(&word, "when="))
		return parse_when(rule, word);
	if (take(&word, "error="))
		return !rule->sets_result && parse_error(rule, word);
	if (take(&word, "syscall="))
		return !rule->substitute && parse_substitute(rule, word);
	if (errors_only)
		return false;
	if (take(&word, "retval="))
		return !rule->sets_result && parse_result(rule, word);
	if (take(&word, "signal="))
		return !rule->signal && parse_signal(rule, word);
	if (take(&word, "delay_enter="))
		return parse_delay(&rule->delays_entry, &rule->entry_delay_ns, word);
	if (take(&word, "delay_exit="))
		return parse_delay(&rule->delays_exit, &rule->exit_delay_ns, word);
	if (take(&word, "poke_enter="))
		return !rule->entry_pokes.any && parse_pokes(&rule->entry_pokes, word);
	if (take(&word, "poke_exit="))
		return !rule->exit_pokes.any && parse_pokes(&rule->exit_pokes, word);
	return false;
}

static bool rule_acts(const struct tamper_rule *rule)
{
	return rule->sets_result || rule->signal || rule->delays_entry || rule->delays_exit ||
	       rule->entry_pokes.any || rule->exit_pokes.any;
}

static void add_rule(struct tampering *tampering, const char *text, bool is_fault)
{
	struct tamper_rule *rule = xcalloc(1, sizeof *rule);
	AUTO_FREE char *copy = xstrdup(text);
	char *actions = copy;
	const char *calls = strsep(&actions, ":");
	bool valid = true;

	*rule = (struct tamper_rule){
		.older = tampering->newest, .first = 1, .last = UINT64_MAX, .step = 1};
	tampering->newest = rule;
	for (char *word; valid && actions && (word = strtok_r(actions, ":", &actions));)
		valid = parse_action(rule, word, is_fault);

	struct syscall_set set;
	syscall_set_parse(&set, calls);
	if (is_fault && !rule->sets_result) {
		rule->sets_result = true;
		rule->error = ENOSYS;
	}
	if (!valid || !rule_acts(rule))
		die("invalid %s argument '%s'", is_fault ? "fault" : "inject", text);

	tampering->sends_signals |= rule->signal != 0;
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
			if (syscall_set_has(&set, abi, number))
				tampering->rules[abi][number] = rule;
		}
	}
}

void tampering_add_inject(struct tampering *tampering, const char *text)
{
	add_rule(tampering, text, false);
}

void tampering_add_fault(struct tampering *tampering, const char *text)
{
	add_rule(tampering, text, true);
}
