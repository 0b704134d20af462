/* The form of the Record dialog. */
#include "record/record-form.h"

#include "app/application.h"
#include "app/recent.h"
#include "common/dialogs.h"
#include "common/install.h"
#include "record/budget-plot.h"
#include "record/process-list.h"

#include <glib/gi18n.h>
#include <math.h>

/* Each is a switch that adds an option, and has a boolean key in the settings. */
static const struct
{
  const char *key;
  const char *option;
  const char *title;
  const char *subtitle;
  gboolean needs_command; /* it cannot be had by attaching */
} switches[] = {
  { "record-heap", "--heap", N_ ("Record the Heap"),
    N_ ("Sample allocations, to see who leaks, holds and churns memory"), TRUE },
  { "record-locks", "--locks", N_ ("Locks"),
    N_ ("Record contended locks, their holders, and which thread woke which"), TRUE },
  { "record-no-waits", "--no-waits", N_ ("Leave Out Waits"),
    N_ ("Record no time off the CPU, which costs a program that often switches threads") },
};

struct _CprofRecordForm
{
  AdwBin parent;
  GSettings *settings;

  GtkWidget *error_strip;
  GtkLabel *error_label;
  GtkWidget *command;
  GtkWidget *folder;
  GtkWidget *environment;
  GtkWidget *input;
  GtkWidget *attach;
  GtkWidget *process;
  GArray *processes; /* of CprofRunningProcess, listed after a row that asks for a choice */
  AdwPreferencesGroup *sampling;
  GtkWidget *switches[G_N_ELEMENTS (switches)];
  GtkWidget *event;
  GtkWidget *frequency;
  GtkWidget *calibrate;
  GtkWidget *budget;
  GtkWidget *initial_delay;
  GtkWidget *min_delay;
  GtkWidget *buffer_slots;
  GtkWidget *max_rounds;
  GtkWidget *max_inflation;
  GtkWidget *max_step;
  GtkWidget *marked; /* the field that was wrong */
};

G_DEFINE_FINAL_TYPE (CprofRecordForm, cprof_record_form, ADW_TYPE_BIN)

#define FIELD(name) #name, offsetof(CprofRecordForm, name)

/* The first are in the order of CprofSetupField. */
static const struct
{
  const char *id;
  size_t offset;
  const char *key;
  const char *property;
} fields[] = {
  { FIELD (command), "record-command", "text" },
  { FIELD (folder), "record-folder", "text" },
  { FIELD (environment), "record-environment", "text" },
  { FIELD (input), "record-input", "text" },
  { FIELD (event), "record-event", NULL },
  { FIELD (initial_delay), "record-initial-delay", "text" },
  { FIELD (min_delay), "record-min-delay", "text" },
  { FIELD (process), "record-process", NULL },
  { FIELD (attach), "record-attach", NULL },
  { FIELD (frequency), "record-frequency", "value" },
  { FIELD (calibrate), "record-calibrate", "active" },
  { FIELD (budget), "record-budget", NULL },
  { FIELD (buffer_slots), "record-buffer-slots", "value" },
  { FIELD (max_rounds), "record-max-rounds", "value" },
  { FIELD (max_inflation), "record-max-inflation", "value" },
  { FIELD (max_step), "record-max-step", "value" },
};

static const struct
{
  const char *name;
  const char *label;
} events[] = {
  { "cpu-clock", N_ ("CPU Time") },        { "page-faults", N_ ("Page Faults") },
  { "cycles", N_ ("Processor Cycles") },   { "instructions", N_ ("Instructions") },
  { "cache-misses", N_ ("Cache Misses") }, { "branch-misses", N_ ("Branch Misses") },
};

static GtkWidget *
get_field (CprofRecordForm *self, size_t index)
{
  return G_STRUCT_MEMBER (GtkWidget *, self, fields[index].offset);
}

static const char *
get_text (GtkWidget *field)
{
  return gtk_editable_get_text (GTK_EDITABLE (field));
}

/* Takes in a number that was typed but not yet confirmed. */
static double
get_number (GtkWidget *field)
{
  gtk_spin_button_update (GTK_SPIN_BUTTON (field));
  return gtk_spin_button_get_value (GTK_SPIN_BUTTON (field));
}

static void
clear_error (CprofRecordForm *self)
{
  if (self->marked != NULL)
    gtk_widget_remove_css_class (g_steal_pointer (&self->marked), "error");
  gtk_widget_set_visible (self->error_strip, FALSE);
}

gboolean
cprof_record_form_calibrates (CprofRecordForm *self)
{
  return gtk_switch_get_active (GTK_SWITCH (self->calibrate));
}

static gboolean
attaches (CprofRecordForm *self)
{
  return gtk_check_button_get_active (GTK_CHECK_BUTTON (self->attach));
}

static CprofRunningProcess
get_process (CprofRecordForm *self)
{
  guint index = gtk_drop_down_get_selected (GTK_DROP_DOWN (self->process)) - 1;

  if (self->processes == NULL || index >= self->processes->len)
    return (CprofRunningProcess){ 0 };
  return g_array_index (self->processes, CprofRunningProcess, index);
}

static void
list_processes (CprofRecordForm *self)
{
  g_autoptr (GtkStringList) labels = gtk_string_list_new ((const char *[]){ _ ("Choose…"), NULL });
  int chosen_pid = get_process (self).pid;
  guint chosen = 0;

  g_clear_pointer (&self->processes, g_array_unref);
  self->processes = cprof_running_processes_list ();
  for (guint i = 0; i < self->processes->len; i++)
    {
      const CprofRunningProcess *process = &g_array_index (self->processes, CprofRunningProcess, i);

      gtk_string_list_append (labels, process->label);
      chosen = process->pid == chosen_pid ? i + 1 : chosen;
    }
  g_object_set (self->process, "model", labels, "selected", chosen, NULL);
}

/* A running process cannot be run again, as calibration would. */
static void
on_attach_toggled (CprofRecordForm *self)
{
  clear_error (self);
  if (attaches (self))
    gtk_switch_set_active (GTK_SWITCH (self->calibrate), FALSE);
  for (size_t i = 0; i < G_N_ELEMENTS (switches); i++)
    gtk_widget_set_visible (gtk_widget_get_ancestor (self->switches[i], ADW_TYPE_ACTION_ROW),
                            !(switches[i].needs_command && attaches (self)));
}

static double
get_budget (CprofRecordForm *self)
{
  return round (gtk_range_get_value (GTK_RANGE (self->budget)) * 10) / 10;
}

static char *
format_budget (GtkScale *scale, double percent, gpointer data)
{
  return percent < 0.05 ? g_strdup (_ ("Off")) : cprof_budget_format (round (percent * 10) / 10);
}

/* The rate is typed, or found in rounds, or kept to a budget: choosing one drops the others. */
static void
on_budget_changed (CprofRecordForm *self)
{
  if (get_budget (self) > 0)
    gtk_switch_set_active (GTK_SWITCH (self->calibrate), FALSE);
  gtk_widget_set_sensitive (gtk_widget_get_ancestor (self->frequency, ADW_TYPE_ACTION_ROW),
                            get_budget (self) == 0);
}

static void
on_calibrate_toggled (CprofRecordForm *self)
{
  if (cprof_record_form_calibrates (self))
    gtk_range_set_value (GTK_RANGE (self->budget), 0);
}

const char *
cprof_record_form_get_command (CprofRecordForm *self)
{
  return attaches (self) ? get_process (self).label ?: "" : get_text (self->command);
}

void
cprof_record_form_use_period (CprofRecordForm *self, int64_t period_ns)
{
  gtk_switch_set_active (GTK_SWITCH (self->calibrate), FALSE);
  gtk_spin_button_set_value (GTK_SPIN_BUTTON (self->frequency), round (1e9 / (double) period_ns));
}

static char **
dup_switches (CprofRecordForm *self)
{
  g_autoptr (GStrvBuilder) options = g_strv_builder_new ();

  for (size_t i = 0; i < G_N_ELEMENTS (switches); i++)
    if (gtk_switch_get_active (GTK_SWITCH (self->switches[i]))
        && !(switches[i].needs_command && attaches (self)))
      g_strv_builder_add (options, switches[i].option);
  return g_strv_builder_end (options);
}

CprofRecordPlan *
cprof_record_form_plan (CprofRecordForm *self)
{
  g_auto (GStrv) options = dup_switches (self);
  CprofRecordSetup setup = {
    .command = get_text (self->command),
    .folder = get_text (self->folder),
    .environment = get_text (self->environment),
    .input = get_text (self->input),
    .event = events[adw_combo_row_get_selected (ADW_COMBO_ROW (self->event))].name,
    .attaches = attaches (self),
    .pid = get_process (self).pid,
    .switches = (const char *const *) options,
    .frequency_hz = get_number (self->frequency),
    .budget_percent = get_budget (self),
    .calibrate = cprof_record_form_calibrates (self),
    .initial_delay = get_text (self->initial_delay),
    .min_delay = get_text (self->min_delay),
    .buffer_slots = get_number (self->buffer_slots),
    .max_rounds = get_number (self->max_rounds),
    .max_inflation = get_number (self->max_inflation),
    .max_step = get_number (self->max_step),
  };
  g_autoptr (GError) error = NULL;
  CprofRecordPlan *plan = cprof_record_plan_new (&setup, &error);

  clear_error (self);
  if (plan != NULL)
    return plan;
  self->marked = get_field (self, error->code);
  gtk_widget_add_css_class (self->marked, "error");
  gtk_widget_grab_focus (self->marked);
  gtk_label_set_text (self->error_label, error->message);
  gtk_widget_set_visible (self->error_strip, TRUE);
  return NULL;
}

static void
set_folder (CprofRecordForm *self, const char *folder)
{
  g_autofree char *shown = cprof_path_for_display (folder);

  gtk_editable_set_text (GTK_EDITABLE (self->folder), shown);
}

void
cprof_record_form_suggest (CprofRecordForm *self, const char *command, const char *folder)
{
  gtk_editable_set_text (GTK_EDITABLE (self->command), command);
  if (folder != NULL)
    set_folder (self, folder);
}

void
cprof_record_form_focus (CprofRecordForm *self)
{
  gtk_widget_grab_focus (attaches (self) ? self->process : self->command);
}

static void
take_program (GtkWidget *widget, const char *const *paths, GtkFileChooser *chooser)
{
  g_autofree char *name = g_filename_display_name (paths[0]);
  gboolean is_plain = name[strspn (name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-+")] == '\0';
  g_autofree char *quoted = g_shell_quote (name);

  cprof_record_form_suggest (CPROF_RECORD_FORM (widget), is_plain ? name : quoted, NULL);
}

static void
take_folder (GtkWidget *widget, const char *const *paths, GtkFileChooser *chooser)
{
  set_folder (CPROF_RECORD_FORM (widget), paths[0]);
}

static void
on_choose_program (GtkWidget *self)
{
  cprof_chooser_run (
      cprof_chooser_new (self, GTK_FILE_CHOOSER_ACTION_OPEN, _ ("Choose a Program"), _ ("_Select")),
      take_program);
}

static void
on_choose_folder (GtkWidget *self)
{
  cprof_chooser_run (cprof_chooser_new (self, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
                                        _ ("Choose a Folder"), _ ("_Select")),
                     take_folder);
}

static void
on_event_selected (CprofRecordForm *self)
{
  g_settings_set_string (self->settings, "record-event",
                         events[adw_combo_row_get_selected (ADW_COMBO_ROW (self->event))].name);
}

static void
set_up_events (CprofRecordForm *self)
{
  g_autofree char *saved = g_settings_get_string (self->settings, "record-event");
  g_autoptr (GtkStringList) labels = gtk_string_list_new (NULL);

  adw_combo_row_set_model (ADW_COMBO_ROW (self->event), G_LIST_MODEL (labels));
  for (size_t i = 0; i < G_N_ELEMENTS (events); i++)
    {
      gtk_string_list_append (labels, _ (events[i].label));
      if (g_str_equal (saved, events[i].name))
        adw_combo_row_set_selected (ADW_COMBO_ROW (self->event), i);
    }
  g_signal_connect_swapped (self->event, "notify::selected", G_CALLBACK (on_event_selected), self);
}

static void
add_switches (CprofRecordForm *self)
{
  for (size_t i = 0; i < G_N_ELEMENTS (switches); i++)
    {
      GtkWidget *toggle = self->switches[i] =
          g_object_new (GTK_TYPE_SWITCH, "valign", GTK_ALIGN_CENTER, "name", switches[i].key, NULL);
      AdwActionRow *row =
          g_object_new (ADW_TYPE_ACTION_ROW, "title", _ (switches[i].title), "subtitle",
                        _ (switches[i].subtitle), "activatable-widget", toggle, NULL);

      cprof_set_accessible_name (toggle, _ (switches[i].title));
      adw_action_row_add_suffix (row, toggle);
      adw_preferences_group_add (self->sampling, GTK_WIDGET (row));
      g_settings_bind (self->settings, switches[i].key, toggle, "active", G_SETTINGS_BIND_DEFAULT);
    }
}

static void
cprof_record_form_finalize (GObject *object)
{
  g_clear_pointer (&CPROF_RECORD_FORM (object)->processes, g_array_unref);
  G_OBJECT_CLASS (cprof_record_form_parent_class)->finalize (object);
}

/* The toolkit may keep an entry alive after its window. */
static void
cprof_record_form_unroot (GtkWidget *widget)
{
  for (size_t i = 0; i < G_N_ELEMENTS (fields); i++)
    if (fields[i].property != NULL)
      g_settings_unbind (get_field (CPROF_RECORD_FORM (widget), i), fields[i].property);
  for (size_t i = 0; i < G_N_ELEMENTS (switches); i++)
    g_settings_unbind (CPROF_RECORD_FORM (widget)->switches[i], "active");
  g_settings_unbind (gtk_range_get_adjustment (GTK_RANGE (CPROF_RECORD_FORM (widget)->budget)),
                     "value");
  GTK_WIDGET_CLASS (cprof_record_form_parent_class)->unroot (widget);
}

static void
cprof_record_form_class_init (CprofRecordFormClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = cprof_record_form_finalize;
  g_type_ensure (GTK_TYPE_STRING_OBJECT);
  widget_class->unroot = cprof_record_form_unroot;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CPROF_RESOURCE_PATH "/record/record-form.ui");
  for (size_t i = 0; i < G_N_ELEMENTS (fields); i++)
    gtk_widget_class_bind_template_child_full (widget_class, fields[i].id, FALSE, fields[i].offset);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordForm, error_strip);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordForm, error_label);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordForm, sampling);
  gtk_widget_class_bind_template_callback (widget_class, list_processes);
  gtk_widget_class_bind_template_callback (widget_class, on_attach_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_budget_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_calibrate_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_choose_program);
  gtk_widget_class_bind_template_callback (widget_class, on_choose_folder);
}

static void
cprof_record_form_init (CprofRecordForm *self)
{
  self->settings = cprof_application_get_settings (CPROF_APP);
  gtk_widget_init_template (GTK_WIDGET (self));
  set_up_events (self);
  add_switches (self);
  for (size_t i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      gtk_widget_set_name (get_field (self, i), fields[i].key);
      if (fields[i].property != NULL)
        g_settings_bind (self->settings, fields[i].key, get_field (self, i), fields[i].property,
                         G_SETTINGS_BIND_DEFAULT);
    }
  gtk_scale_set_format_value_func (GTK_SCALE (self->budget), format_budget, NULL, NULL);
  g_settings_bind (self->settings, "record-budget",
                   gtk_range_get_adjustment (GTK_RANGE (self->budget)), "value",
                   G_SETTINGS_BIND_DEFAULT);
  if (*get_text (self->folder) == '\0')
    {
      g_autofree char *current = g_get_current_dir ();

      set_folder (self, current);
    }
  g_signal_connect_object (self->settings, "changed", G_CALLBACK (clear_error), self,
                           G_CONNECT_SWAPPED);
}
