/* Writes trace events through the JSON writer, and quotes each site's texts only once. */
#include "io/export/chrome-events.h"

#include "events/site-cache.h"
#include "io/export/long-texts.h"

typedef struct
{
  const char *text; /* NULL if the site lacks it */
  GString *quoted;  /* NULL for a long one too */
} Text;

typedef struct
{
  Text name;
  Text category;
  Text file;
  uint32_t line;
} SiteText;

static void
clear_site_text (gpointer data)
{
  SiteText *text = data;
  GString *parts[] = { text->name.quoted, text->category.quoted, text->file.quoted };

  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i] != NULL)
      g_string_free (parts[i], TRUE);
}

static Text
quote (const char *text)
{
  GString *quoted =
      text != NULL && !cprof_text_may_be_shortened (text) ? g_string_new (NULL) : NULL;

  if (quoted != NULL)
    cprof_append_json (quoted, text);
  return (Text){ text, quoted };
}

static inline void
add_text (CprofChromeEvents *self, const char *key, const Text *text)
{
  if (text->quoted != NULL)
    cprof_json_quoted (&self->json, key, text->quoted);
  else if (text->text != NULL)
    cprof_json_text (&self->json, key, cprof_long_text_fit (self->job, text->text));
}

static inline const SiteText *
site_text (CprofChromeEvents *self, uint32_t number)
{
  SiteText *text;

  if (number >= self->sites->len)
    g_array_set_size (self->sites, number + 1);
  text = &g_array_index (self->sites, SiteText, number);
  if (text->name.text == NULL)
    {
      const CprofSite *site = cprof_catalog_site (self->job->catalog, number);

      *text = (SiteText){ quote (cprof_site_export_name (self->job->catalog, site)),
                          quote (site->subsystem), quote (site->file), site->line };
    }
  return text;
}

void
cprof_chrome_events_init (CprofChromeEvents *self, CprofExportJob *job)
{
  *self = (CprofChromeEvents){
    .json = { job->output, .is_compact = TRUE, .keeps_rows = TRUE },
    .job = job,
    .sites = g_array_new (FALSE, TRUE, sizeof (SiteText)),
  };
  g_array_set_clear_func (self->sites, clear_site_text);
  cprof_json_open_object (&self->json, NULL);
  cprof_json_open_array (&self->json, "traceEvents");
}

void
cprof_chrome_events_finish (CprofChromeEvents *self, const char *title)
{
  cprof_json_close (&self->json);
  cprof_json_text (&self->json, "displayTimeUnit", "ns");
  cprof_json_open_object (&self->json, "otherData");
  cprof_json_text (&self->json, "generator", "cprof");
  cprof_json_text (&self->json, "title", title);
  cprof_json_close (&self->json);
  cprof_json_close (&self->json);
}

void
cprof_chrome_events_clear (CprofChromeEvents *self)
{
  cprof_json_clear (&self->json);
  g_array_unref (self->sites);
}

void
cprof_chrome_events_open (CprofChromeEvents *self, char phase, CprofChromeRow row, const char *name)
{
  char quoted[] = { '"', phase, '"' };

  cprof_json_open_object (&self->json, NULL);
  cprof_json_quoted (&self->json, "ph", &(GString){ quoted, sizeof quoted });
  cprof_json_integer (&self->json, "pid", row.pid);
  cprof_json_integer (&self->json, "tid", row.tid);
  if (name != NULL)
    cprof_json_text (&self->json, "name", cprof_long_text_fit (self->job, name));
}

void
cprof_chrome_events_open_site (CprofChromeEvents *self, char phase, CprofChromeRow row,
                               uint32_t site)
{
  const SiteText *text = site_text (self, site);

  cprof_chrome_events_open (self, phase, row, NULL);
  add_text (self, "name", &text->name);
  add_text (self, "cat", &text->category);
}

void
cprof_chrome_events_add_time (CprofChromeEvents *self, int64_t time_ns)
{
  cprof_json_thousandths (&self->json, "ts", (uint64_t) time_ns);
}

void
cprof_chrome_events_add_extent (CprofChromeEvents *self, int64_t start_ns, int64_t end_ns)
{
  cprof_chrome_events_add_time (self, start_ns);
  cprof_json_thousandths (&self->json, "dur", (uint64_t) (end_ns - start_ns));
}

CprofJson *
cprof_chrome_events_args (CprofChromeEvents *self)
{
  if (!self->is_in_args)
    cprof_json_open_object (&self->json, "args");
  self->is_in_args = TRUE;
  return &self->json;
}

void
cprof_chrome_events_add_section_args (CprofChromeEvents *self, uint32_t site, const CprofNote *note,
                                      uint32_t ending)
{
  const SiteText *text = site_text (self, site);
  char color[sizeof "#rrggbb"];

  if (text->file.text != NULL)
    {
      cprof_chrome_events_args (self);
      add_text (self, "file", &text->file);
      cprof_json_count (&self->json, "line", text->line);
    }
  if (note->text != NULL)
    cprof_json_text (cprof_chrome_events_args (self), "annotation", note->text);
  if (note->rgb != CPROF_NO_COLOR)
    {
      g_snprintf (color, sizeof color, "#%06x", note->rgb & 0xffffff);
      cprof_json_text (cprof_chrome_events_args (self), "color", color);
    }
  if (ending != CPROF_EDGE_END)
    cprof_json_boolean (cprof_chrome_events_args (self), cprof_ending_name (ending), TRUE);
}

void
cprof_chrome_events_add_id_arg (CprofChromeEvents *self, uint64_t id)
{
  char digits[24];

  g_snprintf (digits, sizeof digits, "%" G_GUINT64_FORMAT, id);
  cprof_json_text (cprof_chrome_events_args (self), "id", digits);
}

void
cprof_chrome_events_close (CprofChromeEvents *self)
{
  if (self->is_in_args)
    cprof_json_close (&self->json);
  self->is_in_args = FALSE;
  cprof_json_close (&self->json);
}
