/* Finds the recorded build of a function's module, and lays its weights on its instructions. */
#include "analysis/source/assembly.h"

#include "analysis/source/objdump.h"
#include "events/recorded-file.h"
#include "symbols/module.h"
#include "symbols/short-name.h"

#include <errno.h>
#include <stdlib.h>

/* The most that is shown after an address in code whose bounds nothing tells. */
#define BYTES_WITHOUT_BOUNDS 64

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofModule, cprof_module_free)

/* A real function's code, and the listed addresses in it. */
typedef struct
{
  uint64_t start;
  uint64_t end;
  guint first;
  guint n_addresses;
  double total;
} Extent;

typedef struct
{
  CprofAssembly *assembly;
  CprofModule *module;
  const char *file;
  GArray *addresses; /* the listing's, in the build that is shown */

  /* Of the block that is being read. */
  CprofCodeBlock *block;
  const char *name; /* as the module spells it today, which an older trace may not */
  const char *real_name;
  gboolean has_gap;
} Job;

#define FAIL(error, ...)                                                                           \
  (g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY, __VA_ARGS__), NULL)

static const char *
find_heaviest_build (const GArray *addresses)
{
  const CprofListedAddress *all = (const CprofListedAddress *) addresses->data, *best = all;

  for (guint i = 1; i < addresses->len; i++)
    if (all[i].total > best->total)
      best = &all[i];
  return best->build_id;
}

static CprofModule *
open_recorded_build (CprofCatalog *catalog, const char *path, const char *hex, GError **error)
{
  size_t size = hex != NULL ? strlen (hex) / 2 : 0;
  g_autofree uint8_t *build_id = g_malloc (size + 1);
  g_autoptr (CprofModule) module = NULL;
  GElf_Shdr header;

  if (size == 0 && !cprof_file_predates_run (catalog, path))
    return FAIL (error,
                 "%s has no build id, and is missing or may have changed since the recording; link "
                 "with -Wl,--build-id, and record again",
                 path);
  for (size_t i = 0; i < size; i++)
    build_id[i] = g_ascii_xdigit_value (hex[2 * i]) * 16 + g_ascii_xdigit_value (hex[2 * i + 1]);

  module = cprof_module_open (path, build_id, size);
  if (module == NULL && errno == ESTALE)
    return FAIL (error, "%s has changed since the recording, which had the build id %s", path, hex);
  if (module == NULL)
    return FAIL (error, "cannot read %s: %s", path, g_strerror (errno));
  if (cprof_elf_file_section (cprof_module_file (module), ".text", &header) == NULL)
    return FAIL (error, "%s is missing or has changed, and its debug file holds no instructions",
                 path);
  return g_steal_pointer (&module);
}

static int
compare_extents (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const Extent *) b)->total, ((const Extent *) a)->total);
}

static GArray *
list_extents (const Job *job)
{
  GArray *extents = g_array_new (FALSE, FALSE, sizeof (Extent));
  Extent *last = NULL;

  for (guint i = 0; i < job->addresses->len; i++)
    {
      const CprofListedAddress *listed = &g_array_index (job->addresses, CprofListedAddress, i);

      if (last == NULL || listed->address >= last->end)
        {
          Extent extent = { listed->address, listed->address + BYTES_WITHOUT_BOUNDS, i };

          cprof_module_find_function (job->module, listed->address, &extent.start, &extent.end);
          g_array_append_val (extents, extent);
          last = &g_array_index (extents, Extent, extents->len - 1);
        }
      last->n_addresses++;
      last->total += listed->total;
    }
  g_array_sort (extents, compare_extents);
  return extents;
}

static const char *
keep_short_name (const Job *job, const char *name)
{
  char *brief = cprof_name_shorten (name);
  const char *kept = g_string_chunk_insert_const (job->assembly->texts, brief ?: name);

  free (brief);
  return kept;
}

/* objdump ends an instruction that refers to an address with "<full name+0x1c>". */
static const char *
keep_text (const Job *job, const char *text)
{
  const char *open = g_str_has_suffix (text, ">") ? strstr (text, " <") : NULL;
  g_autofree char *name = NULL;
  g_autofree char *brief = NULL;
  const char *tail, *target;

  if (open == NULL)
    return g_string_chunk_insert (job->assembly->texts, text);
  tail = g_strrstr (open, "@") ?: g_strrstr (open, "+0x") ?: strrchr (open, '>');
  name = g_strndup (open + 2, tail - (open + 2));
  target = keep_short_name (job, name);
  brief = g_strdup_printf ("%.*s <%s%s", (int) (open - text), text,
                           target == job->real_name && *tail == '+' ? "" : target, tail);
  return g_string_chunk_insert (job->assembly->texts, brief);
}

static void
take_instruction (uint64_t address, const char *text, gpointer data)
{
  Job *job = data;
  const CprofSymbolFrame *frames;
  size_t n_frames = cprof_module_lookup (job->module, address, &frames), i = 0;
  CprofInstruction instruction = { address, .follows_gap = job->has_gap };

  while (i < n_frames && !g_str_equal (frames[i].name, job->name))
    i++;
  job->has_gap = i == n_frames && job->block->host != NULL;
  if (job->has_gap)
    return;
  if (i < n_frames && g_strcmp0 (frames[i].file, job->file) == 0)
    instruction.line = frames[i].line;
  if (i < n_frames && i > 0)
    instruction.inlined = keep_short_name (job, frames[i - 1].name);
  instruction.follows_gap &= job->block->instructions->len > 0;
  instruction.text = keep_text (job, text);
  g_array_append_val (job->block->instructions, instruction);
}

static void
lay_weights (const CprofListedAddress *listed, guint n_listed, GArray *instructions)
{
  CprofInstruction *all = (CprofInstruction *) instructions->data;

  for (guint i = 0, at = 0; i < n_listed && instructions->len > 0; i++)
    {
      while (at + 1 < instructions->len && all[at + 1].address <= listed[i].address)
        at++;
      all[at].self += listed[i].self;
      all[at].total += listed[i].total;
    }
}

static gboolean
add_block (Job *job, const Extent *extent, GError **error)
{
  const CprofListedAddress *listed =
      &g_array_index (job->addresses, CprofListedAddress, extent->first);
  GArray *blocks = job->assembly->blocks;
  CprofCodeBlock block = { NULL, extent->total,
                           g_array_new (FALSE, FALSE, sizeof (CprofInstruction)) };
  const CprofSymbolFrame *frames;
  size_t real = cprof_module_lookup (job->module, listed->address, &frames) - 1;
  /* The debug file that told of inlining may be gone. Then all of the real function is shown. */
  size_t own = listed->level <= real ? real - listed->level : real;

  job->name = g_string_chunk_insert_const (job->assembly->texts, frames[own].name);
  job->real_name = keep_short_name (job, frames[real].name);
  block.host = own != real ? job->real_name : NULL;
  g_array_append_val (blocks, block);
  job->block = &g_array_index (blocks, CprofCodeBlock, blocks->len - 1);
  if (!cprof_objdump (cprof_module_file (job->module), extent->start, extent->end, take_instruction,
                      job, error))
    return FALSE;
  lay_weights (listed, extent->n_addresses, block.instructions);
  return TRUE;
}

static void
clear_block (gpointer block)
{
  g_array_unref (((CprofCodeBlock *) block)->instructions);
}

CprofAssembly *
cprof_assembly_new (const CprofListing *listing, guint max_blocks, const CprofProgress *progress,
                    GError **error)
{
  const CprofSite *site = cprof_catalog_site (listing->catalog, listing->function);
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (CprofListedAddress));
  g_autoptr (CprofModule) module = NULL;
  g_autoptr (CprofAssembly) self = NULL;
  g_autoptr (GArray) extents = NULL;
  const char *build_id;
  guint n_blocks;
  Job job;

  if (site->flags & CPROF_SITE_KERNEL)
    return FAIL (error, "the kernel's addresses are not recorded, so it has no instructions");
  if (listing->addresses->len == 0)
    return FAIL (error, "its samples have no addresses, which most imports lack, and which hiding "
                        "or dropping frames loses");
  if (site->module == NULL)
    return FAIL (error, "its code was made at run time, and is in no file");
  build_id = find_heaviest_build (listing->addresses);
  module = open_recorded_build (listing->catalog, site->module, build_id, error);
  if (module == NULL)
    return NULL;

  self = g_new0 (CprofAssembly, 1);
  self->texts = g_string_chunk_new (4096);
  self->blocks = g_array_new (FALSE, FALSE, sizeof (CprofCodeBlock));
  g_array_set_clear_func (self->blocks, clear_block);
  for (guint i = 0; i < listing->addresses->len; i++)
    {
      const CprofListedAddress *listed = &g_array_index (listing->addresses, CprofListedAddress, i);

      if (listed->build_id == build_id)
        g_array_append_vals (addresses, listed, 1);
      else
        self->in_other_builds += listed->total;
    }

  job = (Job){ self, module, site->file, addresses };
  extents = list_extents (&job);
  n_blocks = MIN (extents->len, max_blocks);
  self->n_left_out = extents->len - n_blocks;
  for (guint i = 0; i < n_blocks; i++)
    if (!cprof_progress_update (progress, (double) i / n_blocks, error)
        || !add_block (&job, &g_array_index (extents, Extent, i), error))
      return NULL;
  return g_steal_pointer (&self);
}

void
cprof_assembly_free (CprofAssembly *self)
{
  g_array_unref (self->blocks);
  g_string_chunk_free (self->texts);
  g_free (self);
}
