#include "src/guest/registry.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "src/guest/guest.h"

struct pair {
	uintptr_t key, value;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;

static void lock_for_fork(void)
{
	pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

static void add_fork_handlers(void)
{
	pthread_atfork(lock_for_fork, unlock, unlock);
}

static int compare(const void *left, const void *right)
{
	const uintptr_t a = ((const struct pair *)left)->key;
	const uintptr_t b = ((const struct pair *)right)->key;

	return (a > b) - (a < b);
}

static struct pair *lock_and_find(struct gjt_registry *registry, uintptr_t key)
{
	pthread_once(&fork_handlers, add_fork_handlers);
	pthread_mutex_lock(&mutex);
	struct pair **found = tfind(&(struct pair){ .key = key }, &registry->tree, compare);

	return found ? *found : NULL;
}

uintptr_t gjt_registry_get(struct gjt_registry *registry, uintptr_t key)
{
	const struct pair *entry = lock_and_find(registry, key);
	const uintptr_t value = entry ? entry->value : 0;

	unlock();
	return value;
}

static bool insert(struct gjt_registry *registry, uintptr_t key, uintptr_t value)
{
	struct pair *entry = malloc(sizeof *entry);

	if (!entry)
		return false;
	*entry = (struct pair){ key, value };
	if (tsearch(entry, &registry->tree, compare))
		return true;
	free(entry);
	return false;
}

bool gjt_registry_set(struct gjt_registry *registry, uintptr_t key, uintptr_t value)
{
	GJT_AS_GUEST;
	struct pair *entry = lock_and_find(registry, key);
	bool stored = true;

	if (entry && value) {
		entry->value = value;
	} else if (entry) {
		tdelete(entry, &registry->tree, compare);
		free(entry);
	} else if (value) {
		stored = insert(registry, key, value);
	}
	unlock();
	return stored;
}
