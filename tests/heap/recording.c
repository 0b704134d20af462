/* A sink that keeps every block, and checks the order of the heap's events. */
#include "recording.h"

#include "load/reader.h"

static const char *
place_of (CprofCatalog *catalog, uint32_t stack)
{
  for (; stack != CPROF_NONE; stack = cprof_catalog_stack (catalog, stack)->parent)
    {
      const CprofSite *site =
          cprof_catalog_site (catalog, cprof_catalog_stack (catalog, stack)->site);

      if (site->module != NULL && strstr (site->module, "tests/heap/") != NULL)
        return site->name;
    }
  return "";
}

static gboolean
is_of_process (gpointer key, gpointer value, gpointer process)
{
  return GPOINTER_TO_SIZE (key) >> 32 == GPOINTER_TO_SIZE (process);
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  Recording *self = (Recording *) sink;
  gsize process = cprof_catalog_thread (self->catalog, event->thread)->process;
  gpointer key = GSIZE_TO_POINTER (process << 32 | event->id);

  g_assert_cmpint (event->time_ns, >, self->last_ns);
  self->last_ns = event->time_ns;
  if (event->kind == CPROF_EVENT_ALLOC)
    {
      g_array_append_vals (self->blocks,
                           &(Block){ *event, place_of (self->catalog, event->stack), process }, 1);
      g_assert_true (g_hash_table_insert (self->live, key, GUINT_TO_POINTER (self->blocks->len)));
    }
  else if (event->kind == CPROF_EVENT_FREE)
    {
      guint number = GPOINTER_TO_UINT (g_hash_table_lookup (self->live, key));

      g_assert_true (g_hash_table_remove (self->live, key));
      g_array_index (self->blocks, Block, number - 1).is_freed = TRUE;
      g_array_index (self->blocks, Block, number - 1).is_temporary =
          (event->flags & CPROF_FREE_TEMPORARY) != 0;
    }
  else if (event->kind == CPROF_EVENT_HEAP_COUNT)
    {
      self->n_calls += event->id;
      self->n_bytes += event->bytes;
    }
  else
    {
      g_array_append_val (self->ends, event->flags);
      g_hash_table_foreach_remove (self->live, is_of_process, GSIZE_TO_POINTER (process));
    }
}

Recording *
recording_new (const char *format, ...)
{
  Recording *self = g_new (Recording, 1);
  g_autofree char *words = NULL, *script = NULL;
  g_autoptr (GError) error = NULL;
  va_list rest;

  va_start (rest, format);
  words = g_strdup_vprintf (format, rest);
  va_end (rest);
  script = g_strconcat ("FOLDER=$1 WORKLOAD=$1/workload; exec \"$0\" record ", words, NULL);
  *self = (Recording){
    { NULL, take_event,
      ~(CPROF_KIND (CPROF_EVENT_ALLOC) | CPROF_KIND (CPROF_EVENT_FREE)
        | CPROF_KIND (CPROF_EVENT_HEAP_COUNT) | CPROF_KIND (CPROF_EVENT_HEAP_END)) },
    cprof_test_run ("sh", "-c", script, cprof_test_built ("cli/cprof"),
                    cprof_test_built ("tests/heap")),
    cprof_catalog_new (),
    g_array_new (FALSE, FALSE, sizeof (Block)),
    g_array_new (FALSE, FALSE, sizeof (uint32_t)),
    g_hash_table_new (NULL, NULL),
  };
  g_test_message ("%s", self->run->err);
  cprof_read (cprof_test_scratch ("trace.cprof"), self->catalog, &self->sink, NULL, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (g_hash_table_size (self->live), ==, 0);
  return self;
}

void
recording_free (Recording *self)
{
  cprof_test_run_free (self->run);
  cprof_catalog_unref (self->catalog);
  g_array_unref (self->blocks);
  g_array_unref (self->ends);
  g_hash_table_unref (self->live);
  g_free (self);
}

Totals
recording_totals (const Recording *self, const char *place)
{
  Totals totals = { 0 };

  RECORDING_FOREACH (self, block)
  {
    const CprofEvent *alloc = &block->alloc;
    double n_calls = alloc->flags & CPROF_ALLOC_CONTINUED ? 0 : alloc->value;

    if (place != NULL ? !g_str_equal (block->place, place)
                      : alloc->site != CPROF_NONE || (alloc->flags & CPROF_ALLOC_MAPPED))
      continue;
    totals.n_calls += n_calls;
    totals.n_temporary += block->is_temporary ? n_calls : 0;
    totals.bytes += n_calls * (double) alloc->bytes;
    totals.left_bytes += block->is_freed ? 0 : alloc->value * (double) alloc->bytes;
  }
  return totals;
}

char *
recording_stack (const Recording *self, const Block *block)
{
  GString *text = g_string_new (NULL);

  for (uint32_t stack = block->alloc.stack; stack != CPROF_NONE;
       stack = cprof_catalog_stack (self->catalog, stack)->parent)
    g_string_prepend (
        g_string_prepend_c (text, ';'),
        cprof_catalog_site (self->catalog, cprof_catalog_stack (self->catalog, stack)->site)->name);
  return g_string_free (text, FALSE);
}
