#include "tools/model/grouping.h"

#include "tools/util/each.h"

static void free_group(void *data)
{
	struct gjt_group *group = data;

	g_hash_table_unref(group->commands);
	g_hash_table_unref(group->ranks);
	g_free(group);
}

static int compare_starts(const void *left, const void *right)
{
	const struct gjt_group *a = *(struct gjt_group *const *)left;
	const struct gjt_group *b = *(struct gjt_group *const *)right;

	return a->start != b->start ? GJT_ORDER(a->start, b->start) : strcmp(a->name, b->name);
}

static GPtrArray *group_by_command(const GPtrArray *processes)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *groups = g_ptr_array_new();

	for (guint i = 0; i < processes->len; i++) {
		const struct gjt_process *process = processes->pdata[i];
		struct gjt_group *group = g_hash_table_lookup(by_name, process->run);

		if (!process->is_described)
			continue;
		if (!group) {
			group = g_new(struct gjt_group, 1);
			*group = (struct gjt_group){ process->run, "", process->start,
						     g_hash_table_new(g_str_hash, g_str_equal),
						     g_hash_table_new(NULL, NULL) };
			g_hash_table_add(group->commands, (void *)(uintptr_t)group->name);
			g_hash_table_insert(by_name, (void *)(uintptr_t)group->name, group);
			g_ptr_array_add(groups, group);
		}
		group->start = MIN(group->start, process->start);
		if (*process->job)
			group->job = process->job;
		if (process->rank >= 0)
			g_hash_table_add(group->ranks, GINT_TO_POINTER(process->rank));
	}
	g_ptr_array_sort(groups, compare_starts);
	return groups;
}

static bool share_a_rank(const struct gjt_group *a, const struct gjt_group *b)
{
	GHashTableIter iterator;
	void *rank;

	for (g_hash_table_iter_init(&iterator, a->ranks);
	     g_hash_table_iter_next(&iterator, &rank, NULL);)
		if (g_hash_table_contains(b->ranks, rank))
			return true;
	return false;
}

static void add_key(void *key, void *value, void *set)
{
	(void)value;
	g_hash_table_add(set, key);
}

GPtrArray *gjt_group_processes(const GPtrArray *processes)
{
	g_autoptr(GPtrArray) commands = group_by_command(processes);
	g_autoptr(GHashTable) latest_of_job = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);

	for (guint i = 0; i < commands->len; i++) {
		struct gjt_group *command = commands->pdata[i];
		struct gjt_group *job =
			*command->job ? g_hash_table_lookup(latest_of_job, command->job) : NULL;

		/* Job names come back, torchrun's above all. A rank that does shows a new start. */
		if (job && !share_a_rank(command, job)) {
			g_hash_table_foreach(command->commands, add_key, job->commands);
			g_hash_table_foreach(command->ranks, add_key, job->ranks);
			free_group(command);
		} else {
			g_hash_table_insert(latest_of_job, (void *)(uintptr_t)command->job,
					    command);
			g_ptr_array_add(groups, command);
		}
	}
	return groups;
}
