/* Short ways for a test to ask what the page shows. */
#pragma once

#include "chart-traces.h"
#include "window-tests.h"

/* The page's state at a path such as "timeline.from_ns". */
static inline JsonNode *
dup_state (const char *path)
{
  g_autoptr (JsonObject) state = cprof_page_describe (cprof_ui_page ());
  g_auto (GStrv) keys = g_strsplit (path, ".", 2);
  JsonNode *node = json_object_get_member (state, keys[0]);

  if (keys[1] != NULL && JSON_NODE_HOLDS_OBJECT (node))
    node = json_object_get_member (json_node_get_object (node), keys[1]);
  return json_node_copy (node);
}

static inline double
number (const char *path)
{
  g_autoptr (JsonNode) node = dup_state (path);

  return JSON_NODE_HOLDS_NULL (node) ? -1 : json_node_get_double (node);
}

static inline gboolean
says (const char *path, const char *part)
{
  g_autoptr (JsonNode) node = dup_state (path);

  return !JSON_NODE_HOLDS_NULL (node) && json_node_get_string (node) != NULL
         && strstr (json_node_get_string (node), part) != NULL;
}

static inline double
span_ms (void)
{
  return (number ("timeline.to_ns") - number ("timeline.from_ns")) / CPROF_MS;
}

static inline int64_t
selected_ms (void)
{
  return cprof_document_get_selection (cprof_ui_document ())->bar.start_ns / CPROF_MS;
}
