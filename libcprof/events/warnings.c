/* Keeps warnings in an array, under a lock. */
#include "events/warnings.h"

typedef struct
{
  char *key;
  char *text;
} Warning;

struct CprofWarnings
{
  GMutex lock;
  GArray *list;
};

static void
clear_warning (gpointer data)
{
  Warning *warning = data;

  g_free (warning->key);
  g_free (warning->text);
}

CprofWarnings *
cprof_warnings_new (void)
{
  CprofWarnings *self = g_new (CprofWarnings, 1);

  g_mutex_init (&self->lock);
  self->list = g_array_new (FALSE, FALSE, sizeof (Warning));
  g_array_set_clear_func (self->list, clear_warning);
  return self;
}

void
cprof_warnings_free (CprofWarnings *self)
{
  g_mutex_clear (&self->lock);
  g_array_unref (self->list);
  g_free (self);
}

void
cprof_warnings_set (CprofWarnings *self, const char *key, const char *text)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  guint i = 0;

  while (i < self->list->len && !g_str_equal (g_array_index (self->list, Warning, i).key, key))
    i++;
  if (i < self->list->len)
    g_array_remove_index (self->list, i);
  if (text != NULL)
    {
      Warning warning = { g_strdup (key), g_utf8_make_valid (text, -1) };

      g_array_insert_val (self->list, i, warning);
    }
}

char **
cprof_warnings_dup (CprofWarnings *self, gboolean with_keys)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();

  for (guint i = 0; i < self->list->len; i++)
    {
      const Warning *warning = &g_array_index (self->list, Warning, i);

      if (with_keys)
        g_strv_builder_add (texts, warning->key);
      g_strv_builder_add (texts, warning->text);
    }
  return g_strv_builder_end (texts);
}
