/* Compiles libdw's description of a frame into a list of steps, and applies it. */
#include "sampling/rule.h"

#include <dwarf.h>
#include <stdlib.h>

#define MAX_OPS 256

typedef enum
{
  STEP_AT_CFA,        /* saved at the CFA plus an offset */
  STEP_REGISTER,      /* another register plus an offset */
  STEP_EXPRESSION,    /* an expression's value */
  STEP_AT_EXPRESSION, /* saved at an expression's value */
} StepKind;

typedef struct
{
  uint8_t kind;
  uint8_t target;
  uint16_t operand; /* a register, or a number of operations */
  int32_t offset;   /* or the index of the first operation */
} Step;

/* Registers without a step keep their value, but for the stack pointer, which becomes the CFA. */
struct CprofRule
{
  uint8_t kind;
  uint8_t n_steps;
  uint8_t return_register;
  Step cfa;
  Dwarf_Op *ops; /* in the same allocation */
  Step steps[];
};

typedef struct
{
  CprofRuleKind kind;
  unsigned return_register;
  Step cfa;
  Step steps[CPROF_MAX_REGISTERS];
  size_t n_steps;
  Dwarf_Op ops[MAX_OPS];
  size_t n_ops;
} Draft;

static CprofRule *
finish (const Draft *draft)
{
  size_t steps_size = draft->n_steps * sizeof (Step);
  CprofRule *rule = malloc (sizeof *rule + steps_size + draft->n_ops * sizeof (Dwarf_Op));

  if (rule == NULL)
    return NULL;
  *rule = (CprofRule){ draft->kind, draft->n_steps, draft->return_register, draft->cfa,
                       (Dwarf_Op *) (rule->steps + draft->n_steps) };
  memcpy (rule->steps, draft->steps, steps_size);
  memcpy (rule->ops, draft->ops, draft->n_ops * sizeof (Dwarf_Op));
  return rule;
}

static bool
fits_offset (uint64_t number)
{
  return (int64_t) number == (int32_t) number;
}

/* @ops give a value if @is_value, and otherwise the place where it is saved. */
static bool
compile_step (Draft *draft, const Dwarf_Op *ops, size_t n_ops, bool is_value, Step *step)
{
  bool names_register = ops->atom == DW_OP_regx || (ops->atom == DW_OP_bregx && is_value);
  uint64_t offset = n_ops == 2 ? ops[1].number : 0;

  if (n_ops == 1 && names_register && ops->number < CPROF_MAX_REGISTERS
      && fits_offset (ops->number2))
    *step = (Step){ STEP_REGISTER, 0, ops->number, ops->atom == DW_OP_regx ? 0 : ops->number2 };
  else if (!is_value && ops->atom == DW_OP_call_frame_cfa && fits_offset (offset)
           && (n_ops == 1 || (n_ops == 2 && ops[1].atom == DW_OP_plus_uconst)))
    *step = (Step){ STEP_AT_CFA, 0, 0, offset };
  else if (n_ops <= MAX_OPS - draft->n_ops)
    {
      *step = (Step){ is_value ? STEP_EXPRESSION : STEP_AT_EXPRESSION, 0, n_ops, draft->n_ops };
      memcpy (draft->ops + draft->n_ops, ops, n_ops * sizeof *ops);
      draft->n_ops += n_ops;
    }
  else
    return false;
  return true;
}

static bool
compile_register (Draft *draft, const CprofArch *arch, Dwarf_Frame *frame, unsigned number)
{
  Dwarf_Op storage[3] = { 0 }, *ops;
  Step *step = &draft->steps[draft->n_steps];
  size_t n_ops;
  bool is_value;

  if (dwarf_frame_register (frame, number, storage, &ops, &n_ops) != 0)
    return false;

  /* libdw also calls a register undefined when no rule mentions it, even one that calls preserve.
   * So only an undefined return address means anything. */
  if (n_ops == 0)
    {
      if (ops != NULL && number == draft->return_register)
        draft->kind = CPROF_RULE_OUTERMOST;
      return true;
    }

  is_value = ops[n_ops - 1].atom == DW_OP_stack_value;
  if (number == arch->sp && is_value && n_ops == 2 && ops->atom == DW_OP_call_frame_cfa)
    return true;
  if (!compile_step (draft, ops, n_ops, is_value, step))
    return false;
  step->target = number;
  draft->n_steps++;
  return true;
}

static bool
compile (Draft *draft, const CprofArch *arch, Dwarf_Frame *frame)
{
  bool is_signal = false;
  int return_register = dwarf_frame_info (frame, NULL, NULL, &is_signal);
  Dwarf_Op *ops;
  size_t n_ops;

  if (return_register < 0 || return_register >= arch->n_registers
      || dwarf_frame_cfa (frame, &ops, &n_ops) != 0 || n_ops == 0)
    return false;

  draft->kind = is_signal ? CPROF_RULE_SIGNAL : CPROF_RULE_CALL;
  draft->return_register = return_register;
  draft->n_steps = draft->n_ops = 0;
  if (!compile_step (draft, ops, n_ops, true, &draft->cfa))
    return false;
  for (unsigned number = 0; number < arch->n_registers; number++)
    if (!compile_register (draft, arch, frame, number))
      return false;
  return true;
}

CprofRule *
cprof_rule_new_from_cfi (const CprofArch *arch, Dwarf_CFI *cfi, uint64_t address)
{
  Dwarf_Frame *frame;
  Draft draft;
  bool ok;

  if (cfi == NULL || dwarf_cfi_addrframe (cfi, address, &frame) != 0)
    return NULL;
  ok = compile (&draft, arch, frame);
  free (frame);
  return ok ? finish (&draft) : NULL;
}

CprofRule *
cprof_rule_new_sigreturn (const CprofArch *arch)
{
  Draft draft = { CPROF_RULE_SIGNAL, arch->pc, { STEP_REGISTER, 0, arch->sp, 0 } };

  for (unsigned i = 0; i < arch->n_registers; i++)
    draft.steps[draft.n_steps++] =
        (Step){ STEP_AT_CFA, arch->context_order[i], 0, arch->context_offset + 8 * i };
  return finish (&draft);
}

CprofRule *
cprof_rule_new_empty (CprofRuleKind kind)
{
  CprofRule *rule = calloc (1, sizeof *rule);

  if (rule != NULL)
    rule->kind = kind;
  return rule;
}

CprofRuleKind
cprof_rule_kind (const CprofRule *rule)
{
  return rule->kind;
}

static inline bool
run_step (const CprofRule *rule, const Step *step, const CprofRegisters *registers,
          const CprofStackCopy *stack, uint64_t cfa, uint64_t *value)
{
  uint64_t address = cfa + step->offset;

  if (step->kind == STEP_REGISTER)
    {
      *value = registers->values[step->operand] + step->offset;
      return registers->known >> step->operand & 1;
    }
  if (step->kind != STEP_AT_CFA)
    {
      if (!cprof_expression_evaluate (rule->ops + step->offset, step->operand, registers, stack,
                                      cfa, value))
        return false;
      if (step->kind == STEP_EXPRESSION)
        return true;
      address = *value;
    }
  if (cprof_stack_copy_read (stack, address, value))
    return true;

  /* In an epilogue the rules still point at slots that have been popped, which lie below the copy.
   * The register has its old value back by then. */
  *value = registers->values[step->target];
  return address < stack->address && rule->kind == CPROF_RULE_CALL
         && (registers->known >> step->target & 1);
}

bool
cprof_rule_apply (const CprofRule *rule, const CprofArch *arch, const CprofStackCopy *stack,
                  CprofRegisters *registers)
{
  uint64_t values[CPROF_MAX_REGISTERS];
  uint64_t known = registers->known | UINT64_C (1) << arch->sp;
  uint64_t cfa;

  if (!run_step (rule, &rule->cfa, registers, stack, 0, &cfa))
    return false;

  for (unsigned i = 0; i < rule->n_steps; i++)
    {
      uint64_t bit = UINT64_C (1) << rule->steps[i].target;

      values[i] = 0;
      if (run_step (rule, &rule->steps[i], registers, stack, cfa, &values[i]))
        known |= bit;
      else
        known &= ~bit;
    }

  registers->values[arch->sp] = cfa;
  for (unsigned i = 0; i < rule->n_steps; i++)
    registers->values[rule->steps[i].target] = values[i];
  registers->values[arch->pc] = registers->values[rule->return_register] & arch->address_mask;
  registers->known = known | UINT64_C (1) << arch->pc;
  return known >> rule->return_register & known >> arch->sp & 1;
}

void
cprof_rule_recover_sp (const CprofRule *rule, const CprofArch *arch, CprofRegisters *registers)
{
  if (rule->cfa.kind != STEP_REGISTER || rule->cfa.operand != arch->sp)
    return;

  for (unsigned i = 0; i < rule->n_steps; i++)
    if (rule->steps[i].target == arch->fp && rule->steps[i].kind == STEP_AT_CFA)
      registers->values[arch->sp] =
          registers->values[arch->fp] - rule->steps[i].offset - rule->cfa.offset;
}
