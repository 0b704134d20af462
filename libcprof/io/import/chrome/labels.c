/* Makes a site of an event's name, category and location, and a note of its other arguments. */
#include "io/import/chrome/chrome.h"
#include "util/charset.h"

/* Arguments may be most of a file, so notes are limited to this much memory plus a share of the
 * text read. */
#define NOTES_BASE_BYTES ((uint64_t) 32 << 20)
#define NOTES_SHARE 32
#define NOTES_MAX_BYTES ((uint64_t) CPROF_CHROME_ANY_NAME * 4)

/* The arguments that cprof's own export writes. */
typedef struct
{
  CprofJsonValue file;
  CprofJsonValue annotation;
  int64_t line;
  uint32_t rgb;
  gboolean is_unfinished;
  gboolean has_others;
} Args;

CprofName *
cprof_chrome_name (CprofChrome *self, const CprofJsonValue *value)
{
  if (value->text.length == 0 || !cprof_json_is_given (value))
    return NULL;
  return cprof_names_get (&self->importer->names, cprof_json_value_text (value, self->scratch));
}

static inline const CprofName *
find_category (CprofChrome *self, const CprofJsonValue *value)
{
  if (value->type != CPROF_JSON_STRING || self->last_category == NULL
      || !cprof_name_has_text (self->last_category, value->text))
    self->last_category = cprof_chrome_name (self, value);
  return self->last_category;
}

uint32_t
cprof_chrome_site (CprofChrome *self, CprofName *name, const CprofName *subsystem,
                   const CprofName *file, uint32_t line)
{
  static const char unnamed[] = "[unnamed]";
  CprofSite site = {
    .subsystem = subsystem != NULL ? subsystem->text : NULL,
    .file = file != NULL ? file->text : NULL,
    .line = line,
  };

  if (name == NULL)
    name = cprof_names_get (&self->importer->names, (CprofSlice){ unnamed, sizeof unnamed - 1 });

  /* A name nearly always has the same site as last time, so try that first. */
  if (name->site != CPROF_NONE)
    {
      const CprofChromeSite *last = &self->sites.items[name->site];

      if (last->subsystem == site.subsystem && last->file == site.file && last->line == line)
        return name->site;
    }

  site.name = name->text;
  name->site = cprof_catalog_intern_site (self->importer->catalog, &site);
  while (self->sites.length <= name->site)
    *CPROF_LIST_ADD (&self->sites) = (CprofChromeSite){ 0 };
  self->sites.items[name->site] =
      (CprofChromeSite){ name->number, site.subsystem, site.file, line };
  return name->site;
}

/* Keeps an argument that has a meaning of its own, and returns whether it had one. */
static inline gboolean
take_known (Args *args, CprofSlice key, const CprofJsonValue *value)
{
  if (cprof_slice_is (key, "line"))
    return cprof_parse_integer (value->text, &args->line);
  if (cprof_slice_is (key, "color"))
    return cprof_parse_color (value->text, &args->rgb);
  if (cprof_slice_is (key, "file"))
    args->file = *value;
  else if (cprof_slice_is (key, "annotation"))
    args->annotation = *value;
  else if (cprof_slice_is (key, "unfinished") && cprof_slice_is (value->text, "true"))
    args->is_unfinished = TRUE;
  else
    return FALSE;
  return TRUE;
}

/* Adds a "key: value" line for each argument that is not part of the site. */
static void
append_others (CprofChrome *self, const CprofJsonValue *object, gboolean has_location)
{
  CprofJsonIter iter = cprof_json_iter (object);
  CprofJsonValue key;
  CprofJsonValue value;
  Args ignored;

  while (cprof_json_iter_next (&iter, &key, &value))
    if (!take_known (&ignored, key.text, &value)
        || (!has_location
            && (cprof_slice_is (key.text, "file") || cprof_slice_is (key.text, "line"))))
      {
        if (self->text->len > 0)
          g_string_append_c (self->text, '\n');
        if (key.type != CPROF_JSON_ABSENT)
          {
            cprof_json_append (self->text, &key, self->scratch);
            g_string_append_len (self->text, ": ", 2);
          }
        cprof_json_append (self->text, &value, self->scratch);
      }
}

/* Stores self->text as a note, and returns its label. */
static uint32_t
add_note (CprofChrome *self, uint32_t number, uint32_t rgb)
{
  CprofChromeNote note = { number, rgb };
  size_t offset = self->notes->len;

  if (offset >= NOTES_MAX_BYTES || (self->text->len == 0 && rgb == CPROF_NO_COLOR))
    return number;
  if (!g_utf8_validate_len (self->text->str, self->text->len, NULL))
    {
      g_autofree char *valid = cprof_charset_decode (NULL, self->text->str, self->text->len);

      g_string_assign (self->text, valid);
    }
  g_string_append_len (self->notes, (const char *) &note, sizeof note);
  g_string_append_len (self->notes, self->text->str, self->text->len);
  g_string_append_len (self->notes, "\0\0\0\0", 4 - self->text->len % 4);
  return CPROF_CHROME_NOTED | (uint32_t) (offset / 4);
}

uint32_t
cprof_chrome_label (CprofChrome *self, const CprofChromeEvent *event, gboolean is_end,
                    gboolean *is_unfinished)
{
  const CprofJsonValue *object = cprof_chrome_field (event, CPROF_CHROME_ARGS);
  CprofName *name = cprof_chrome_name (self, cprof_chrome_field (event, CPROF_CHROME_NAME));
  Args args = { .line = -1, .rgb = CPROF_NO_COLOR };
  gboolean has_args = object->text.length > strlen ("{}");
  gboolean has_location;
  uint32_t number;

  if (has_args)
    {
      CprofJsonIter iter = cprof_json_iter (object);
      CprofJsonValue key;
      CprofJsonValue value;

      while (cprof_json_iter_next (&iter, &key, &value))
        args.has_others |= !take_known (&args, key.text, &value);
    }
  *is_unfinished = args.is_unfinished;

  /* A "file" with no "line" is more likely one that the section works on. */
  has_location = args.file.type != CPROF_JSON_ABSENT && args.line >= 0 && args.line <= UINT32_MAX;
  if (is_end)
    number = name != NULL ? name->number : CPROF_CHROME_ANY_NAME;
  else
    number = cprof_chrome_site (
        self, name, find_category (self, cprof_chrome_field (event, CPROF_CHROME_CAT)),
        has_location ? cprof_chrome_name (self, &args.file) : NULL, has_location ? args.line : 0);
  if (!has_args || !cprof_sink_takes (self->importer->sink, CPROF_KIND (CPROF_EVENT_NOTE)))
    return number;

  g_string_truncate (self->text, 0);
  if (cprof_json_is_given (&args.annotation))
    cprof_json_append (self->text, &args.annotation, self->scratch);
  if (args.has_others
      || (!has_location && (args.file.type != CPROF_JSON_ABSENT || args.line != -1)))
    {
      if (self->notes->len < NOTES_BASE_BYTES + self->importer->input.end_offset / NOTES_SHARE)
        append_others (self, object, has_location);
      else if (self->n_without_args++ == 0)
        self->first_without_args = event->place.line;
    }
  return add_note (self, number, args.rgb);
}

uint32_t
cprof_chrome_join_labels (CprofChrome *self, uint32_t begin_label, uint32_t end_label)
{
  g_autofree char *text = NULL;
  CprofNote note;

  if (!(end_label & CPROF_CHROME_NOTED))
    return begin_label;
  note = cprof_chrome_join_notes (self, begin_label, end_label);
  text = g_strdup (note.text ?: "");
  g_string_assign (self->text, text);
  return add_note (self, cprof_chrome_number (self, begin_label), note.rgb);
}

CprofNote
cprof_chrome_join_notes (CprofChrome *self, uint32_t begin_label, uint32_t end_label)
{
  const CprofChromeNote *parts[] = { cprof_chrome_note (self, begin_label),
                                     cprof_chrome_note (self, end_label) };
  CprofNote note = { NULL, CPROF_NO_COLOR };

  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      if (parts[i] == NULL)
        continue;
      if (parts[i]->rgb != CPROF_NO_COLOR)
        note.rgb = parts[i]->rgb;
      if (parts[i]->text[0] == '\0')
        continue;
      if (note.text == NULL || g_str_equal (note.text, parts[i]->text))
        note.text = parts[i]->text;
      else
        {
          g_string_printf (self->text, "%s\n%s", note.text, parts[i]->text);
          note.text = self->text->str;
        }
    }
  return note;
}
