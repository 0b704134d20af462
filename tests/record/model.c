/* Reads a whole trace into memory, checking every rule of the format that a writer must keep. */
#include "model.h"

#include "format/decode.h"
#include "support/support.h"

/* The shape of a large trace is of no use. */
#define MAX_SHAPE_LENGTH 100000

typedef struct
{
  Model *model;
  GHashTable *threads; /* the ids that are defined */
  GArray *open;        /* indices of sections */
  const CprofChunkHeader *previous;
  int64_t time_ns;
} Walk;

static void G_GNUC_PRINTF (2, 3) draw (Model *model, const char *format, ...)
{
  GString *shape = model->shape;
  va_list arguments;

  if (shape->len > MAX_SHAPE_LENGTH)
    return;
  if (shape->len > 0 && shape->str[shape->len - 1] != '{' && format[0] != '}')
    g_string_append_c (shape, ' ');
  va_start (arguments, format);
  g_string_append_vprintf (shape, format, arguments);
  va_end (arguments);
}

/* g_intern_string() leaks its table each time that it grows. */
static const char *
intern_text (const char *text)
{
  static GStringChunk *texts;

  if (texts == NULL)
    texts = g_string_chunk_new (4096);
  return text != NULL ? g_string_chunk_insert_const (texts, text) : NULL;
}

static void
intern (CprofBytes *bytes)
{
  g_autofree char *text = bytes->data != NULL ? g_strndup (bytes->data, bytes->length) : NULL;

  bytes->data = intern_text (text);
}

static const ModelSite *
find_site (const Model *model, uint32_t id)
{
  const ModelSite *site = g_hash_table_lookup (model->sites, GUINT_TO_POINTER (id));

  g_assert_nonnull (site);
  return site;
}

static void
define_site (Model *model, const CprofRecord *record)
{
  g_autofree char *name = record->subsystem.data != NULL
                              ? g_strconcat (record->subsystem.data, ":", record->name.data, NULL)
                              : g_strdup (record->name.data != NULL ? record->name.data : "?");
  ModelSite site = { intern_text (name), record->file.data, record->line, record->module,
                     record->address };

  g_assert_true (g_hash_table_insert (model->sites, GUINT_TO_POINTER (record->id),
                                      g_memdup2 (&site, sizeof site)));
}

static void
begin_section (Walk *walk, uint32_t site, int64_t time_ns)
{
  ModelSection section = { find_site (walk->model, site), time_ns };

  g_array_append_val (walk->open, walk->model->sections->len);
  g_array_append_val (walk->model->sections, section);
  draw (walk->model, "%s{", section.site->name);
}

static ModelSection *
open_section (const Walk *walk, guint depth)
{
  g_assert_cmpuint (depth, <, walk->open->len);
  return &g_array_index (walk->model->sections, ModelSection,
                         g_array_index (walk->open, guint, depth));
}

static void
end_section (Walk *walk, gboolean is_finished)
{
  ModelSection *section = open_section (walk, walk->open->len - 1);

  section->end_ns = walk->time_ns;
  section->is_finished = is_finished;
  g_array_set_size (walk->open, walk->open->len - 1);
  draw (walk->model, is_finished ? "}" : "}!");
}

static void
draw_record (Model *model, const CprofRecord *record)
{
  static const char *const types[] = { "snapshot", "resident", "heap", "plot",
                                       "bytes",    "mark",     "frame" };
  const char *name = record->site != 0 ? find_site (model, record->site)->name : NULL;

  if (record->kind == CPROF_RECORD_NOTE && record->text.data != NULL)
    draw (model, "'%s'", record->text.data);
  else if (record->kind == CPROF_RECORD_NOTE)
    draw (model, "#%06x", record->color ^ CPROF_COLOR_SET);
  else if (record->kind == CPROF_RECORD_SPAN_BEGIN || record->kind == CPROF_RECORD_SPAN_END)
    draw (model, "%s(%s %" G_GUINT64_FORMAT ")",
          record->kind == CPROF_RECORD_SPAN_BEGIN ? "begin" : "end", name, record->value);
  else if (record->kind == CPROF_RECORD_POINT && record->type == CPROF_POINT_TYPE_PLOT)
    draw (model, "plot(%s %g)", name, record->real);
  else if (record->kind == CPROF_RECORD_POINT && record->type < CPROF_POINT_TYPE_PLOT)
    draw (model, "%s(%s %" G_GUINT64_FORMAT ")", types[record->type], name, record->value);
  else if (record->kind == CPROF_RECORD_POINT)
    draw (model, "%s(%s)", types[record->type], name);
}

static void
take_record (Walk *walk, CprofRecord *record)
{
  intern (&record->name);
  intern (&record->text);
  intern (&record->file);
  intern (&record->subsystem);
  g_array_append_val (walk->model->records, *record);

  if (record->kind == CPROF_RECORD_SITE)
    define_site (walk->model, record);
  else if (record->kind == CPROF_RECORD_THREAD)
    g_hash_table_add (walk->threads, GUINT_TO_POINTER (record->id));
  else if (record->kind == CPROF_RECORD_END)
    end_section (walk, FALSE);
  else
    draw_record (walk->model, record);
  *record = (CprofRecord){ 0 };
}

static void
end_thread (Walk *walk)
{
  while (walk->open->len > 0)
    end_section (walk, FALSE);
  walk->time_ns = walk->model->header.zero_ns;
}

static void
enter_event_chunk (Walk *walk, const CprofChunkHeader *chunk)
{
  g_autofree CprofOpenSection *listed = g_new (CprofOpenSection, chunk->open_size / 2 + 1);
  guint n = cprof_decode_open_sections (chunk, cprof_chunk_payload (chunk), chunk->used, listed);
  gboolean is_same_thread = walk->previous != NULL && walk->previous->thread == chunk->thread;
  guint n_same = 0;

  g_assert_true (g_hash_table_contains (walk->threads, GUINT_TO_POINTER (chunk->thread)));
  g_assert_cmpuint (n, ==, chunk->depth);
  if (!is_same_thread)
    {
      end_thread (walk);
      if (walk->model->n_threads++ > 0)
        draw (walk->model, "|");
    }

  while (n_same < MIN (n, walk->open->len)
         && open_section (walk, n_same)->begin_ns == listed[n_same].begin_ns
         && open_section (walk, n_same)->site == find_site (walk->model, listed[n_same].site))
    n_same++;
  if (is_same_thread && chunk->sequence == walk->previous->sequence + 1)
    g_assert_true (n_same == n && n == walk->open->len);

  while (walk->open->len > n_same)
    end_section (walk, FALSE);
  for (guint i = n_same; i < n; i++)
    begin_section (walk, listed[i].site, listed[i].begin_ns);
  walk->previous = chunk;
}

static void
read_chunk (Walk *walk, const CprofChunkHeader *chunk)
{
  CprofDecoder decoder = cprof_decoder (chunk, cprof_chunk_payload (chunk), chunk->used);
  CprofRecord record = { 0 };
  CprofDecoded decoded;
  uint32_t site = 0;

  g_assert_true (cprof_chunk_is_intact (chunk, cprof_chunk_payload (chunk)));
  if (chunk->kind == CPROF_CHUNK_EVENTS)
    enter_event_chunk (walk, chunk);

  while ((decoded = cprof_decode (&decoder, &site, &record)) != CPROF_DECODED_ALL)
    {
      g_assert_cmpint (decoded, !=, CPROF_DECODED_BAD);
      if (chunk->kind == CPROF_CHUNK_EVENTS)
        {
          g_assert_cmpint (decoder.state.time_ns, >=, walk->time_ns);
          walk->time_ns = decoder.state.time_ns;
        }
      if (decoded == CPROF_DECODED_BEGIN)
        begin_section (walk, site, walk->time_ns);
      else if (decoded == CPROF_DECODED_END)
        end_section (walk, TRUE);
      else
        take_record (walk, &record);
    }
}

static int
compare_chunks (gconstpointer a, gconstpointer b)
{
  const CprofChunkHeader *x = *(CprofChunkHeader *const *) a, *y = *(CprofChunkHeader *const *) b;

  if (x->kind != y->kind)
    return x->kind < y->kind ? -1 : 1;
  if (x->thread != y->thread)
    return x->thread < y->thread ? -1 : 1;
  return x->serial < y->serial ? -1 : 1;
}

Model *
model_load (const char *name)
{
  Model *model = g_new0 (Model, 1);
  g_autoptr (GPtrArray) chunks = g_ptr_array_new ();
  g_autoptr (GHashTable) threads = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (guint));
  Walk walk = { model, threads, open };
  g_autofree char *bytes = NULL;
  gsize size;

  g_assert_true (g_file_get_contents (cprof_test_scratch (name), &bytes, &size, NULL));
  g_assert_cmpint (cprof_file_header_read (&model->header, bytes, size), ==, CPROF_HEADER_OK);
  g_assert_cmpuint (model->header.size, <=, size);
  model->size = size;
  model->sites = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  model->sections = g_array_new (FALSE, FALSE, sizeof (ModelSection));
  model->records = g_array_new (FALSE, FALSE, sizeof (CprofRecord));
  model->shape = g_string_new (NULL);
  for (int i = 0; i < CPROF_N_DROP_CAUSES; i++)
    model->n_dropped += model->header.n_dropped[i];

  for (gsize offset = CPROF_CHUNK_ALIGN; offset + sizeof (CprofChunkHeader) <= size;)
    {
      CprofChunkHeader *chunk = (CprofChunkHeader *) (bytes + offset);
      gboolean is_chunk = chunk->magic == CPROF_CHUNK_MAGIC;

      g_assert_true (!is_chunk || (cprof_chunk_is_valid (chunk) && offset + chunk->size <= size));
      if (is_chunk)
        g_ptr_array_add (chunks, chunk);
      offset += is_chunk ? chunk->size : CPROF_CHUNK_ALIGN;
    }

  g_ptr_array_sort (chunks, compare_chunks);
  for (guint i = 0; i < chunks->len; i++)
    read_chunk (&walk, chunks->pdata[i]);
  end_thread (&walk);
  return model;
}

void
model_free (Model *model)
{
  g_hash_table_unref (model->sites);
  g_array_unref (model->sections);
  g_array_unref (model->records);
  g_string_free (model->shape, TRUE);
  g_free (model);
}

guint
model_count (const Model *model, const char *name, gboolean is_finished)
{
  guint n = 0;

  name = intern_text (name);
  for (guint i = 0; i < model->sections->len; i++)
    {
      const ModelSection *section = &g_array_index (model->sections, ModelSection, i);

      n += section->is_finished == is_finished && (name == NULL || section->site->name == name);
    }
  return n;
}

const CprofRecord *
model_record (const Model *model, CprofRecordKind kind, int nth)
{
  guint length = model->records->len, n_left = nth < 0 ? -1 - nth : nth;

  for (guint i = 0; i < length; i++)
    {
      const CprofRecord *record =
          &g_array_index (model->records, CprofRecord, nth < 0 ? length - 1 - i : i);

      if (record->kind == kind && n_left-- == 0)
        return record;
    }
  return NULL;
}
