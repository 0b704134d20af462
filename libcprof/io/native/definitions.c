/* Turns the definitions in name chunks into catalog entries. */
#include "io/native/definitions.h"

#include "events/signature.h"
#include "io/native/modules.h"

#include <inttypes.h>

#define MAX_INLINE_DEPTH 1024
/* In the id of a stack from cprof_definitions_add_stack(). */
#define ADDED_STACK (UINT32_C (1) << 31)

typedef struct
{
  const char *name;
  const char *subsystem;
  const char *file;
  const char *signature;
  uint64_t address;
  uint32_t line;
  uint32_t module;
  bool is_defined;
} Site;

/* One function of a frame's inline chain. */
typedef struct
{
  uint32_t outer; /* the index of the link before it */
  uint32_t name_string;
  uint32_t file_string;
  uint32_t line;
  uint32_t function_line;
  uint32_t flags;
} Link;

typedef struct
{
  uint64_t address;
  uint32_t module;
  uint32_t flags;
  uint32_t last_link;
  uint32_t n_links;
  uint32_t first_site; /* in chains */
  uint32_t n_sites;    /* 0 until it is used */
  bool is_defined;
  bool has_all_links;
  bool is_unnamed;
} Frame;

typedef struct
{
  uint32_t frame;
  uint32_t parent;
  uint32_t generation; /* the one for which @named is right, or 0 */
  CprofNamedStack named;
  bool is_defined;
} Stack;

typedef struct
{
  uint32_t number; /* plus 1 */
  int64_t n_lost;
  int64_t unsampled_ns;
} Event;

typedef struct
{
  CprofDefinitions definitions;
  CprofCatalog *catalog;
  CprofModules *modules;
  CprofIdTable sites;
  CprofIdTable strings;
  CprofIdTable frames;
  CprofIdTable stacks;
  CprofIdTable events;
  GArray *added_stacks;
  GArray *links;
  GArray *chains;      /* of catalog sites: each frame's, from the real function inwards */
  GArray *path;        /* scratch */
  uint32_t generation; /* goes up when a late symbol makes the stacks so far out of date */
} Definitions;

CprofDefinitions *
cprof_definitions_new (CprofCatalog *catalog)
{
  Definitions *self = g_new (Definitions, 1);

  *self = (Definitions){
    .definitions.site_numbers = CPROF_ID_TABLE (uint32_t),
    .catalog = catalog,
    .modules = cprof_modules_new (catalog),
    .sites = CPROF_ID_TABLE (Site),
    .strings = CPROF_ID_TABLE (const char *),
    .frames = CPROF_ID_TABLE (Frame),
    .stacks = CPROF_ID_TABLE (Stack),
    .events = CPROF_ID_TABLE (Event),
    .added_stacks = g_array_new (FALSE, FALSE, sizeof (Stack)),
    .links = g_array_new (FALSE, FALSE, sizeof (Link)),
    .chains = g_array_new (FALSE, FALSE, sizeof (uint32_t)),
    .path = g_array_new (FALSE, FALSE, sizeof (uint32_t)),
    .generation = 1,
  };
  return &self->definitions;
}

void
cprof_definitions_free (CprofDefinitions *definitions)
{
  Definitions *self = (Definitions *) definitions;
  CprofIdTable *tables[] = {
    &definitions->site_numbers,
    &self->sites,
    &self->strings,
    &self->frames,
    &self->stacks,
    &self->events,
  };

  for (size_t i = 0; i < G_N_ELEMENTS (tables); i++)
    cprof_id_table_clear (tables[i]);
  cprof_modules_free (self->modules);
  g_array_unref (self->added_stacks);
  g_array_unref (self->links);
  g_array_unref (self->chains);
  g_array_unref (self->path);
  g_free (self);
}

static const char *
intern (Definitions *self, CprofBytes bytes)
{
  return cprof_catalog_intern (self->catalog, bytes.data, bytes.length);
}

static void
define_symbol (Definitions *self, const CprofRecord *record)
{
  Frame *frame = cprof_id_table_put (&self->frames, record->frame);
  Link link = {
    frame->last_link, record->name_string,   record->file_string,
    record->line,     record->function_line, record->flags,
  };

  if (record->level >= MAX_INLINE_DEPTH || (record->level != 0 && record->level != frame->n_links))
    return;
  frame->last_link = self->links->len;
  frame->n_links = record->level + 1;
  frame->has_all_links = frame->n_links >= MIN (record->n_levels, MAX_INLINE_DEPTH);
  g_array_append_val (self->links, link);

  /* In a live file a name may come after the frame's first use. Later samples get it. */
  if (frame->has_all_links && frame->is_unnamed && !(record->flags & CPROF_SYMBOL_UNNAMED))
    {
      frame->n_sites = 0;
      self->generation++;
    }
}

/* Replaces the part @old of @total, a count that several definitions may add to, by @new. */
static void
replace_count (int64_t *total, int64_t *old, int64_t new)
{
  if (new < 0 || new > INT64_MAX / 2)
    return;
  *total = MIN (MAX (MAX (*total, 0) - *old, 0) + new, INT64_MAX / 2);
  *old = new;
}

static void
define_event (Definitions *self, const CprofRecord *record)
{
  Event *event = cprof_id_table_put (&self->events, record->id);
  const char *name = intern (self, record->name), *unit = intern (self, record->unit);
  CprofSampledEvent *entry;

  if (event->number == 0)
    event->number = 1
                    + cprof_catalog_intern_event (self->catalog, name != NULL ? name : "[unknown]",
                                                  unit != NULL ? unit : CPROF_UNIT_COUNT);
  entry = cprof_catalog_event (self->catalog, event->number - 1);
  replace_count (&entry->n_lost, &event->n_lost, record->n_lost);
  replace_count (&entry->unsampled_ns, &event->unsampled_ns, record->unsampled_ns);
}

void
cprof_definitions_define (CprofDefinitions *definitions, const CprofRecord *record)
{
  Definitions *self = (Definitions *) definitions;
  Frame *frame;

  switch (record->kind)
    {
    case CPROF_RECORD_SITE:
      *(Site *) cprof_id_table_put (&self->sites, record->id) = (Site){
        .name = intern (self, record->name),
        .subsystem = intern (self, record->subsystem),
        .file = intern (self, record->file),
        .signature = intern (self, record->text),
        .address = record->address,
        .line = record->line,
        .module = record->module,
        .is_defined = true,
      };
      break;
    case CPROF_RECORD_MODULE:
      cprof_modules_define (self->modules, record);
      break;
    case CPROF_RECORD_FRAME:
      frame = cprof_id_table_put (&self->frames, record->id);
      frame->address = record->address;
      frame->module = record->module;
      frame->flags = record->flags;
      frame->is_defined = true;
      break;
    case CPROF_RECORD_SYMBOL:
      define_symbol (self, record);
      break;
    case CPROF_RECORD_STRING:
      *(const char **) cprof_id_table_put (&self->strings, record->id) =
          intern (self, record->text);
      break;
    case CPROF_RECORD_STACK:
      if (record->parent < record->id && record->id < ADDED_STACK)
        *(Stack *) cprof_id_table_put (&self->stacks, record->id) =
            (Stack){ .frame = record->frame, .parent = record->parent, .is_defined = true };
      break;
    case CPROF_RECORD_EVENT:
      define_event (self, record);
      break;
    default:
      break;
    }
}

uint32_t
cprof_definitions_add_stack (CprofDefinitions *definitions, uint32_t parent, uint32_t frame)
{
  GArray *added = ((Definitions *) definitions)->added_stacks;
  Stack stack = { .frame = frame, .parent = parent, .is_defined = true };

  if ((added->len | ADDED_STACK) == CPROF_LOST_STACK)
    return CPROF_LOST_STACK;
  g_array_append_val (added, stack);
  return (added->len - 1) | ADDED_STACK;
}

static inline Stack *
find_stack (const Definitions *self, uint32_t id)
{
  if (id - ADDED_STACK < self->added_stacks->len)
    return &g_array_index (self->added_stacks, Stack, id - ADDED_STACK);
  return cprof_id_table_get (&self->stacks, id);
}

/* Returns the name of an address with no symbol, such as "libfoo.so+0x1234". */
static const char *
spell_address (Definitions *self, const char *module, uint64_t address)
{
  const char *slash = module != NULL ? strrchr (module, '/') : NULL;
  g_autofree char *name = NULL;

  if (module == NULL)
    return "[unknown]";
  if (address == 0 && slash == NULL)
    return module;
  name = g_strdup_printf ("%s+0x%" PRIx64, slash != NULL ? slash + 1 : module, address);
  return cprof_catalog_intern (self->catalog, name, -1);
}

static uint32_t
enter_site (Definitions *self, const Site *defined, const char *cwd)
{
  CprofSite site = {
    .name = defined->name,
    .subsystem = defined->subsystem,
    .module = cprof_modules_path (self->modules, defined->module),
    .file = cprof_modules_locate (self->modules, defined->module, defined->file, cwd),
    .line = defined->line,
    .build_id = cprof_modules_build_id (self->modules, defined->module),
    .address = defined->address,
  };
  const CprofSymbolFrame *frames;
  g_autofree char *qualified = NULL;
  size_t n_frames;

  if (defined->signature != NULL && *defined->signature != '\0')
    {
      site.bare_name = site.name;
      qualified = cprof_signature_dup_name (defined->signature, defined->line);
      site.name = qualified;
    }
  if (defined->address != 0)
    {
      n_frames = cprof_modules_lookup (self->modules, defined->module, defined->address, &frames);
      if (n_frames > 0)
        {
          const CprofSymbolFrame *function = &frames[n_frames - 1];

          site.name = function->name;
          site.file = function->file;
          site.line = function->function_line != 0 ? function->function_line : function->line;
        }
      else if (site.name == NULL)
        {
          site.name = spell_address (self, site.module, defined->address);
          site.flags = CPROF_SITE_UNNAMED;
        }
    }
  if (site.name == NULL)
    site.name = "";
  return cprof_catalog_intern_site (self->catalog, &site);
}

uint32_t
cprof_definitions_site (CprofDefinitions *definitions, uint32_t id, const char *cwd)
{
  Definitions *self = (Definitions *) definitions;
  const uint32_t *known = cprof_id_table_get (&definitions->site_numbers, id);
  const Site *site = cprof_id_table_get (&self->sites, id);
  uint32_t number;

  if (known != NULL && *known != 0)
    return *known - 1;

  if (site != NULL && site->is_defined)
    number = enter_site (self, site, cwd);
  else
    {
      g_autofree char *name = g_strdup_printf ("[lost name %" PRIu32 "]", id);

      definitions->n_undefined++;
      number = cprof_catalog_intern_site (self->catalog, &(CprofSite){ .name = name });
    }
  *(uint32_t *) cprof_id_table_put (&definitions->site_numbers, id) = number + 1;
  return number;
}

static const char *
find_string (Definitions *self, uint32_t id)
{
  const char **text = id != 0 ? cprof_id_table_get (&self->strings, id) : NULL;

  return text != NULL ? *text : NULL;
}

static uint32_t *
add_chain (Definitions *self, Frame *frame, uint32_t n_sites)
{
  frame->first_site = self->chains->len;
  frame->n_sites = n_sites;
  g_array_set_size (self->chains, self->chains->len + n_sites);
  return &g_array_index (self->chains, uint32_t, frame->first_site);
}

static void
enter_recorded_chain (Definitions *self, Frame *frame, CprofSite base)
{
  uint32_t *chain = add_chain (self, frame, frame->n_links);
  uint32_t index = frame->last_link;

  for (uint32_t level = frame->n_links; level-- > 0;)
    {
      const Link *link = &g_array_index (self->links, Link, index);
      CprofSite site = base;

      site.name = find_string (self, link->name_string);
      site.file = find_string (self, link->file_string);
      site.line = link->line;
      site.function_line = link->function_line;
      if (level > 0 || (link->flags & CPROF_SYMBOL_INLINED))
        site.flags |= CPROF_SITE_INLINED;
      if (link->flags & CPROF_SYMBOL_ARTIFICIAL)
        site.flags |= CPROF_SITE_ARTIFICIAL;
      if (site.name == NULL || (link->flags & CPROF_SYMBOL_UNNAMED))
        site.flags |= CPROF_SITE_UNNAMED;
      if (site.name == NULL)
        site.name = spell_address (self, site.module, frame->address);
      chain[level] = cprof_catalog_intern_site (self->catalog, &site);
      index = link->outer;
    }
}

static bool
enter_resolved_chain (Definitions *self, Frame *frame, CprofSite base)
{
  const CprofSymbolFrame *found;
  size_t n = 0;
  uint32_t *chain;

  if (frame->address != 0 && !(frame->flags & CPROF_FRAME_KERNEL))
    n = cprof_modules_lookup (self->modules, frame->module, frame->address, &found);
  if (n == 0)
    return false;

  chain = add_chain (self, frame, n);
  for (size_t i = 0; i < n; i++)
    {
      CprofSite site = base;

      site.name = found[i].name;
      site.file = found[i].file;
      site.line = found[i].line;
      site.function_line = found[i].function_line;
      site.flags |= found[i].is_inlined ? CPROF_SITE_INLINED : 0;
      site.flags |= found[i].is_artificial ? CPROF_SITE_ARTIFICIAL : 0;
      chain[n - 1 - i] = cprof_catalog_intern_site (self->catalog, &site);
    }
  return true;
}

static void
enter_frame (Definitions *self, Frame *frame)
{
  CprofSite site = {
    .module = cprof_modules_path (self->modules, frame->module),
    .flags = CPROF_SITE_FRAME | (frame->flags & CPROF_FRAME_KERNEL ? CPROF_SITE_KERNEL : 0),
  };
  bool is_named =
      frame->has_all_links
      && !(g_array_index (self->links, Link, frame->last_link).flags & CPROF_SYMBOL_UNNAMED);

  frame->is_unnamed = false;
  self->definitions.n_undefined += !frame->is_defined;
  if (frame->flags & CPROF_FRAME_TRUNCATED)
    {
      uint32_t stack = cprof_catalog_intern_truncated (self->catalog);

      *add_chain (self, frame, 1) = cprof_catalog_stack (self->catalog, stack)->site;
      return;
    }
  if (!is_named && enter_resolved_chain (self, frame, site))
    return;

  frame->is_unnamed = !is_named;
  if (frame->has_all_links)
    {
      enter_recorded_chain (self, frame, site);
      return;
    }
  site.name = spell_address (self, site.module, frame->address);
  site.flags |= CPROF_SITE_UNNAMED;
  *add_chain (self, frame, 1) = cprof_catalog_intern_site (self->catalog, &site);
}

static CprofNamedStack
extend_stack (Definitions *self, CprofNamedStack stack, uint32_t frame_id)
{
  Frame *frame = cprof_id_table_put (&self->frames, frame_id);
  uint32_t caller = stack.number;
  uint32_t interned = cprof_catalog_interned_stack (self->catalog, caller);
  bool has_addresses = frame->address != 0 || interned != caller;

  if (frame->n_sites == 0)
    enter_frame (self, frame);
  for (uint32_t i = 0; i < frame->n_sites; i++)
    interned = cprof_catalog_intern_stack (
        self->catalog, interned, g_array_index (self->chains, uint32_t, frame->first_site + i));

  stack.number = interned;
  if (has_addresses && cprof_catalog_keeps_frames (self->catalog))
    stack.number = cprof_catalog_add_frame (
        self->catalog,
        &(CprofFrame){ frame->address, cprof_modules_build_id (self->modules, frame->module),
                       caller, interned });
  stack.is_truncated |= (frame->flags & CPROF_FRAME_TRUNCATED) != 0;
  stack.is_unnamed = frame->is_unnamed;
  return stack;
}

static CprofNamedStack
enter_stack (Definitions *self, uint32_t id)
{
  CprofNamedStack named = { .number = CPROF_NONE };
  Stack *stack;

  /* Stacks may be too deep for recursion. */
  g_array_set_size (self->path, 0);
  for (; id != 0; id = stack->parent)
    {
      stack = find_stack (self, id);
      if (stack == NULL || !stack->is_defined)
        {
          self->definitions.n_undefined++;
          named = (CprofNamedStack){ cprof_catalog_intern_truncated (self->catalog), true };
          break;
        }
      if (stack->generation == self->generation)
        {
          named = stack->named;
          break;
        }
      g_array_append_val (self->path, id);
    }

  for (guint i = self->path->len; i-- > 0;)
    {
      stack = find_stack (self, g_array_index (self->path, uint32_t, i));
      stack->named = named = extend_stack (self, named, stack->frame);
      stack->generation = self->generation;
    }

  /* A sample with no stack at all still has a weight to show. */
  if (named.number == CPROF_NONE)
    named = (CprofNamedStack){ cprof_catalog_intern_truncated (self->catalog), true };
  return named;
}

CprofNamedStack
cprof_definitions_stack (CprofDefinitions *definitions, uint32_t id)
{
  Definitions *self = (Definitions *) definitions;
  const Stack *stack = find_stack (self, id);

  if (G_LIKELY (stack != NULL && stack->generation == self->generation))
    return stack->named;
  return enter_stack (self, id);
}

bool
cprof_definitions_awaits_symbols (CprofDefinitions *definitions, uint32_t id, bool only_kernel)
{
  Definitions *self = (Definitions *) definitions;

  for (const Stack *stack; id != 0; id = stack->parent)
    {
      const Frame *frame;

      stack = find_stack (self, id);
      if (stack == NULL || stack->generation != 0)
        break;
      frame = cprof_id_table_get (&self->frames, stack->frame);
      if (frame != NULL && !frame->has_all_links && frame->n_sites == 0
          && !(frame->flags & CPROF_FRAME_TRUNCATED)
          && (!only_kernel || (frame->flags & CPROF_FRAME_KERNEL)))
        return true;
    }
  return false;
}

void
cprof_definitions_expect_stack (CprofDefinitions *definitions, uint32_t id)
{
  const CprofIdTable *stacks = &((Definitions *) definitions)->stacks;

  if (id < stacks->n_dense)
    __builtin_prefetch (&((const Stack *) stacks->dense)[id].named);
}

uint32_t
cprof_definitions_event (CprofDefinitions *definitions, uint32_t id)
{
  Definitions *self = (Definitions *) definitions;
  Event *event = cprof_id_table_get (&self->events, id);

  if (G_UNLIKELY (event == NULL || event->number == 0))
    {
      g_autofree char *name = g_strdup_printf ("[lost name %" PRIu32 "]", id);

      definitions->n_undefined++;
      event = cprof_id_table_put (&self->events, id);
      event->number = 1 + cprof_catalog_intern_event (self->catalog, name, CPROF_UNIT_COUNT);
    }
  return event->number - 1;
}
