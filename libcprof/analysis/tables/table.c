/* Makes and sorts tables, and reads and formats their cells. */
#include "analysis/tables/cells.h"

#include "util/order.h"
#include "util/text.h"

#include <inttypes.h>

CprofTableScope
cprof_table_scope (CprofSummary *summary, const CprofFilter *filter)
{
  gboolean has_range = cprof_filter_has_range (filter)
                       || cprof_catalog_find_property (summary->catalog, CPROF_PROPERTY_RANGE);
  gboolean is_part = has_range || cprof_filter_chooses_threads (filter)
                     || cprof_filter_drops_samples (filter)
                     || cprof_catalog_find_property (summary->catalog, CPROF_PROPERTY_THREADS);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < summary->threads->len; i++)
    {
      uint32_t thread = g_array_index (summary->threads, CprofThreadStats, i).thread;

      g_hash_table_add (
          seen, GUINT_TO_POINTER (cprof_catalog_thread (summary->catalog, thread)->process));
    }
  return (
      CprofTableScope){ summary, NULL, CPROF_NONE, is_part, has_range, g_hash_table_size (seen) };
}

double
cprof_table_scope_unsampled (const CprofTableScope *scope, uint32_t event)
{
  CprofCatalog *catalog = scope->summary->catalog;

  if (scope->is_part || event == CPROF_NONE
      || !cprof_catalog_event_is (catalog, event, CPROF_SAMPLED_TIME))
    return 0;
  return (double) MAX (cprof_catalog_event (catalog, event)->unsampled_ns, 0);
}

CprofTableScope
cprof_table_scope_copy (const CprofTableScope *scope)
{
  if (scope->summary != NULL)
    cprof_summary_ref (scope->summary);
  if (scope->diff != NULL)
    cprof_diff_ref (scope->diff);
  return *scope;
}

void
cprof_table_scope_clear (CprofTableScope *scope)
{
  g_clear_pointer (&scope->summary, cprof_summary_unref);
  g_clear_pointer (&scope->diff, cprof_diff_unref);
}

CprofTable *
cprof_table_new (const CprofTableClass *klass, const CprofTableScope *scope)
{
  CprofTable *self = g_new (CprofTable, 1);

  *self = (CprofTable){ klass, cprof_table_scope_copy (scope),
                        scope->summary != NULL ? scope->summary->catalog : NULL };
  if (klass->fill != NULL
      && (!klass->is_per_event
          || (scope->summary != NULL && scope->event < scope->summary->events->len)))
    klass->fill (self);
  return self;
}

CprofTable *
cprof_table_new_with_rows (const CprofTableClass *klass, const CprofTableScope *scope, GArray *rows)
{
  CprofTable *self = cprof_table_new (klass, scope);

  self->rows = g_array_ref (rows);
  return self;
}

CprofTable *
cprof_table_new_nested (const CprofTable *self, guint row, const CprofTableColumn *column)
{
  CprofTableScope scope = self->scope;

  scope.parent = cprof_table_row (self, row);
  /* A table of one event nests in a row of that event, whose number the offset leads to. */
  if (column->nested->is_per_event)
    memcpy (&scope.event, (const char *) scope.parent + column->offset, sizeof scope.event);
  return cprof_table_new (column->nested, &scope);
}

void
cprof_table_free (CprofTable *self)
{
  g_clear_pointer (&self->rows, g_array_unref);
  cprof_table_scope_clear (&self->scope);
  g_free (self->order);
  g_free (self);
}

guint
cprof_table_n_rows (const CprofTable *self)
{
  if (self->order != NULL)
    return self->n_ordered;
  return self->rows != NULL ? self->rows->len : 0;
}

const void *
cprof_table_row (const CprofTable *self, guint row)
{
  size_t index = self->order != NULL ? self->order[row] : row;

  return self->rows->data + index * g_array_get_element_size (self->rows);
}

CprofCell
cprof_table_cell (const CprofTable *self, guint row, const CprofTableColumn *column)
{
  const void *field = (const char *) cprof_table_row (self, row) + column->offset;
  CprofCell cell;

  if (column->get != NULL)
    cell = column->get (self, field);
  else if (cprof_column_is_text (column))
    cell = cprof_cell_text (*(const char *const *) field);
  else if (cprof_column_is_whole (column))
    cell = cprof_cell_whole (*(const int64_t *) field);
  else
    cell = cprof_cell_real (*(const double *) field);
  if (cell.unit == NULL && column->type == CPROF_COLUMN_WEIGHT)
    cell.unit = self->unit;
  return cell;
}

static gboolean
is_blank (const CprofCell *cell, const CprofTableColumn *column)
{
  return !cell->has_value || ((column->flags & CPROF_COLUMN_SPARSE) && cell->number == 0);
}

gboolean
cprof_table_has_values (const CprofTable *self, const CprofTableColumn *column, guint n_rows)
{
  if ((column->flags & CPROF_COLUMN_OF_PROCESS) && self->scope.n_processes < 2)
    return FALSE;
  for (guint row = 0; row < MIN (n_rows, cprof_table_n_rows (self)); row++)
    {
      CprofCell cell = cprof_table_cell (self, row, column);

      if (!is_blank (&cell, column))
        return TRUE;
    }
  return FALSE;
}

typedef struct
{
  const CprofTable *table;
  const CprofTableColumn *column;
  gboolean by_text;
  gboolean descending;
} Sorting;

static const char *
last_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL ? slash + 1 : path;
}

/* Texts are sorted rising, and turned round afterwards if need be. So where they are to fall, the
 * empty cells must start at the top. */
static uint64_t
get_number_key (gconstpointer data, guint row, unsigned which)
{
  const Sorting *sorting = data;
  CprofCell cell = cprof_table_cell (sorting->table, row, sorting->column);

  if (sorting->by_text)
    return cell.has_value == sorting->descending;
  return cprof_order_falling (!cell.has_value       ? NAN
                              : sorting->descending ? cell.number
                                                    : -cell.number);
}

static const char *
get_text_key (gconstpointer data, guint row, unsigned which)
{
  const Sorting *sorting = data;
  CprofCell cell = cprof_table_cell (sorting->table, row, sorting->column);

  if (which == 0)
    return cell.prefix;
  return cell.has_value && sorting->column->type == CPROF_COLUMN_PATH ? last_name (cell.text)
                                                                      : cell.label ?: cell.text;
}

void
cprof_table_sort (CprofTable *self, const CprofTableColumn *column, gboolean descending)
{
  gboolean by_text = cprof_column_is_text (column) && column->type != CPROF_COLUMN_WORD;
  CprofOrderKeys keys = { 1, get_number_key, by_text ? 2 : 0, get_text_key, TRUE };
  guint n_rows;

  g_clear_pointer (&self->order, g_free);
  n_rows = self->n_ordered = cprof_table_n_rows (self);
  self->order = cprof_order_new (n_rows, &keys, &(Sorting){ self, column, by_text, descending });
  for (guint i = 0; by_text && descending && i < n_rows / 2; i++)
    {
      guint index = self->order[i];

      self->order[i] = self->order[n_rows - 1 - i];
      self->order[n_rows - 1 - i] = index;
    }
}

void
cprof_table_keep (CprofTable *self, gboolean (*test) (const CprofTable *, guint, gpointer),
                  gpointer data)
{
  guint n_rows = cprof_table_n_rows (self), n_kept = 0;
  guint *kept = g_new (guint, n_rows + 1);

  for (guint row = 0; row < n_rows; row++)
    if (test (self, row, data))
      kept[n_kept++] = self->order != NULL ? self->order[row] : row;
  g_free (self->order);
  self->order = kept;
  self->n_ordered = n_kept;
}

static gboolean
is_column (const CprofTableColumn *column)
{
  return column->key != NULL || column->title != NULL;
}

const CprofTableColumn **
cprof_table_class_list (const CprofTableClass *klass, CprofTableFormats format)
{
  GPtrArray *list = g_ptr_array_new ();
  gboolean name_leads = (format & (CPROF_IN_HTML | CPROF_IN_VIEWER)) != 0;

  /* Where the name leads, words follow it, and then the rest. */
  for (CprofColumnType turn = CPROF_COLUMN_NAME; turn <= CPROF_COLUMN_TEXT; turn++)
    for (const CprofTableColumn *column = klass->columns; is_column (column); column++)
      if (turn == (name_leads ? MIN (column->type, CPROF_COLUMN_TEXT) : CPROF_COLUMN_TEXT)
          && (format & CPROF_IN_DATA ? column->key : column->title) != NULL
          && !(column->omit & format)
          && (column->type != CPROF_COLUMN_SPREAD || format == CPROF_IN_VIEWER)
          && (column->type != CPROF_COLUMN_TABLE || (format & (CPROF_IN_JSON | CPROF_IN_TEXT))))
        g_ptr_array_add (list, (gpointer) column);
  g_ptr_array_add (list, NULL);
  return (const CprofTableColumn **) g_ptr_array_free (list, FALSE);
}

const CprofTableColumn *
cprof_table_class_find (const CprofTableClass *klass, const char *name)
{
  for (const CprofTableColumn *column = klass->columns; is_column (column); column++)
    if (g_strcmp0 (column->key, name) == 0 || g_strcmp0 (column->title, name) == 0)
      return column;
  return NULL;
}

char *
cprof_cell_format_number (const CprofCell *cell, const CprofTableColumn *column)
{
  if (!cell->has_value)
    return NULL;
  if (cprof_column_is_whole (column))
    return g_strdup_printf (cprof_column_is_unsigned (column) ? "%" PRIu64 : "%" PRId64,
                            cell->whole);
  return cprof_text_number (column->type == CPROF_COLUMN_PERCENT ? round (cell->number * 1e4) / 1e4
                                                                 : cell->number);
}

static char *
format_text (const CprofCell *cell, const CprofTableColumn *column)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (unsigned i = 0; i < cell->depth; i++)
    g_string_append (text, "  ");
  g_string_append (text, cell->guide ?: "");
  if (cell->prefix != NULL)
    g_string_append_c (g_string_append (text, cell->prefix), '/');
  g_string_append (text, column->type == CPROF_COLUMN_PATH ? last_name (cell->text) : cell->label ?: cell->text);
  if (column->type == CPROF_COLUMN_PATH && cell->whole != 0)
    g_string_append_printf (text, ":%" PRId64, cell->whole);
  return cprof_text_printable (text->str);
}

static char *
format_real (const char *format, double value, const char *suffix)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  return g_strconcat (g_ascii_formatd (digits, sizeof digits, format, value), suffix, NULL);
}

static char *
format_weight (double value, const char *unit)
{
  if (g_strcmp0 (unit, CPROF_UNIT_NS) == 0)
    return cprof_text_duration (value);
  if (g_strcmp0 (unit, "bytes") == 0)
    return cprof_text_bytes (value);
  if (fabs (value) >= 1e15 || (fabs (value) < 1e5 && value != floor (value)))
    return format_real ("%.6g", value, "");
  return cprof_text_number (round (value));
}

char *
cprof_cell_format (const CprofCell *cell, const CprofTableColumn *column)
{
  g_autofree char *part = NULL;

  if (is_blank (cell, column))
    return NULL;
  switch (column->type)
    {
    case CPROF_COLUMN_BOOLEAN:
      return g_strdup (cell->whole ? "yes" : "no");
    case CPROF_COLUMN_ID:
      return cprof_cell_format_number (cell, column);
    case CPROF_COLUMN_COUNT:
      return cprof_text_count ((uint64_t) cell->whole);
    case CPROF_COLUMN_DURATION:
    case CPROF_COLUMN_MOMENT:
      return column->flags & CPROF_COLUMN_EXACT ? format_real ("%.6f", cell->number / 1e9, " s")
                                                : cprof_text_duration (cell->number);
    case CPROF_COLUMN_BYTES:
      return cprof_text_bytes (cell->number);
    case CPROF_COLUMN_GROWTH:
      part = format_weight (cell->number, cell->unit ?: "bytes");
      return g_strconcat (cell->number > 0 ? "+" : "", part, NULL);
    case CPROF_COLUMN_WEIGHT:
      return format_weight (cell->number, cell->unit);
    case CPROF_COLUMN_PERCENT:
      return format_real ("%.1f", cell->number, "%");
    case CPROF_COLUMN_CHANGE:
      return cprof_diff_format_change (cell->number);
    case CPROF_COLUMN_NOISE:
      part = format_real ("%.1f", 100 * cell->number, "%");
      return cell->number >= 10 ? g_strdup (">1000%") : g_strconcat ("±", part, NULL);
    case CPROF_COLUMN_RATIO:
    case CPROF_COLUMN_SPREAD:
      return format_real ("%.2f", cell->number, "×");
    default:
      return format_text (cell, column);
    }
}
