#include "src/jit/cache-evidence.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/text.h"
#include "src/guest/loader.h"
#include "src/guest/registry.h"

/* An entry is larger than this, and the cache's index and our own reading are smaller. */
#define LEAST_ENTRY_BYTES 400

static struct gjt_registry users;

static int (*_Atomic real_get_table)(const void **table, const void *id);

static int get_table(const void **table, const void *id)
{
	const int result = real_get_table(table, id);
	struct gjt_object library;

	if (result == 0 && gjt_open_call && gjt_object_at(gjt_open_call->real, &library))
		gjt_registry_set(&users, library.base, true);
	return result;
}

void *gjt_watch_for_cache(void *handle, const char *name, const void *return_address)
{
	GJT_AS_GUEST;
	struct gjt_object asker;

	if (strcmp(name, "cuGetExportTable") != 0 || handle == RTLD_NEXT ||
	    handle == RTLD_DEFAULT || !gjt_object_at(return_address, &asker) ||
	    !(gjt_starts_with(basename(asker.path), "libnvrtc") ||
	      gjt_starts_with(basename(asker.path), "libnvJitLink")))
		return NULL;

	void *real = gjt_next_dlsym()(handle, name);

	if (!real)
		return NULL;
	real_get_table = real;
	return get_table;
}

static int64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoll(found + strlen(label), NULL, 10) : -1;
}

struct gjt_io gjt_thread_io(void)
{
	GJT_AS_GUEST;
	const int fd = open("/proc/thread-self/io", O_RDONLY | O_CLOEXEC);
	char text[128] = "";

	if (fd >= 0 && read(fd, text, sizeof text - 1) < 0)
		text[0] = '\0';
	if (fd >= 0)
		close(fd);
	return (struct gjt_io){ number_after(text, "rchar:"), number_after(text, "wchar:") };
}

const char *gjt_cache_evidence(const struct gjt_call *call, struct gjt_io before)
{
	struct gjt_object library;

	if (!gjt_object_at(call->binding->real, &library) ||
	    !gjt_registry_get(&users, library.base))
		return "";

	const struct gjt_io after = gjt_thread_io();

	if (before.written_bytes < 0 || after.written_bytes < 0)
		return "unknown";
	if (after.written_bytes - before.written_bytes >= LEAST_ENTRY_BYTES)
		return "stored";
	return after.read_bytes - before.read_bytes >= LEAST_ENTRY_BYTES ? "served" : "unknown";
}
