/* Reads and writes the colours file:
 * { "mode": "rules", "rules": [{ "pattern": "render*", "color": "#3584e4" }] } */
#include "analysis/palette-file.h"
#include "util/charset.h"

#include "util/json.h"

#include "cprof-trace.h"

#include <errno.h>
#include <json-glib/json-glib.h>

static char *
dup_path (const char *path)
{
  if (path != NULL)
    return g_strdup (path);
  return g_build_filename (g_get_user_config_dir (), "cprof", "colors.json", NULL);
}

/* Returns the member of @node called @key in any letter case, or NULL. */
static JsonNode *
find_member (JsonNode *node, const char *key)
{
  JsonObjectIter iter;
  const char *name;
  JsonNode *member;

  if (!JSON_NODE_HOLDS_OBJECT (node))
    return NULL;
  if (json_object_has_member (json_node_get_object (node), key))
    return json_object_get_member (json_node_get_object (node), key);
  json_object_iter_init (&iter, json_node_get_object (node));
  while (json_object_iter_next (&iter, &name, &member))
    if (g_ascii_strcasecmp (name, key) == 0)
      return member;
  return NULL;
}

/* Returns NULL unless @node is an object whose @key is a string. */
static const char *
find_string (JsonNode *node, const char *key)
{
  JsonNode *member = find_member (node, key);

  return member != NULL && JSON_NODE_HOLDS_VALUE (member) ? json_node_get_string (member) : NULL;
}

static gboolean
parse_rule (JsonNode *node, CprofColorRule *rule)
{
  const char *color = find_string (node, "color");

  rule->pattern = find_string (node, "pattern");
  if (rule->pattern == NULL || color == NULL || color[0] != '#' || strlen (color) != 7
      || strspn (color + 1, "0123456789abcdefABCDEF") != 6)
    return FALSE;
  rule->rgb = (uint32_t) g_ascii_strtoull (color + 1, NULL, 16);
  return TRUE;
}

G_GNUC_PRINTF (2, 3)
static CprofPalette *
refuse (GError **error, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (
      error, g_error_new_valist (CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_INVALID, format, args));
  va_end (args);
  return NULL;
}

static CprofPalette *
parse_palette (JsonNode *root, const char *path, GError **error)
{
  g_autoptr (GArray) rules = g_array_new (FALSE, FALSE, sizeof (CprofColorRule));
  CprofColorMode mode = CPROF_COLOR_BY_RULES;
  JsonNode *list;

  if (root == NULL || !JSON_NODE_HOLDS_OBJECT (root))
    return refuse (error, "%s: expected an object with \"mode\" and \"rules\"", path);

  if (find_member (root, "mode") != NULL)
    for (mode = 0;
         g_ascii_strcasecmp (cprof_color_mode_names[mode], find_string (root, "mode") ?: "") != 0;)
      if (++mode == CPROF_N_COLOR_MODES)
        return refuse (error, "%s: \"mode\" is not name, module, folder, subsystem or rules", path);

  list = find_member (root, "rules");
  if (list != NULL && !JSON_NODE_HOLDS_ARRAY (list))
    return refuse (error, "%s: \"rules\" is not an array", path);
  g_array_set_size (rules, list != NULL ? json_array_get_length (json_node_get_array (list)) : 0);
  for (guint i = 0; i < rules->len; i++)
    if (!parse_rule (json_array_get_element (json_node_get_array (list), i),
                     &g_array_index (rules, CprofColorRule, i)))
      return refuse (error, "%s: rule %u needs a \"pattern\" and a \"color\" such as \"#3584e4\"",
                     path, i + 1);
  return cprof_palette_new (mode, (CprofColorRule *) (void *) rules->data, rules->len);
}

CprofPalette *
cprof_palette_load (const char *path, GError **error)
{
  g_autofree char *chosen = dup_path (path);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) problem = NULL;
  g_autofree char *bytes = NULL;
  g_autofree char *text = NULL;
  gsize length;

  if (path == NULL && !g_file_test (chosen, G_FILE_TEST_EXISTS))
    return cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0);
  if (!g_file_get_contents (chosen, &bytes, &length, error))
    return NULL;
  text = cprof_charset_decode (cprof_charset_sniff (bytes, length), bytes, length);
  if (g_str_has_prefix (text, CPROF_UTF8_BOM))
    memset (text, ' ', strlen (CPROF_UTF8_BOM));
  if (!json_parser_load_from_data (parser, text, -1, &problem))
    return refuse (error, "%s%s%s", chosen,
                   g_str_has_prefix (problem->message, "<data>") ? "" : ": ",
                   problem->message + (g_str_has_prefix (problem->message, "<data>") ? 6 : 0));
  return parse_palette (json_parser_get_root (parser), chosen, error);
}

gboolean
cprof_palette_save (const CprofPalette *palette, const char *path, GError **error)
{
  g_autofree char *chosen = dup_path (path);
  g_autofree char *folder = g_path_get_dirname (chosen);
  g_autoptr (CprofOutput) output = NULL;
  CprofJson json = { 0 };
  size_t n_rules;
  const CprofColorRule *rules = cprof_palette_rules (palette, &n_rules);

  if (g_mkdir_with_parents (folder, 0700) != 0)
    {
      int code = errno;

      g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), "%s: %s", folder,
                   g_strerror (code));
      return FALSE;
    }
  json.output = output = cprof_output_open_plain (chosen, error);
  if (output == NULL)
    return FALSE;

  cprof_json_open_object (&json, NULL);
  cprof_json_text (&json, "mode", cprof_color_mode_names[cprof_palette_mode (palette)]);
  cprof_json_open_array (&json, "rules");
  for (size_t i = 0; i < n_rules; i++)
    {
      g_autofree char *color = g_strdup_printf ("#%06x", rules[i].rgb);

      cprof_json_open_object (&json, NULL);
      cprof_json_text (&json, "pattern", rules[i].pattern);
      cprof_json_text (&json, "color", color);
      cprof_json_close (&json);
    }
  cprof_json_close (&json);
  cprof_json_close (&json);
  return cprof_output_commit (output, error);
}
