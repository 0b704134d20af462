/* The table model. A table's columns are declared once, and text, JSON, CSV, Markdown, HTML and the
 * viewer all draw from them. Cells are read from the rows when asked for, and never stored. */
#pragma once

#include "analysis/diff/diff.h"

typedef struct CprofTable CprofTable;
typedef struct CprofTableClass CprofTableClass;

/* Without a getter, a text is read from a `const char *`, a whole number from 64 bits that may be
 * CPROF_UNKNOWN, and a real number from a double that may be NaN. */
typedef enum
{
  /* Texts. */
  CPROF_COLUMN_NAME, /* what the row is about; the viewer and the web page put it first */
  CPROF_COLUMN_WORD, /* a label of ours, marked with N_(); it sorts by its cell's number */
  CPROF_COLUMN_TEXT,
  CPROF_COLUMN_PATH, /* people see its last part, and the cell's `whole` as a line unless 0 */
  /* Whole numbers. */
  CPROF_COLUMN_BOOLEAN,
  CPROF_COLUMN_ID,
  CPROF_COLUMN_COUNT,
  CPROF_COLUMN_DURATION, /* in nanoseconds, as is the next */
  CPROF_COLUMN_MOMENT,
  CPROF_COLUMN_BYTES,
  CPROF_COLUMN_GROWTH, /* with its sign, in bytes unless the cell has a unit */
  /* Real numbers. */
  CPROF_COLUMN_WEIGHT, /* in the cell's unit, or else the table's */
  CPROF_COLUMN_PERCENT,
  CPROF_COLUMN_CHANGE, /* 0.2 is 20% more */
  CPROF_COLUMN_NOISE,  /* a change either way */
  CPROF_COLUMN_RATIO,
  CPROF_COLUMN_SPREAD, /* the viewer's histogram of a section's lengths */
  /* A table inside each row, in text and JSON. */
  CPROF_COLUMN_TABLE,
} CprofColumnType;

typedef enum
{
  CPROF_IN_JSON = 1 << 0,
  CPROF_IN_CSV = 1 << 1,
  CPROF_IN_TEXT = 1 << 2, /* and Markdown */
  CPROF_IN_HTML = 1 << 3,
  CPROF_IN_VIEWER = 1 << 4,
  CPROF_IN_DATA = CPROF_IN_JSON | CPROF_IN_CSV,
} CprofTableFormats;

typedef enum
{
  CPROF_COLUMN_BAR = 1 << 0,        /* the viewer draws a bar behind it */
  CPROF_COLUMN_LINK = 1 << 1,       /* in the viewer, a click on it activates the row */
  CPROF_COLUMN_MINOR = 1 << 2,      /* a narrow terminal may leave it out */
  CPROF_COLUMN_SPARSE = 1 << 3,     /* people see nothing for 0 */
  CPROF_COLUMN_OF_PROCESS = 1 << 4, /* people see it only where there are several processes */
  CPROF_COLUMN_WIDE = 1 << 5,       /* a narrow terminal gives it twice the room of other texts */
  CPROF_COLUMN_EXACT = 1 << 6,      /* people see a moment to the microsecond, to type it back */
  CPROF_COLUMN_COMMAND = 1 << 7,    /* its labels are no functions' names */
} CprofColumnFlags;

/* A cell of all zeros is empty. */
typedef struct
{
  gboolean has_value;
  unsigned depth; /* in a tree, by which people see a name indented */
  double number;  /* of whole numbers too */
  int64_t whole;  /* of a name, its site */
  const char *text;
  const char *label; /* what people see in place of the text, such as a short name; or NULL */
  const char *guide; /* the lines of a tree, which people see first; or NULL */
  const char *const *words; /* in place of a text, a list for JSON that ends with NULL */
  const char *prefix;       /* people see "prefix/text" */
  const char *note;         /* a terminal shows "text (note)" */
  const char *unit;
} CprofCell;

typedef struct
{
  const char *key;   /* in JSON and CSV, or NULL. In JSON, "a.b" is "b" in an object "a". */
  const char *title; /* for people, or NULL. Mark it with N_() if the viewer shows the table. */
  CprofColumnType type;
  size_t offset; /* of its field in a row */
  /* Optional. With an offset of 0, @field is the row. */
  CprofCell (*get) (const CprofTable *table, const void *field);
  CprofColumnFlags flags;
  CprofTableFormats omit; /* where it is left out although it has a key or a title */
  const char *hint;       /* the viewer's tooltip, marked with N_(), or NULL */
  const CprofTableClass *nested;
} CprofTableColumn;

/* What a table's rows are taken from: a summary or a comparison. */
typedef struct
{
  CprofSummary *summary;
  CprofDiff *diff;
  uint32_t event;     /* for a table of one event; of a comparison, which of its tables */
  gboolean is_part;   /* of the run: a range of time, some threads or some samples */
  gboolean has_range; /* the former */
  guint n_processes;  /* with events */
  const void *parent; /* the row that a nested table is in */
} CprofTableScope;

struct CprofTableClass
{
  const char *key;
  const char *title;
  const CprofTableColumn *columns; /* in the terminal's order; the last has neither key nor title */
  void (*fill) (CprofTable *table);
  gboolean is_per_event;
  /* The keys of the first release's CSV, between commas. They keep their places. */
  const char *released_csv;
};

struct CprofTable
{
  const CprofTableClass *klass;
  CprofTableScope scope;
  CprofCatalog *catalog; /* the summary's, or NULL */

  /* The class's fill() sets these. */
  GArray *rows;     /* a reference, or NULL for none */
  const char *unit; /* of weights */
  double whole;     /* the weight that shares are of, or 0 */

  guint *order; /* of the rows once sorted or thinned out, else NULL */
  guint n_ordered;
};

/* @filter, which may be NULL, is what @summary was made through. */
CprofTableScope cprof_table_scope (CprofSummary *summary, const CprofFilter *filter);
/* The time that no sample of @event stands for, which counts in the whole that shares are of. It
 * belongs to no moment and no thread, so a part of a run has none. */
double cprof_table_scope_unsampled (const CprofTableScope *scope, uint32_t event);
/* A copy holds a reference to the summary or comparison, until it is cleared. */
CprofTableScope cprof_table_scope_copy (const CprofTableScope *scope);
void cprof_table_scope_clear (CprofTableScope *scope);

/* Keeps a reference to the scope's summary or comparison. */
CprofTable *cprof_table_new (const CprofTableClass *klass, const CprofTableScope *scope);
/* For a class with no fill(). Keeps a reference to @rows too. */
CprofTable *cprof_table_new_with_rows (const CprofTableClass *klass, const CprofTableScope *scope,
                                       GArray *rows);
CprofTable *cprof_table_new_nested (const CprofTable *self, guint row,
                                    const CprofTableColumn *column);
void cprof_table_free (CprofTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTable, cprof_table_free)

/* Empty cells come last in either direction. */
void cprof_table_sort (CprofTable *self, const CprofTableColumn *column, gboolean descending);
/* Leaves only the rows that pass @test, until the next sort. */
void cprof_table_keep (CprofTable *self, gboolean (*test) (const CprofTable *, guint, gpointer),
                       gpointer data);

guint cprof_table_n_rows (const CprofTable *self);
const void *cprof_table_row (const CprofTable *self, guint row);
CprofCell cprof_table_cell (const CprofTable *self, guint row, const CprofTableColumn *column);
/* Whether any of the first @n_rows has something for people in @column. */
gboolean cprof_table_has_values (const CprofTable *self, const CprofTableColumn *column,
                                 guint n_rows);

/* Returns the columns that @format shows, in its order and then NULL; g_free() the list. */
const CprofTableColumn **cprof_table_class_list (const CprofTableClass *klass,
                                                 CprofTableFormats format);
/* Finds a column by its key or its title, or returns NULL. */
const CprofTableColumn *cprof_table_class_find (const CprofTableClass *klass, const char *name);

/* A cell as people read it, on one line, and a number as programs do: "1.25 ms" and "1250000".
 * Both are NULL for an empty cell; g_free() them. */
char *cprof_cell_format (const CprofCell *cell, const CprofTableColumn *column);
char *cprof_cell_format_number (const CprofCell *cell, const CprofTableColumn *column);

static inline gboolean
cprof_column_is_text (const CprofTableColumn *column)
{
  return column->type <= CPROF_COLUMN_PATH;
}

static inline gboolean
cprof_column_is_whole (const CprofTableColumn *column)
{
  return !cprof_column_is_text (column) && column->type <= CPROF_COLUMN_GROWTH;
}

static inline gboolean
cprof_column_is_unsigned (const CprofTableColumn *column)
{
  return column->type == CPROF_COLUMN_COUNT || column->type == CPROF_COLUMN_BYTES;
}
