/* Writes a table as a JSON array of objects. */
#include "analysis/tables/render.h"

static void
write_cell (CprofCell cell, const CprofTableColumn *column, const char *key, CprofJson *json)
{
  if (!cell.has_value)
    cprof_json_null (json, key);
  else if (cell.words != NULL)
    cprof_json_texts (json, key, (char **) cell.words, g_strv_length ((char **) cell.words));
  else if (cprof_column_is_text (column))
    cprof_json_text (json, key, cell.text);
  else if (column->type == CPROF_COLUMN_BOOLEAN)
    cprof_json_boolean (json, key, cell.whole != 0);
  else if (cprof_column_is_unsigned (column))
    cprof_json_count (json, key, (uint64_t) cell.whole);
  else if (cprof_column_is_whole (column))
    cprof_json_integer (json, key, cell.whole);
  else
    cprof_json_real (json, key, cell.number);
}

/* Whether @other, which may be NULL, has the same key as @column up to its @dot. */
static gboolean
shares_object (const CprofTableColumn *column, const char *dot, const CprofTableColumn *other)
{
  return other != NULL && strncmp (column->key, other->key, (size_t) (dot + 1 - column->key)) == 0;
}

/* NOLINTBEGIN(misc-no-recursion): tables nest only as deep as their classes do */
static void
write_row (const CprofTable *table, guint row, const CprofTableColumn **columns, CprofJson *json)
{
  for (size_t i = 0; columns[i] != NULL; i++)
    {
      const CprofTableColumn *column = columns[i];
      const char *dot = strchr (column->key, '.');
      const char *key = dot != NULL ? dot + 1 : column->key;

      if (dot != NULL && !shares_object (column, dot, i > 0 ? columns[i - 1] : NULL))
        {
          g_autofree char *outer = g_strndup (column->key, (size_t) (dot - column->key));

          cprof_json_open_object (json, outer);
        }
      if (column->type == CPROF_COLUMN_TABLE)
        {
          g_autoptr (CprofTable) nested = cprof_table_new_nested (table, row, column);

          cprof_table_write_json (nested, key, json);
        }
      else
        write_cell (cprof_table_cell (table, row, column), column, key, json);
      if (dot != NULL && !shares_object (column, dot, columns[i + 1]))
        cprof_json_close (json);
    }
}

void
cprof_table_write_json (const CprofTable *table, const char *key, CprofJson *json)
{
  g_autofree const CprofTableColumn **columns =
      cprof_table_class_list (table->klass, CPROF_IN_JSON);

  cprof_json_open_array (json, key);
  for (guint row = 0; row < cprof_table_n_rows (table); row++)
    {
      cprof_json_open_object (json, NULL);
      write_row (table, row, columns, json);
      cprof_json_close (json);
    }
  cprof_json_close (json);
}
/* NOLINTEND(misc-no-recursion) */
