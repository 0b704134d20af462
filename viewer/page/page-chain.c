/* The actions that edit the document's chain of transforms, and the chips that show what is on. */
#include "page/page-private.h"

#include "common/parts.h"
#include "common/wording.h"
#include "symbols/short-name.h"

#include <glib/gi18n.h>

#define CHIP_CHARS 40

static const struct
{
  const char *action;
  CprofTransformKind kind;
} steps[] = {
  { "own-code", CPROF_TRANSFORM_OWN_CODE }, { "fold-recursion", CPROF_TRANSFORM_FOLD_RECURSION },
  { "focus", CPROF_TRANSFORM_FOCUS },       { "hide", CPROF_TRANSFORM_HIDE_FUNCTION },
  { "hide-module", CPROF_TRANSFORM_HIDE },  { "in-section", CPROF_TRANSFORM_IN_SECTION },
};

static gboolean
is_switch (CprofTransformKind kind)
{
  return kind == CPROF_TRANSFORM_OWN_CODE || kind == CPROF_TRANSFORM_FOLD_RECURSION;
}

/* What a step of @kind would take from the selection, or NULL if it does not apply to that. */
static const char *
find_argument (CprofPage *self, CprofTransformKind kind)
{
  uint32_t number = cprof_document_get_selection (self->document)->site;
  CprofSummary *summary = cprof_document_get_whole_summary (self->document);
  const CprofSite *site;

  if (number == CPROF_NONE || summary == NULL || is_switch (kind))
    return NULL;
  site = cprof_catalog_site (summary->catalog, number);
  if (site->flags & CPROF_SITE_FRAME)
    return kind == CPROF_TRANSFORM_IN_SECTION ? NULL
           : kind == CPROF_TRANSFORM_HIDE     ? site->module
                                              : site->name;
  return kind == CPROF_TRANSFORM_IN_SECTION && cprof_summary_main_event (summary) != CPROF_NONE
                 && cprof_summary_find_section (summary, number) != NULL
             ? site->name
             : NULL;
}

static void
on_activate (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;
  CprofTransformKind kind = GPOINTER_TO_INT (g_object_get_data (G_OBJECT (action), "kind"));
  gboolean is_on = !is_switch (kind)
                   || !cprof_transforms_have (cprof_document_get_transforms (self->document), kind);

  cprof_document_set_transform (self->document, kind, find_argument (self, kind), is_on);
}

static void
remove_step (GSimpleAction *action, GVariant *index, gpointer data)
{
  CprofPage *self = data;
  g_autoptr (CprofTransforms) chain =
      cprof_transforms_ref (cprof_document_get_transforms (self->document));

  if (g_variant_get_uint32 (index) < chain->steps->len)
    {
      const CprofTransform *step =
          &g_array_index (chain->steps, CprofTransform, g_variant_get_uint32 (index));

      cprof_document_set_transform (self->document, step->kind, step->argument, FALSE);
    }
}

static void
update_actions (CprofPage *self)
{
  const CprofTransforms *chain = cprof_document_get_transforms (self->document);

  for (size_t i = 0; i < G_N_ELEMENTS (steps); i++)
    {
      GSimpleAction *action = G_SIMPLE_ACTION (
          g_action_map_lookup_action (G_ACTION_MAP (self->actions), steps[i].action));

      if (is_switch (steps[i].kind))
        g_simple_action_set_state (
            action, g_variant_new_boolean (cprof_transforms_have (chain, steps[i].kind)));
      else
        g_simple_action_set_enabled (action, find_argument (self, steps[i].kind) != NULL);
    }
}

void
cprof_page_add_chain_actions (CprofPage *self)
{
  static const GActionEntry removal = { "remove-transform", remove_step, "u" };

  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), &removal, 1, self);
  for (size_t i = 0; i < G_N_ELEMENTS (steps); i++)
    {
      g_autoptr (GSimpleAction) action =
          is_switch (steps[i].kind)
              ? g_simple_action_new_stateful (steps[i].action, NULL, g_variant_new_boolean (FALSE))
              : g_simple_action_new (steps[i].action, NULL);

      g_object_set_data (G_OBJECT (action), "kind", GINT_TO_POINTER (steps[i].kind));
      g_signal_connect (action, "activate", G_CALLBACK (on_activate), self);
      g_action_map_add_action (G_ACTION_MAP (self->actions), G_ACTION (action));
    }
  cprof_document_watch (self->document, "selection-changed summary-changed transforms-changed",
                        G_CALLBACK (update_actions), self);
  update_actions (self);
}

static char *
dup_step_label (const CprofTransform *step)
{
  g_autofree char *name = NULL;

  if (step->kind == CPROF_TRANSFORM_FOLD_RECURSION)
    return g_strdup (_ ("Recursion folded"));
  if (step->kind == CPROF_TRANSFORM_IN_SECTION)
    return g_strdup_printf (_ ("Inside %s"), step->argument);
  if (step->kind != CPROF_TRANSFORM_HIDE)
    name = cprof_name_shorten (step->argument);
  else
    name =
        *step->argument == '/' ? g_path_get_basename (step->argument) : g_strdup (step->argument);
  return g_strdup_printf (
      step->kind == CPROF_TRANSFORM_FOCUS ? _ ("Focus on %s") : _ ("Without %s"), name);
}

static GtkWidget *
add_chip (CprofPage *self, const char *text, const char *title, const char *action)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *label = cprof_label_new (text, NULL);
  GtkWidget *chip = g_object_new (GTK_TYPE_BUTTON, "child", box, "focus-on-click", FALSE, NULL);

  gtk_label_set_max_width_chars (GTK_LABEL (label), CHIP_CHARS);
  gtk_box_append (GTK_BOX (box), label);
  gtk_box_append (GTK_BOX (box), gtk_image_new_from_icon_name ("window-close-symbolic"));
  cprof_widget_set_title (chip, title);
  gtk_widget_add_css_class (chip, "chip");
  gtk_actionable_set_detailed_action_name (GTK_ACTIONABLE (chip), action);
  gtk_box_append (GTK_BOX (self->chips), chip);
  return chip;
}

static void
update_chips (CprofPage *self)
{
  const CprofTransforms *chain = cprof_document_get_transforms (self->document);
  const GError *error = cprof_document_get_transforms_error (self->document);
  unsigned long n_threads = cprof_document_n_chosen_threads (self->document);
  int64_t from_ns, to_ns;
  GtkWidget *child;

  while ((child = gtk_widget_get_first_child (self->chips)) != NULL)
    gtk_box_remove (GTK_BOX (self->chips), child);
  if (cprof_document_get_range (self->document, &from_ns, &to_ns))
    {
      g_autofree char *range = cprof_word_range (from_ns, to_ns);

      gtk_widget_set_name (add_chip (self, range, _ ("Clear the Time Range"), "page.clear-range"),
                           "clear-range");
    }
  if (n_threads > 0)
    {
      g_autofree char *text =
          g_strdup_printf (ngettext ("Only %lu thread", "Only %lu threads", n_threads), n_threads);

      add_chip (self, text, _ ("Count All Threads"), "page.clear-threads");
    }
  for (guint i = 0; i < chain->steps->len; i++)
    {
      const CprofTransform *step = &g_array_index (chain->steps, CprofTransform, i);
      g_autofree char *action = NULL;
      g_autofree char *text = NULL;

      /* Its switch is always in sight. */
      if (step->kind == CPROF_TRANSFORM_OWN_CODE)
        continue;
      action = g_strdup_printf ("page.remove-transform(uint32 %u)", i);
      text = dup_step_label (step);
      add_chip (self, text, _ ("Remove This Filter"), action);
    }
  if (error != NULL)
    {
      g_autofree char *text = g_strdup_printf (_ ("Not applied: %s"), error->message);
      GtkWidget *label = cprof_label_new (text, "error");

      gtk_label_set_single_line_mode (GTK_LABEL (label), TRUE);
      gtk_widget_set_tooltip_text (label, error->message);
      gtk_box_append (GTK_BOX (self->chips), label);
    }
  gtk_widget_set_visible (self->chips, gtk_widget_get_first_child (self->chips) != NULL);
}

GtkWidget *
cprof_page_new_chips (CprofPage *self)
{
  self->chips = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  gtk_widget_add_css_class (self->chips, "chips");
  cprof_document_watch (self->document, "filter-changed transforms-changed",
                        G_CALLBACK (update_chips), self);
  update_chips (self);
  return self->chips;
}
