#include "src/guest/config.h"

#include <pthread.h>
#include <unistd.h>

#include "src/guest/guest.h"
#include "src/guest/lifetime.h"

static struct gjt_settings settings;
static const char *complaints[16];
static size_t complaint_count;

static void complain(const char *message, void *data)
{
	(void)data;
	/* Programs parse what their compilers print. */
	if (!gjt_is_compiler())
		gjt_say("ignoring %s", message);
	if (complaint_count < GJT_COUNT_OF(complaints))
		complaints[complaint_count++] = strdup(message);
}

static void read_settings(void)
{
	GJT_AS_GUEST;

	gjt_begin_lifetime();
	gjt_settings_read(&settings, environ, complain, NULL);
}

const struct gjt_settings *gjt_config(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_settings);
	return &settings;
}

const char *gjt_config_complaint(size_t index)
{
	gjt_config();
	return index < complaint_count ? complaints[index] : NULL;
}

bool gjt_records_family(enum gjt_family family)
{
	return gjt_config()->backend != GJT_BACKEND_NONE && (gjt_config()->families >> family & 1);
}
