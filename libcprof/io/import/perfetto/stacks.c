/* Makes stacks of interned or inline call stacks, with their frames and mappings. */
#include "io/import/perfetto/perfetto.h"

#include <inttypes.h>

#define MAX_PATH_BYTES 4096

/* A path is a list of its parts, or one part that is the whole. */
static const char *
find_module (CprofPftrace *self, uint64_t iid)
{
  CprofPftraceEntry *entry = cprof_pftrace_entry (self, INTERNED_MAPPING, iid);
  GArray *parts = self->numbers[1];
  GString *path = g_string_truncate (self->text, 0);

  if (entry == NULL || entry->is_decoded)
    return entry != NULL ? entry->text : NULL;
  cprof_pftrace_numbers (self, cprof_pftrace_entry_bytes (entry), MAPPING_PATH_IID,
                         CPROF_WIRE_VARINT, parts);
  for (guint i = 0; i < parts->len && path->len < MAX_PATH_BYTES; i++)
    {
      const char *part = cprof_pftrace_interned_text (self, INTERNED_MAPPING_PATH,
                                                      g_array_index (parts, uint64_t, i));

      if (part == NULL)
        continue;
      if (parts->len > 1 && part[0] != '/')
        g_string_append_c (path, '/');
      g_string_append_len (path, part, (gssize) strnlen (part, MAX_PATH_BYTES));
    }
  entry->is_decoded = TRUE;
  if (!g_str_equal (path->str, "[unknown]"))
    entry->text = cprof_pftrace_text (self, (CprofSlice){ path->str, path->len });
  return entry->text;
}

static gboolean
is_kernel (const char *module)
{
  return module != NULL && (g_str_equal (module, "kernel") || g_str_has_prefix (module, "[kernel"));
}

/* Completes @site, whose strings are the catalog's, and returns its number. */
static uint32_t
intern_frame (CprofPftrace *self, CprofSite *site, uint64_t address)
{
  g_autofree char *made_up = NULL;

  site->flags |= CPROF_SITE_FRAME;
  if (site->file == NULL)
    site->line = 0;
  if (is_kernel (site->module))
    site->flags |= CPROF_SITE_KERNEL;

  if (site->name == NULL)
    {
      site->flags |= CPROF_SITE_UNNAMED;
      if (site->module != NULL)
        made_up = g_strdup_printf ("%s+0x%" PRIx64, cprof_path_base (site->module), address);
      site->name = made_up ?: "[unknown]";
    }
  else if (cprof_name_is_mangled (site->name))
    site->name = cprof_name_readable (&self->demangled, site->name);
  return cprof_catalog_intern_site (self->catalog, site);
}

static uint32_t
find_frame (CprofPftrace *self, uint64_t iid)
{
  CprofPftraceEntry *entry = cprof_pftrace_entry (self, INTERNED_FRAME, iid);
  CprofSite site = { NULL };
  uint64_t address = 0;
  CprofProtobufField field;

  if (entry == NULL)
    return intern_frame (self, &site, 0);
  if (entry->is_decoded)
    return entry->number;

  CPROF_PFTRACE_FOREACH (self, field, cprof_pftrace_entry_bytes (entry))
    if (field.number == FRAME_FUNCTION_NAME_IID)
      site.name = cprof_pftrace_interned_text (self, INTERNED_FUNCTION_NAME, field.value);
    else if (field.number == FRAME_MAPPING_IID)
      site.module = find_module (self, field.value);
    else if (field.number == FRAME_ADDRESS)
      address = field.value;
    else if (field.number == FRAME_SOURCE_PATH_IID)
      site.file = cprof_pftrace_interned_text (self, INTERNED_SOURCE_PATH, field.value);
    else if (field.number == FRAME_LINE)
      site.line = field.value;
    else if (field.number == FRAME_SITE_FLAGS)
      site.flags = field.value & OWN_FRAME_FLAGS;
  entry->is_decoded = TRUE;
  return entry->number = intern_frame (self, &site, address);
}

/* Returns @stack with @site inside it, or CPROF_NONE after failing the import. */
static uint32_t
extend (CprofPftrace *self, uint32_t stack, uint32_t site)
{
  if (stack == CPROF_NONE
      || cprof_catalog_stack (self->catalog, stack)->depth + 1 < CPROF_IMPORT_MAX_DEPTH)
    return cprof_catalog_intern_stack (self->catalog, stack, site);
  cprof_importer_fail_depth (self->importer, self->byte);
  return CPROF_NONE;
}

uint32_t
cprof_pftrace_interned_stack (CprofPftrace *self, uint64_t iid)
{
  CprofPftraceEntry *entry = cprof_pftrace_entry (self, INTERNED_CALLSTACK, iid);
  GArray *frames = self->numbers[0];
  uint32_t stack = CPROF_NONE;

  if (entry == NULL || entry->is_decoded)
    return entry != NULL ? entry->number : CPROF_NONE;
  cprof_pftrace_numbers (self, cprof_pftrace_entry_bytes (entry), CALLSTACK_FRAME_IID,
                         CPROF_WIRE_VARINT, frames);
  for (guint i = 0; i < frames->len && self->importer->input.error == NULL; i++)
    stack = extend (self, stack, find_frame (self, g_array_index (frames, uint64_t, i)));
  entry->is_decoded = TRUE;
  return entry->number = stack;
}

uint32_t
cprof_pftrace_inline_stack (CprofPftrace *self, CprofSlice message)
{
  uint32_t stack = CPROF_NONE;
  CprofProtobufField frame;

  CPROF_PFTRACE_FOREACH (self, frame, message)
    if (frame.number == INLINE_STACK_FRAME && self->importer->input.error == NULL)
      {
        CprofSite site = { NULL };
        CprofProtobufField field;

        CPROF_PFTRACE_FOREACH (self, field, frame.bytes)
          if (field.number == INLINE_FRAME_FUNCTION)
            site.name = cprof_pftrace_text (self, field.bytes);
          else if (field.number == INLINE_FRAME_FILE)
            site.file = cprof_pftrace_text (self, field.bytes);
          else if (field.number == INLINE_FRAME_LINE)
            site.line = field.value;
        stack = extend (self, stack, intern_frame (self, &site, 0));
      }
  return stack;
}
