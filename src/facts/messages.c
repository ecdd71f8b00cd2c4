#include "src/facts/messages.h"

#include "src/interpose/call.h"
#include "src/interpose/driver.h"
#include "src/record/recorder.h"

/* A program that fails in a loop says the same each time. */
#define MOST_PER_CALL 64U
#define MESSAGE_BYTES 512U

static atomic_uint counts[GJT_CALL_COUNT];

static void take_message(void *data, int level, char *message, size_t length)
{
	const struct gjt_binding *call = gjt_open_call;
	char text[MESSAGE_BYTES];

	(void)data;
	(void)level;
	if (!call || !call->recorded || !message || counts[call->row->call] >= MOST_PER_CALL)
		return;
	counts[call->row->call]++;
	*(char *)mempcpy(text, message,
			 strnlen(message, length < sizeof text ? length : sizeof text - 1)) = '\0';
	GJT_RECORD(message, .text = text);
}

void gjt_listen_to_driver(void)
{
	static void *handle;

	gjt_driver()->listen_to_log(take_message, NULL, &handle);
}
