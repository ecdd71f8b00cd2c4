#include "tools/read/babeltrace-graph.h"

#include <sys/resource.h>

#include "tools/util/files.h"

/* Graphs run side by side, but they share the plugins, whose reference counts are not atomic. */
static GMutex plugin_mutex;
static const bt_component_class_source *reader_class;
static const bt_component_class_filter *muxer_class;

static const bt_plugin *load_plugin(const char *name)
{
	g_autofree char *file =
		g_strdup_printf("gpujittrace/bundled/babeltrace-plugin-%s.so", name);
	g_autofree char *bundled = gjt_find_own_file(file);
	const bt_plugin_set *set = NULL;
	const bt_plugin *plugin = NULL;

	if (!bundled)
		bt_plugin_find(name, BT_TRUE, BT_TRUE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
	else if (bt_plugin_find_all_from_file(bundled, BT_FALSE, &set) == 0)
		plugin = bt_plugin_set_borrow_plugin_by_index_const(set, 0);
	return plugin;
}

static bool load_plugins(void)
{
	struct rlimit limit;

	if (reader_class && muxer_class)
		return true;
	/* Babeltrace keeps a descriptor open for each stream. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	const bt_plugin *ctf = load_plugin("ctf");
	const bt_plugin *utils = load_plugin("utils");

	if (!ctf || !utils)
		return false;
	reader_class = bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs");
	muxer_class = bt_plugin_borrow_filter_component_class_by_name_const(utils, "muxer");
	return reader_class && muxer_class;
}

static char *take_problem(const char *otherwise)
{
	const bt_error *error = bt_current_thread_take_error();
	char *problem = g_strdup(
		error && bt_error_get_cause_count(error)
			? bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0))
			: otherwise);

	if (error)
		bt_error_release(error);
	return problem;
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *data)
{
	struct gjt_graph *graph = data;

	switch (bt_message_iterator_next(iterator, &graph->messages, &graph->count)) {
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
		graph->count = 0;
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
	default:
		graph->count = 0;
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
	}
}

static const bt_component_source *add_reader(bt_graph *graph, const char *path)
{
	bt_value *parameters = bt_value_map_create();
	const bt_component_source *reader = NULL;
	bt_value *inputs;

	if (parameters &&
	    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) == 0 &&
	    bt_value_array_append_string_element(inputs, path) == 0 &&
	    bt_graph_add_source_component(graph, reader_class, "reader", parameters,
					  BT_LOGGING_LEVEL_NONE, &reader) != 0)
		reader = NULL;
	bt_value_put_ref(parameters);
	return reader;
}

static bool build(struct gjt_graph *self, const char *path)
{
	const bt_component_source *reader = self->graph ? add_reader(self->graph, path) : NULL;
	const bt_component_filter *muxer;
	const bt_component_sink *sink;

	if (!reader ||
	    bt_graph_add_filter_component(self->graph, muxer_class, "muxer", NULL,
					  BT_LOGGING_LEVEL_NONE, &muxer) != 0 ||
	    bt_graph_add_simple_sink_component(self->graph, "sink", NULL, consume, NULL, self,
					       &sink) != 0)
		return false;
	/* The muxer grows a new input as each one is connected. */
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(reader); i++)
		if (bt_graph_connect_ports(
			    self->graph,
			    bt_component_source_borrow_output_port_by_index_const(reader, i),
			    bt_component_filter_borrow_input_port_by_index_const(muxer, i),
			    NULL) != 0)
			return false;
	return bt_graph_connect_ports(
		       self->graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
		       bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL) == 0;
}

bool gjt_graph_open(struct gjt_graph *graph, const char *path, char **problem)
{
	g_mutex_lock(&plugin_mutex);
	const bool has_plugins = load_plugins();

	*graph = (struct gjt_graph){ .graph = has_plugins ? bt_graph_create(0) : NULL };
	const bool is_built = build(graph, path);

	if (!is_built) {
		*problem = take_problem(
			has_plugins ? "Babeltrace cannot open it"
				    : "Babeltrace's ctf and utils plugins are not installed");
		BT_GRAPH_PUT_REF_AND_RESET(graph->graph);
	}
	g_mutex_unlock(&plugin_mutex);
	return is_built;
}

static void drop_messages(struct gjt_graph *graph)
{
	for (uint64_t i = 0; i < graph->count; i++)
		bt_message_put_ref(graph->messages[i]);
	graph->count = 0;
}

bool gjt_graph_fetch(struct gjt_graph *graph, char **problem)
{
	drop_messages(graph);
	if (!graph->graph)
		return false;
	const bt_graph_run_once_status status = bt_graph_run_once(graph->graph);

	if (status == BT_GRAPH_RUN_ONCE_STATUS_OK)
		return graph->count;
	if (status != BT_GRAPH_RUN_ONCE_STATUS_END)
		*problem = take_problem("Babeltrace cannot read it to its end");
	gjt_graph_close(graph);
	return false;
}

void gjt_graph_close(struct gjt_graph *graph)
{
	drop_messages(graph);
	g_mutex_lock(&plugin_mutex);
	BT_GRAPH_PUT_REF_AND_RESET(graph->graph);
	g_mutex_unlock(&plugin_mutex);
}
