/* A stack machine for the DWARF operations that call-frame information may use. libdw decodes
 * them, but evaluates them only inside its own, uncached unwinder. */
#include "sampling/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 16
#define MAX_STEPS 1000

typedef struct
{
  uint64_t values[MAX_DEPTH];
  size_t depth;
  bool failed;
} Machine;

static void
push (Machine *machine, uint64_t value)
{
  if (machine->depth == MAX_DEPTH)
    machine->failed = true;
  else
    machine->values[machine->depth++] = value;
}

static uint64_t
peek (Machine *machine, uint64_t below_top)
{
  if (below_top < machine->depth)
    return machine->values[machine->depth - 1 - below_top];
  machine->failed = true;
  return 0;
}

static uint64_t
pop (Machine *machine)
{
  uint64_t value = peek (machine, 0);

  machine->depth -= machine->depth > 0;
  return value;
}

static void
push_register (Machine *machine, const CprofRegisters *registers, uint64_t number, uint64_t offset)
{
  if (number < CPROF_MAX_REGISTERS && (registers->known >> number & 1))
    push (machine, registers->values[number] + offset);
  else
    machine->failed = true;
}

static void
dereference (Machine *machine, const CprofStackCopy *stack, uint64_t size)
{
  uint64_t value = 0;

  if (!cprof_stack_copy_read (stack, pop (machine), &value))
    machine->failed = true;
  push (machine, size < 8 ? value & ((UINT64_C (1) << 8 * size) - 1) : value);
}

/* Moves the top value below the @n - 1 under it. */
static void
rotate (Machine *machine, size_t n)
{
  uint64_t top = peek (machine, 0);

  peek (machine, n - 1);
  if (!machine->failed)
    {
      uint64_t *first = machine->values + machine->depth - n;

      memmove (first + 1, first, (n - 1) * sizeof *first);
      *first = top;
    }
}

static uint64_t
combine (Machine *machine, unsigned atom)
{
  uint64_t b = pop (machine);
  uint64_t a = pop (machine);

  switch (atom)
    {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_or:
      return a | b;
    case DW_OP_xor:
      return a ^ b;
    case DW_OP_shl:
      return b < 64 ? a << b : 0;
    case DW_OP_shr:
      return b < 64 ? a >> b : 0;
    case DW_OP_shra:
      return (int64_t) a >> (b < 64 ? b : 63);
    case DW_OP_eq:
      return a == b;
    case DW_OP_ne:
      return a != b;
    case DW_OP_lt:
      return (int64_t) a < (int64_t) b;
    case DW_OP_le:
      return (int64_t) a <= (int64_t) b;
    case DW_OP_gt:
      return (int64_t) a > (int64_t) b;
    case DW_OP_ge:
      return (int64_t) a >= (int64_t) b;
    case DW_OP_div:
      if (b == 0)
        break;
      return b == UINT64_MAX ? -a : (uint64_t) ((int64_t) a / (int64_t) b);
    case DW_OP_mod:
      if (b == 0)
        break;
      return a % b;
    default:
      break;
    }
  machine->failed = true;
  return 0;
}

/* Returns the index at which the jump @op lands. */
static size_t
jump_target (const Dwarf_Op *ops, size_t n_ops, const Dwarf_Op *op)
{
  uint64_t offset = op->offset + 3 + (int16_t) op->number;

  for (size_t i = 0; i < n_ops; i++)
    if (ops[i].offset == offset)
      return i;
  return n_ops;
}

bool
cprof_expression_evaluate (const Dwarf_Op *ops, size_t n_ops, const CprofRegisters *registers,
                           const CprofStackCopy *stack, uint64_t cfa, uint64_t *result)
{
  Machine machine = { .depth = 0 };
  uint64_t value;

  for (size_t next = 0, n_steps = 0; next < n_ops && !machine.failed; n_steps++)
    {
      const Dwarf_Op *op = &ops[next++];

      if (n_steps == MAX_STEPS)
        return false;

      switch (op->atom)
        {
        case DW_OP_lit0 ... DW_OP_lit31:
          push (&machine, op->atom - DW_OP_lit0);
          break;
        case DW_OP_const1u ... DW_OP_consts:
          push (&machine, op->number);
          break;
        case DW_OP_breg0 ... DW_OP_breg31:
          push_register (&machine, registers, op->atom - DW_OP_breg0, op->number);
          break;
        case DW_OP_bregx:
          push_register (&machine, registers, op->number, op->number2);
          break;
        case DW_OP_call_frame_cfa:
          push (&machine, cfa);
          break;
        case DW_OP_deref:
          dereference (&machine, stack, 8);
          break;
        case DW_OP_deref_size:
          dereference (&machine, stack, op->number);
          break;
        case DW_OP_dup:
          push (&machine, peek (&machine, 0));
          break;
        case DW_OP_over:
          push (&machine, peek (&machine, 1));
          break;
        case DW_OP_pick:
          push (&machine, peek (&machine, op->number));
          break;
        case DW_OP_drop:
          pop (&machine);
          break;
        case DW_OP_swap:
          rotate (&machine, 2);
          break;
        case DW_OP_rot:
          rotate (&machine, 3);
          break;
        case DW_OP_plus_uconst:
          push (&machine, pop (&machine) + op->number);
          break;
        case DW_OP_neg:
          push (&machine, -pop (&machine));
          break;
        case DW_OP_not:
          push (&machine, ~pop (&machine));
          break;
        case DW_OP_abs:
          value = pop (&machine);
          push (&machine, (int64_t) value < 0 ? -value : value);
          break;
        case DW_OP_bra:
        case DW_OP_skip:
          if (op->atom == DW_OP_skip || pop (&machine) != 0)
            next = jump_target (ops, n_ops, op);
          break;
        case DW_OP_nop:
        case DW_OP_stack_value:
          break;
        default:
          push (&machine, combine (&machine, op->atom));
        }
    }

  *result = pop (&machine);
  return !machine.failed;
}
