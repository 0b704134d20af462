/* Walks a stack by call-frame rules, and by frame pointers through code that has none. */
#include "sampling/unwind.h"

/* The most words that a stub pushes, as the PLT does on its way to the resolver. */
#define STUB_WORDS 2
#define MIN_PAGE_SIZE 4096
/* A sample has 64 KiB at most, of which its registers and kernel frames take some. */
#define LARGEST_COPY_SIZE (60 << 10)
/* A frame pointer further than this above the stack pointer is taken for some other value. */
#define MAX_FRAME_SIZE (64 << 10)

typedef struct
{
  const CprofArch *arch;
  const CprofSpace *space;
  const CprofStackCopy *stack;
  CprofUnwound *unwound;
  CprofRegisters registers;
  bool was_interrupted; /* the pc is the next instruction to run, not a return address */
  bool sp_is_guess;

  /* Of the last frame so far. */
  CprofRuleKind kind;
  bool is_certain;     /* a rule gave its return address */
  bool follows_record; /* a frame record did */
} Walk;

static uint64_t
register_value (const Walk *walk, unsigned number)
{
  return walk->registers.values[number];
}

/* Steps to the caller through the record of frame pointer and return address. */
static bool
follow_frame_pointer (Walk *walk)
{
  const CprofArch *arch = walk->arch;
  uint64_t fp = register_value (walk, arch->fp);
  uint64_t *values = walk->registers.values;

  if (!(walk->registers.known >> arch->fp & 1) || fp % 8 != 0 || fp < values[arch->sp]
      || !cprof_stack_copy_read (walk->stack, fp, &values[arch->fp])
      || !cprof_stack_copy_read (walk->stack, fp + 8, &values[arch->pc]))
    return false;

  values[arch->pc] &= arch->address_mask;
  values[arch->sp] = fp + 16;
  walk->registers.known =
      UINT64_C (1) << arch->fp | UINT64_C (1) << arch->sp | UINT64_C (1) << arch->pc;
  /* Where the call pushes nothing, the record may lie anywhere in its frame. */
  walk->sp_is_guess = arch->link >= 0;
  walk->was_interrupted = false;
  return true;
}

static bool
follow_rule (Walk *walk, const CprofRule *rule)
{
  const CprofArch *arch = walk->arch;
  bool is_signal = cprof_rule_kind (rule) == CPROF_RULE_SIGNAL;
  uint64_t sp;

  if (walk->sp_is_guess)
    cprof_rule_recover_sp (rule, arch, &walk->registers);
  sp = register_value (walk, arch->sp);
  if (!cprof_rule_apply (rule, arch, walk->stack, &walk->registers))
    return false;

  /* A caller's frame lies above its callee's. Only a function that was interrupted may have none,
   * and a signal handler may run on another stack. */
  if (!is_signal && register_value (walk, arch->sp) < sp + !walk->was_interrupted)
    return false;
  walk->was_interrupted = is_signal;
  walk->sp_is_guess = false;
  return true;
}

/* Steps to the caller of code that has made no frame, but for @n_words pushed. Returns false unless
 * that gives a place after a call in code that has rules. */
static bool
assume_no_frame (Walk *walk, unsigned n_words)
{
  const CprofArch *arch = walk->arch;
  uint64_t sp = register_value (walk, arch->sp) + 8 * n_words;
  const CprofMapping *mapping;
  const CprofRule *rule;
  uint64_t pc;

  if (arch->link >= 0)
    pc = register_value (walk, arch->link) & arch->address_mask;
  else if (cprof_stack_copy_read (walk->stack, sp, &pc))
    sp += 8;
  else
    return false;

  mapping = cprof_space_find (walk->space, pc - 1);
  if (mapping == NULL || mapping->image == NULL)
    return false;
  rule = cprof_image_rule (mapping->image, pc - 1 - mapping->bias);
  if (rule == NULL || cprof_rule_kind (rule) == CPROF_RULE_NONE
      || !cprof_image_follows_call (mapping->image, pc - mapping->bias))
    return false;

  walk->registers.values[arch->pc] = pc;
  walk->registers.values[arch->sp] = sp;
  walk->was_interrupted = false;
  return true;
}

static CprofUnwoundEnd walk_on (Walk *walk, bool may_guess);

/* Stubs, and functions that have only just been entered, have no frame record, so the frame pointer
 * would skip their caller. A guess at that caller counts only if the rest of the stack bears it
 * out. */
static bool
finish_by_guess (const Walk *walk, const CprofUnwoundFrame *frame)
{
  bool in_stub = frame->image != NULL && cprof_image_in_stub (frame->image, frame->address);
  size_t n_frames = walk->unwound->n_frames;

  /* Code that has made a call has a frame, and has overwritten the link register. */
  if (!walk->was_interrupted && (!in_stub || walk->arch->link >= 0))
    return false;

  for (unsigned n_words = 0; n_words <= (in_stub ? STUB_WORDS : 0); n_words++)
    {
      Walk attempt = *walk;

      if (assume_no_frame (&attempt, n_words) && walk_on (&attempt, false) == CPROF_UNWOUND_WHOLE)
        return true;
      walk->unwound->n_frames = n_frames;
    }
  return false;
}

static CprofUnwoundEnd
walk_on (Walk *walk, bool may_guess)
{
  CprofUnwound *unwound = walk->unwound;
  const CprofMapping *mapping = NULL;

  while (unwound->n_frames < CPROF_MAX_FRAMES)
    {
      uint64_t pc = register_value (walk, walk->arch->pc);
      uint64_t address = pc - !walk->was_interrupted;
      CprofUnwoundFrame *frame = &unwound->frames[unwound->n_frames];
      const CprofRule *rule = NULL;
      CprofRuleKind kind;

      if (mapping == NULL || address < mapping->start || address >= mapping->end)
        mapping = cprof_space_find (walk->space, address);
      if (mapping == NULL)
        {
          /* Only the sampled address is known to be code. */
          if (unwound->n_frames == 0)
            unwound->frames[unwound->n_frames++] = (CprofUnwoundFrame){ NULL, address };
          return CPROF_UNWOUND_UNMAPPED;
        }

      *frame = (CprofUnwoundFrame){ mapping->image, address - mapping->bias };
      unwound->n_frames++;
      if (frame->image != NULL)
        rule = cprof_image_rule (frame->image, frame->address);
      kind = rule != NULL ? cprof_rule_kind (rule) : CPROF_RULE_NONE;
      walk->is_certain = unwound->n_frames > 1 && walk->kind == CPROF_RULE_CALL;
      walk->follows_record = unwound->n_frames > 1 && walk->kind == CPROF_RULE_NONE;
      walk->kind = kind;

      if (kind == CPROF_RULE_OUTERMOST)
        return CPROF_UNWOUND_WHOLE;
      /* A handler returns to the trampoline's first instruction, which no call precedes. */
      if (kind == CPROF_RULE_SIGNAL)
        frame->address = pc - mapping->bias;
      if (kind == CPROF_RULE_NONE && may_guess && finish_by_guess (walk, frame))
        return CPROF_UNWOUND_WHOLE;
      if (!(kind == CPROF_RULE_NONE ? follow_frame_pointer (walk) : follow_rule (walk, rule)))
        break;
    }
  unwound->sp_without_fp =
      walk->registers.known >> walk->arch->fp & 1 ? 0 : register_value (walk, walk->arch->sp);
  return CPROF_UNWOUND_CUT;
}

/* Whether the last step needed memory above the copy. */
static bool
ran_past_copy (const Walk *walk)
{
  uint64_t end = walk->stack->address + walk->stack->size;
  uint64_t sp = register_value (walk, walk->arch->sp), fp = register_value (walk, walk->arch->fp);

  if (walk->kind != CPROF_RULE_NONE)
    return sp > end;
  return walk->follows_record && fp + 16 > end && fp - sp < MAX_FRAME_SIZE;
}

static CprofCutCause
find_cause (const Walk *walk)
{
  const CprofUnwound *unwound = walk->unwound;
  const CprofStackCopy *stack = walk->stack;

  if (unwound->end == CPROF_UNWOUND_CUT && ran_past_copy (walk))
    {
      /* A copy of the full size ends wherever the stack pointer puts it, and seldom on a page. */
      if (stack->size == 0 || (stack->address + stack->size) % MIN_PAGE_SIZE == 0)
        return CPROF_CUT_HOLE;
      return stack->size >= LARGEST_COPY_SIZE ? CPROF_CUT_MAX_DEPTH : CPROF_CUT_DEPTH;
    }
  if (unwound->end == CPROF_UNWOUND_CUT && !(walk->registers.known >> walk->arch->fp & 1))
    return CPROF_CUT_REGISTERS;
  if (walk->kind != CPROF_RULE_NONE)
    return CPROF_CUT_OTHER;
  return unwound->frames[unwound->n_frames - 1].image != NULL ? CPROF_CUT_NO_RULES : CPROF_CUT_JIT;
}

/* Runtimes that make their own stacks seldom mark the first frame in their rules. */
static bool
is_at_first_frame (const Walk *walk)
{
  CprofUnwound *unwound = walk->unwound;
  CprofUnwoundFrame *last = &unwound->frames[unwound->n_frames - 1];

  if (last->image == NULL || last->image->is_missing)
    return false;
  /* All of Go has rules and frame pointers, so only the top of one of its stacks ends a walk. */
  if (last->image->is_go)
    return unwound->cause != CPROF_CUT_DEPTH && unwound->cause != CPROF_CUT_MAX_DEPTH
           && unwound->cause != CPROF_CUT_REGISTERS;

  /* makecontext() and its like plant a return address that follows no call. */
  if (walk->is_certain && walk->kind != CPROF_RULE_SIGNAL
      && !cprof_image_follows_call (last->image, last->address + 1))
    {
      last->address++;
      return true;
    }
  return unwound->end == CPROF_UNWOUND_UNMAPPED && walk->kind == CPROF_RULE_CALL && walk->is_certain
         && register_value (walk, walk->arch->pc) == 0;
}

void
cprof_unwind (const CprofArch *arch, const CprofSpace *space, const CprofRegisters *registers,
              const CprofStackCopy *stack, CprofUnwound *unwound)
{
  Walk walk = { arch, space, stack, unwound, *registers, .was_interrupted = true };

  unwound->n_frames = 0;
  unwound->end = walk_on (&walk, true);
  if (unwound->end == CPROF_UNWOUND_WHOLE)
    return;
  unwound->cause = find_cause (&walk);
  if (is_at_first_frame (&walk))
    unwound->end = CPROF_UNWOUND_WHOLE;
}
