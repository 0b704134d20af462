/* Interns frames and stacks, defining each in the trace at its first use. */
#include "sampling/stacks.h"

#include "format/causes.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

void
cprof_stacks_clear (CprofStacks *stacks)
{
  cprof_map_clear (&stacks->stacks, NULL);
  cprof_map_clear (&stacks->kernel_frames, NULL);
}

static uint32_t
define_module (CprofStacks *stacks, const char *path, const uint8_t *build_id, size_t size)
{
  return cprof_writer_add (
      stacks->writer, &(CprofRecord){ .kind = CPROF_RECORD_MODULE,
                                      .file = cprof_bytes (path),
                                      .build_id = { size > 0 ? (char *) build_id : NULL, size } });
}

static void
write_property (CprofStacks *stacks, const char *key, const char *value)
{
  cprof_writer_add (stacks->writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                                    .name = cprof_bytes (key),
                                                    .text = cprof_bytes (value) });
}

/* Keeps the commonest cause in the trace, so that a live or killed recording has it too. Another
 * must lead by a quarter to replace it, which bounds the number of records. */
static void
count_cut (CprofStacks *stacks, const CprofUnwound *user)
{
  static const char *const causes[CPROF_N_CUT_CAUSES] = {
    [CPROF_CUT_OTHER] = CPROF_CAUSE_OTHER,
    [CPROF_CUT_DEPTH] = CPROF_CAUSE_DEPTH,
    [CPROF_CUT_MAX_DEPTH] = CPROF_CAUSE_MAX_DEPTH,
    [CPROF_CUT_HOLE] = CPROF_CAUSE_HOLE,
    [CPROF_CUT_JIT] = CPROF_CAUSE_JIT,
  };
  CprofImage *image =
      user->cause == CPROF_CUT_NO_RULES ? user->frames[user->n_frames - 1].image : NULL;
  uint64_t *count = image != NULL ? &image->n_cut_stacks : &stacks->n_cut[user->cause];
  uint64_t n_named = stacks->n_of_named_cause != NULL ? *stacks->n_of_named_cause : 0;

  ++*count;
  if (user->cause == CPROF_CUT_REGISTERS)
    {
      if (*count == 1)
        write_property (stacks, CPROF_KEY_CUT_WAITS, "registers");
    }
  else if (count != stacks->n_of_named_cause && *count > n_named + n_named / 4)
    {
      stacks->n_of_named_cause = count;
      write_property (stacks, CPROF_KEY_CUT, image != NULL ? image->path : causes[user->cause]);
    }
}

/* Defines @record, and remembers its id under @key unless the trace is full. */
static uint32_t
define (CprofStacks *stacks, CprofMap *known, uint64_t key, const CprofRecord *record)
{
  uint32_t id = cprof_writer_add (stacks->writer, record);

  if (id != 0)
    cprof_map_set_number (known, key, id);
  return id;
}

/* An offset is not an address, so a reader must not look it up in a file that turns up later. */
static void
write_offset_as_name (CprofStacks *stacks, uint32_t frame, const CprofImage *image, uint64_t offset)
{
  char name[NAME_MAX + 32];

  snprintf (name, sizeof name, "%.255s+0x%" PRIx64, basename (image->path), offset);
  cprof_writer_add (stacks->writer,
                    &(CprofRecord){ .kind = CPROF_RECORD_SYMBOL,
                                    .frame = frame,
                                    .n_levels = 1,
                                    .name_string = cprof_writer_string (stacks->writer, name),
                                    .flags = CPROF_SYMBOL_UNNAMED });
}

static uint32_t
define_image_frame (CprofStacks *stacks, CprofImage *image, uint64_t address)
{
  uint32_t frame;

  if (image->module == 0 && image->is_missing)
    {
      stacks->missing_path = image->path;
      stacks->n_missing++;
    }
  if (image->module == 0 && (image->is_missing || image->is_rebuilt))
    write_property (stacks, CPROF_KEY_UNREADABLE, image->path);
  if (image->module == 0)
    image->module = define_module (stacks, image->path, image->build_id, image->build_id_size);

  frame = define (
      stacks, &image->frames, address,
      &(CprofRecord){ .kind = CPROF_RECORD_FRAME, .module = image->module, .address = address });
  if (image->is_missing)
    write_offset_as_name (stacks, frame, image, address);
  else
    cprof_symbolizer_add_image (stacks->symbolizer, frame, image, address);
  return frame;
}

static uint32_t
intern_user_frame (CprofStacks *stacks, CprofSeenProcess *process, const CprofUnwoundFrame *unwound)
{
  CprofMap *known = unwound->image != NULL ? &unwound->image->frames : &process->frames;
  uint32_t frame = cprof_map_find (known, unwound->address)->number;

  if (frame != 0)
    return frame;
  if (unwound->image != NULL)
    return define_image_frame (stacks, unwound->image, unwound->address);

  frame = define (stacks, known, unwound->address,
                  &(CprofRecord){ .kind = CPROF_RECORD_FRAME, .address = unwound->address });
  cprof_symbolizer_add_jit (stacks->symbolizer, frame, process->pid, unwound->address);
  return frame;
}

/* The address stays out of the trace, which would otherwise tell where the kernel lies. */
static uint32_t
intern_kernel_frame (CprofStacks *stacks, uint64_t address)
{
  uint32_t frame = cprof_map_find (&stacks->kernel_frames, address)->number;

  if (frame != 0)
    return frame;
  if (stacks->kernel_module == 0)
    stacks->kernel_module = define_module (stacks, "[kernel]", NULL, 0);
  frame = define (stacks, &stacks->kernel_frames, address,
                  &(CprofRecord){ .kind = CPROF_RECORD_FRAME,
                                  .module = stacks->kernel_module,
                                  .flags = CPROF_FRAME_KERNEL });
  cprof_symbolizer_add_kernel (stacks->symbolizer, frame, address);
  return frame;
}

static uint32_t
intern_truncated_frame (CprofStacks *stacks)
{
  if (stacks->truncated_frame == 0)
    stacks->truncated_frame =
        cprof_writer_add (stacks->writer, &(CprofRecord){ .kind = CPROF_RECORD_FRAME,
                                                          .flags = CPROF_FRAME_TRUNCATED });
  return stacks->truncated_frame;
}

/* Extends *@stack by @frame. Returns false if the trace is full. */
static inline bool
push (CprofStacks *stacks, uint32_t *stack, uint32_t frame)
{
  uint32_t parent = *stack;
  uint64_t key = (uint64_t) parent << 32 | frame;

  *stack = cprof_map_find (&stacks->stacks, key)->number;
  if (*stack == 0 && frame != 0)
    *stack =
        define (stacks, &stacks->stacks, key,
                &(CprofRecord){ .kind = CPROF_RECORD_STACK, .frame = frame, .parent = parent });
  return *stack != 0;
}

uint32_t
cprof_stacks_intern (CprofStacks *stacks, CprofSeenProcess *process, const CprofUnwound *user,
                     const uint64_t *kernel, size_t n_kernel)
{
  uint32_t stack = 0;
  bool ok = true;

  if (user->end != CPROF_UNWOUND_WHOLE && user->n_frames > 0)
    count_cut (stacks, user);
  if (user->end != CPROF_UNWOUND_WHOLE)
    ok = push (stacks, &stack, intern_truncated_frame (stacks));
  for (size_t i = user->n_frames; ok && i-- > 0;)
    ok = push (stacks, &stack, intern_user_frame (stacks, process, &user->frames[i]));
  for (size_t i = n_kernel; ok && i-- > 0;)
    ok = push (stacks, &stack, intern_kernel_frame (stacks, kernel[i] - (i > 0)));
  return stack;
}

uint32_t
cprof_stacks_truncated (CprofStacks *stacks)
{
  uint32_t stack = 0;

  push (stacks, &stack, intern_truncated_frame (stacks));
  return stack;
}

uint32_t
cprof_stacks_extend (CprofStacks *stacks, CprofSeenProcess *process, uint32_t parent,
                     const CprofUnwoundFrame *frame)
{
  push (stacks, &parent, intern_user_frame (stacks, process, frame));
  return parent;
}
