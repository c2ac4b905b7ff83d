#include "model/addresses.h"

#include "generated/message.h"
#include "generated/sockaddr.h"
#include "generated/sockopt_names.h"

#include <arpa/inet.h>

#define UNIX_ADDRESS_SIZE 110
#define CONTROL_LIMIT 65536

/* A msghdr is a row of words in every ABI. */
enum {
	WORD_OF_NAME,
	WORD_OF_NAME_LENGTH,
	WORD_OF_CONTROL = 4,
	WORD_OF_CONTROL_LENGTH,
};

static uint64_t header_word(const struct event *event, unsigned index)
{
	size_t word = abi_word_size(event->call->abi);

	return source_read_word(event->source, event->call->args[1] + index * word,
				index == WORD_OF_NAME_LENGTH ? sizeof(uint32_t) : word);
}

static bool spell_unix(struct source *source, remote_ptr address, uint32_t length,
		       struct buffer *text)
{
	char raw[UNIX_ADDRESS_SIZE + 1] = {0};
	char *name = raw + sizeof(uint16_t);

	if (length <= sizeof(uint16_t) ||
	    !source_read_all(source, address, raw, min_u64(length, UNIX_ADDRESS_SIZE)))
		return false;
	if (!*name)
		*name = '@';
	buffer_add_text(text, name);
	return true;
}

static bool spell_address(struct source *source, remote_ptr address, uint32_t length,
			  struct buffer *text)
{
	uint64_t family = length >= sizeof(uint16_t)
				  ? source_read_word(source, address, sizeof(uint16_t))
				  : 0;
	bool is_v6 = family == K_AF_INET6;
	size_t size = is_v6 ? 24 : 8;
	char host[INET6_ADDRSTRLEN];
	uint8_t raw[24];

	if (family == K_AF_UNIX)
		return spell_unix(source, address, length, text);
	if ((family != K_AF_INET && !is_v6) || length < size ||
	    !source_read_all(source, address, raw, size))
		return false;
	inet_ntop(is_v6 ? AF_INET6 : AF_INET, raw + (is_v6 ? 8 : 4), host, sizeof host);
	buffer_printf(text, is_v6 ? "[%s]:%u" : "%s:%u", host, (unsigned)(raw[2] << 8 | raw[3]));
	return true;
}

bool call_address(const struct event *event, struct buffer *text)
{
	const struct call *call = event->call;
	bool is_exit = event->kind == EVENT_CALL_EXIT;
	const uint64_t *args = call->args + (call_has(call, CALL_BUFFER) ? 4 : 1);
	remote_ptr address = args[0];
	uint64_t length = args[1];

	text->length = 0;
	if (!call_has(call, is_exit ? CALL_GIVES_ADDRESS : CALL_NAMES_ADDRESS))
		return false;
	if (call_has(call, CALL_MESSAGE) || call_has(call, CALL_MESSAGES)) {
		/* sendmmsg is decoded at its exit, so a recording has nothing before. */
		if (call_has(call, CALL_MESSAGES) && !is_exit)
			return false;
		address = header_word(event, WORD_OF_NAME);
		length = address ? header_word(event, WORD_OF_NAME_LENGTH) : 0;
	} else if (is_exit && address) {
		length = source_read_word(event->source, length, sizeof(uint32_t));
	}
	return address && spell_address(event->source, address, (uint32_t)length, text);
}

bool address_is_path(const char *text)
{
	const char *colon = strrchr(text, ':');

	return *text != '@' &&
	       !(colon && (*text == '[' || text + strspn(text, "0123456789.") == colon));
}

void address_drop_port(struct buffer *text)
{
	const char *whole = buffer_string(text);

	if (*whole != '@' && !address_is_path(whole))
		text->length = (size_t)(strrchr(whole, ':') - whole);
}

int call_socket_error(const struct event *exit)
{
	const struct call *call = exit->call;
	int32_t error;

	if (call->state != CALL_RETURNED || call->error || (int32_t)call->args[1] != K_SOL_SOCKET ||
	    (int32_t)call->args[2] != K_SO_ERROR || !call_is(call, "getsockopt") ||
	    source_read_word(exit->source, call->args[4], sizeof(uint32_t)) < sizeof error ||
	    !source_read_all(exit->source, call->args[3], &error, sizeof error))
		return -1;
	return error;
}

size_t call_passed_descriptors(const struct event *event, int fds[PASSED_DESCRIPTOR_LIMIT])
{
	const uint64_t rights = K_SOL_SOCKET | (uint64_t)K_SCM_RIGHTS << 32;
	size_t word = abi_word_size(event->call->abi), head = word + sizeof rights, count = 0;
	remote_ptr next = header_word(event, WORD_OF_CONTROL);
	remote_ptr end = next + min_u64(next ? header_word(event, WORD_OF_CONTROL_LENGTH) : 0,
					CONTROL_LIMIT);

	for (uint64_t length; next + head <= end; next += (length + word - 1) & -word) {
		length = source_read_word(event->source, next, word);
		if (length < head || length > end - next)
			break;

		size_t more =
			min_u64((length - head) / sizeof *fds, PASSED_DESCRIPTOR_LIMIT - count);
		if (source_read_word(event->source, next + word, sizeof rights) == rights &&
		    source_read_all(event->source, next + head, fds + count, more * sizeof *fds))
			count += more;
	}
	return count;
}
