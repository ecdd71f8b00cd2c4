/* Reads any trace through libbabeltrace2. Events and fields are matched by name, so traces from
 * LTTng and from other releases come out as this build's own would. */
#include <babeltrace2/babeltrace.h>

#include "tools/read/babeltrace-graph.h"
#include "tools/read/source.h"
#include "tools/util/files.h"

#define ABSENT UINT64_MAX
/* Only for the progress bar. */
#define TYPICAL_EVENT_BYTES 24U
#define RECENT_LAYOUTS 127U

/* Where a trace has each of an event's fields, in the order of the table, and then the ids. */
struct layout {
	const bt_event_class *event_class;
	enum gjt_event_id id; /* GJT_EVENT_COUNT for an event that this build does not know */
	uint64_t index[GJT_MAX_FIELDS];
	bt_field_class_type type[GJT_MAX_FIELDS];
};

enum { PID_SLOT = GJT_MAX_FIELDS - 2, TID_SLOT };

struct babeltrace {
	struct gjt_source source;
	const struct gjt_trace *trace;
	char *scratch_copy;
	struct gjt_graph graph;
	uint64_t next_message;
	GHashTable *layouts;
	const struct layout *recent[RECENT_LAYOUTS]; /* spares each event a hash lookup */
	struct gjt_event event;
	union gjt_value values[GJT_MAX_FIELDS];
};

static enum gjt_event_id event_named(const char *name)
{
	enum gjt_event_id id = 0;

	if (!name || !g_str_has_prefix(name, GJT_PROVIDER_PREFIX))
		return GJT_EVENT_COUNT;
	while (id < GJT_EVENT_COUNT &&
	       strcmp(gjt_event_types[id].name, name + strlen(GJT_PROVIDER_PREFIX)) != 0)
		id++;
	return id;
}

static int slot_for(enum gjt_event_id id, const char *name)
{
	if (strcmp(name, "pid") == 0)
		return PID_SLOT;
	return strcmp(name, "tid") == 0 ? TID_SLOT : gjt_field_named(id, name);
}

static struct layout *make_layout(const bt_event_class *event_class)
{
	const bt_field_class *payload =
		bt_event_class_borrow_payload_field_class_const(event_class);
	struct layout *layout = g_new(struct layout, 1);

	layout->event_class = event_class;
	layout->id = event_named(bt_event_class_get_name(event_class));
	for (size_t slot = 0; slot < GJT_MAX_FIELDS; slot++)
		layout->index[slot] = ABSENT;
	if (!payload || layout->id == GJT_EVENT_COUNT)
		return layout;
	for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(payload); i++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(payload, i);
		const int slot =
			slot_for(layout->id, bt_field_class_structure_member_get_name(member));
		const bt_field_class_type type = bt_field_class_get_type(
			bt_field_class_structure_member_borrow_field_class_const(member));
		const bool wants_text =
			slot >= 0 && slot < PID_SLOT &&
			gjt_event_types[layout->id].fields[slot].show == GJT_SHOW_TEXT;

		if (slot >= 0 && wants_text == (type == BT_FIELD_CLASS_TYPE_STRING)) {
			layout->index[slot] = i;
			layout->type[slot] = type;
		}
	}
	return layout;
}

static union gjt_value value_of(const bt_field *field, bt_field_class_type type)
{
	union gjt_value value = { 0 };

	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
		value.number = bt_field_integer_unsigned_get_value(field);
	} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
		value.integer = bt_field_integer_signed_get_value(field);
	} else if (type == BT_FIELD_CLASS_TYPE_STRING) {
		/* In Babeltrace 2.0, an empty string still has the text of the last event of its
		 * kind. */
		value.text =
			bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
	} else if (type == BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL) {
		const float real = bt_field_real_single_precision_get_value(field);

		memcpy(&value, &real, sizeof real);
	}
	return value;
}

static union gjt_value read_slot(const bt_field *payload, const struct layout *layout, size_t slot)
{
	return value_of(
		bt_field_structure_borrow_member_field_by_index_const(payload, layout->index[slot]),
		layout->type[slot]);
}

/* LTTng has the ids in each event, and the embedded recorder in each packet. */
static int32_t read_id(const bt_event *event, const struct layout *layout, size_t slot,
		       const char *name)
{
	if (layout->index[slot] != ABSENT)
		return (int32_t)read_slot(bt_event_borrow_payload_field_const(event), layout, slot)
			.integer;
	const bt_field *context =
		bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(event));
	const bt_field *field =
		context ? bt_field_structure_borrow_member_field_by_name_const(context, name)
			: NULL;

	return field ? (int32_t)value_of(field, bt_field_get_class_type(field)).integer : 0;
}

static const struct layout *layout_of(struct babeltrace *self, const bt_message *message,
				      const bt_event_class *event_class)
{
	const struct layout **recent = &self->recent[(uintptr_t)event_class % RECENT_LAYOUTS];

	if (*recent && (*recent)->event_class == event_class)
		return *recent;
	struct layout *layout = g_hash_table_lookup(self->layouts, event_class);

	if (!layout) {
		layout = make_layout(event_class);
		if (!bt_message_event_borrow_stream_class_default_clock_class_const(message))
			layout->id = GJT_EVENT_COUNT;
		g_hash_table_insert(self->layouts, (void *)(uintptr_t)event_class, layout);
	}
	*recent = layout;
	return layout;
}

static bool convert(struct babeltrace *self, const bt_message *message)
{
	const bt_event *event = bt_message_event_borrow_event_const(message);
	const struct layout *layout = layout_of(self, message, bt_event_borrow_class_const(event));

	if (layout->id == GJT_EVENT_COUNT ||
	    bt_clock_snapshot_get_ns_from_origin(
		    bt_message_event_borrow_default_clock_snapshot_const(message),
		    &self->event.time) != 0)
		return false;
	const struct gjt_event_type *type = &gjt_event_types[layout->id];
	const bt_field *payload = bt_event_borrow_payload_field_const(event);

	for (size_t i = 0; i < type->field_count; i++) {
		if (layout->index[i] != ABSENT)
			self->values[i] = read_slot(payload, layout, i);
		else
			self->values[i].text = type->fields[i].show == GJT_SHOW_TEXT ? "" : NULL;
	}
	self->event.id = layout->id;
	self->event.pid = read_id(event, layout, PID_SLOT, "pid");
	self->event.tid = read_id(event, layout, TID_SLOT, "tid");
	return true;
}

static void count_losses(struct babeltrace *self, const bt_message *message, bt_message_type type)
{
	uint64_t count;

	if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
		self->source.discarded +=
			bt_message_discarded_events_get_count(message, &count) ? count : 1;
	else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
		gjt_source_note_damage(&self->source, "LTTng overwrote or lost packets of %s",
				       self->trace->path);
}

static bool fetch(struct babeltrace *self)
{
	g_autofree char *problem = NULL;
	const bool has_more = gjt_graph_fetch(&self->graph, &problem);

	if (problem)
		gjt_source_note_damage(&self->source, "%s: %s", self->trace->path, problem);
	self->next_message = 0;
	gjt_bytes_read += self->graph.count * TYPICAL_EVENT_BYTES;
	return has_more;
}

static const struct gjt_event *next_event(struct gjt_source *source)
{
	struct babeltrace *self = (struct babeltrace *)source;

	while (self->next_message < self->graph.count || fetch(self)) {
		const bt_message *message = self->graph.messages[self->next_message++];
		const bt_message_type type = bt_message_get_type(message);

		if (type != BT_MESSAGE_TYPE_EVENT)
			count_losses(self, message, type);
		else if (convert(self, message))
			return &self->event;
	}
	return NULL;
}

static void close_babeltrace(struct gjt_source *source)
{
	struct babeltrace *self = (struct babeltrace *)source;

	gjt_graph_close(&self->graph);
	if (self->scratch_copy)
		gjt_remove_tree(self->scratch_copy);
	g_free(self->scratch_copy);
	g_hash_table_unref(self->layouts);
	g_free(self);
}

struct gjt_source *gjt_babeltrace_open(const struct gjt_trace *trace)
{
	struct babeltrace *self = g_new0(struct babeltrace, 1);
	g_autofree char *problem = NULL;
	g_autofree char *second_problem = NULL;

	self->source = (struct gjt_source){ .next = next_event, .close = close_babeltrace };
	self->trace = trace;
	self->layouts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	self->event.values = self->values;
	if (gjt_graph_open(&self->graph, trace->path, &problem))
		return &self->source;
	/* Babeltrace refuses a whole trace for one packet that is cut short. */
	gjt_source_note_damage(&self->source, "%s: %s", trace->path, problem);
	self->scratch_copy = gjt_salvage(trace);
	if (self->scratch_copy)
		gjt_graph_open(&self->graph, self->scratch_copy, &second_problem);
	return &self->source;
}
