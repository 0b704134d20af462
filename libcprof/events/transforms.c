/* Builds a chain of stack transforms. */
#include "events/transforms.h"

#include "events/site-cache.h"

static void
clear_step (gpointer data)
{
  g_free (((CprofTransform *) data)->argument);
}

CprofTransforms *
cprof_transforms_new (const char *own, gboolean shows_full_names)
{
  CprofTransforms *self = g_atomic_rc_box_new (CprofTransforms);

  self->steps = g_array_new (FALSE, FALSE, sizeof (CprofTransform));
  g_array_set_clear_func (self->steps, clear_step);
  self->own = g_strdup (own);
  self->shows_full_names = shows_full_names;
  return self;
}

void
cprof_transforms_add (CprofTransforms *self, CprofTransformKind kind, const char *argument)
{
  CprofTransform step = { kind, g_strdup (argument) };

  g_array_append_val (self->steps, step);
}

CprofTransforms *
cprof_transforms_ref (CprofTransforms *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_transforms (gpointer data)
{
  CprofTransforms *self = data;

  g_array_unref (self->steps);
  g_free (self->own);
}

void
cprof_transforms_unref (CprofTransforms *self)
{
  g_atomic_rc_box_release_full (self, clear_transforms);
}

gboolean
cprof_transforms_have (const CprofTransforms *self, CprofTransformKind kind)
{
  for (guint i = 0; i < self->steps->len; i++)
    if (g_array_index (self->steps, CprofTransform, i).kind == kind)
      return TRUE;
  return FALSE;
}

CprofCatalog *
cprof_transforms_new_view (const CprofTransforms *self, CprofCatalog *catalog)
{
  CprofCatalog *view = cprof_catalog_new_view (catalog);

  cprof_catalog_set_naming (view, self->own, self->shows_full_names);
  return view;
}
