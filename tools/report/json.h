/* JSON values from what a trace holds. Each function returns a new reference. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define GJT_SCHEMA 1

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Bytes that are not UTF-8 become U+FFFD. NULL becomes null. */
json_t *gjt_json_text(const char *text);
/* The same, but "" becomes null too. */
json_t *gjt_json_optional_text(const char *text);
json_t *gjt_json_count(uint64_t count);
/* A negative number stands for one that is not known, and becomes null. */
json_t *gjt_json_known(int64_t number);
/* A hexadecimal string, since JSON's numbers may not hold it. 0 becomes null. */
json_t *gjt_json_handle(uint64_t handle);
json_t *gjt_json_texts(const GPtrArray *texts);

json_t *gjt_json_words(const char *text);
json_t *gjt_json_keys(json_t *object);

/* Takes keys and values in turn, and the values' references. */
#define GJT_JSON_OBJECT(...) gjt_json_object((const void *[]){ __VA_ARGS__, NULL })
json_t *gjt_json_object(const void *const *keys_and_values);
/* Follows a path such as "outcomes.cached". Returns a borrowed reference, or NULL. */
json_t *gjt_json_at(const json_t *object, const char *path);
void gjt_json_add(json_t *object, const char *key, uint64_t amount);
GHashTable *gjt_json_row_index(void);
/* The row with that key, borrowed. Takes over `new_row`, and adds it if there is none yet. */
json_t *gjt_json_row_for(json_t *rows, GHashTable *index, const char *key, json_t *new_row);
/* Orders an array of objects by an integer member, largest first, and otherwise keeps its order. */
void gjt_json_sort(json_t *array, const char *key);
void gjt_json_print(FILE *file, const json_t *value);

/* NULL unless the member is a string. */
static inline const char *gjt_json_text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* 0 unless the member is an integer. */
static inline uint64_t gjt_json_count_at(const json_t *object, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(object, key));
}
