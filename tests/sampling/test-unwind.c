/* The unwinder on saved registers and stacks, against libgcc's answers for them. */
#include "sampling/unwind.h"
#include "snapshots.h"
#include "tests.h"

#include <dwarf.h>

static gboolean
has_frame (const CprofUnwound *unwound, uint64_t address)
{
  for (size_t i = 0; i < unwound->n_frames; i++)
    if (unwound->frames[i].address == address)
      return TRUE;
  return FALSE;
}

static void
check_frames (const Snapshot *snapshot, const CprofUnwound *unwound, uint64_t bias)
{
  g_assert_cmpint (unwound->end, ==, CPROF_UNWOUND_WHOLE);
  g_assert_cmpuint (unwound->n_frames, >=, snapshot->n_expected);

  /* A caller lies one byte before its return address, unless a signal interrupted it. */
  for (size_t i = 0; i < snapshot->n_expected; i++)
    if (!snapshot->in_handler || snapshot->expected[i] != unwound->frames[i].address + bias)
      g_assert_cmpuint (snapshot->expected[i] - (unwound->frames[i].address + bias), <=, i > 0);
  if (snapshot->beyond_bare != 0)
    g_assert_true (has_frame (unwound, snapshot->beyond_bare - 1 - bias));
}

/* With too little of the stack, it must give the inner frames and never call them whole. */
static void
check_cuts (const CprofArch *arch, const CprofSpace *space, const CprofRegisters *registers,
            CprofStackCopy stack, const CprofUnwound *whole)
{
  g_autofree CprofUnwound *cut = g_new (CprofUnwound, 1);
  size_t size = stack.size;

  for (stack.size = 0; stack.size < size; stack.size += 24)
    {
      cprof_unwind (arch, space, registers, &stack, cut);
      g_assert_cmpmem (cut->frames, cut->n_frames * sizeof *cut->frames, whole->frames,
                       MIN (cut->n_frames, whole->n_frames) * sizeof *cut->frames);
      g_assert_cmpint (cut->end == CPROF_UNWOUND_WHOLE, ==, cut->n_frames == whole->n_frames);
    }
}

/* The words of the stack in any order are a fair model of a damaged one. */
static void
check_shuffled (const CprofArch *arch, const CprofSpace *space, const CprofRegisters *registers,
                CprofStackCopy stack, GRand *rand)
{
  g_autofree CprofUnwound *unwound = g_new (CprofUnwound, 1);
  g_autofree uint64_t *words = g_memdup2 (stack.bytes, stack.size);
  int n_words = stack.size / 8;

  stack.bytes = (const uint8_t *) words;
  for (int i = 0; i < 200; i++)
    {
      words[g_rand_int_range (rand, 0, n_words)] = words[g_rand_int_range (rand, 0, n_words)];
      cprof_unwind (arch, space, registers, &stack, unwound);
      g_assert_cmpuint (unwound->n_frames, >=, 1);
      g_assert_cmpuint (unwound->n_frames, <=, CPROF_MAX_FRAMES);
    }
}

static void
check_snapshots (const CprofArch *arch, const char *program)
{
  g_autofree CprofUnwound *unwound = g_new (CprofUnwound, 1);
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);
  CprofImageSet *images = cprof_image_set_new (arch);
  g_autofree Snapshot *snapshots = NULL;
  int n_bare = 0, n_in_handler = 0;
  CprofSpace space = { 0 };
  gsize size = 0;

  g_file_get_contents (cprof_test_scratch ("saved"), (char **) &snapshots, &size, NULL);
  g_assert_cmpuint (size, ==, N_SNAPSHOTS * sizeof *snapshots);
  cprof_space_map (&space, snapshots->code_start, snapshots->code_size, snapshots->code_offset,
                   cprof_image_set_get (images, &(CprofImageName){ program }, 0));

  for (const Snapshot *snapshot = snapshots; snapshot < snapshots + N_SNAPSHOTS; snapshot++)
    {
      CprofRegisters registers;
      CprofStackCopy stack;

      cprof_arch_load_registers (arch, snapshot->registers, &registers);
      stack = (CprofStackCopy){ snapshot->stack, registers.values[arch->sp], snapshot->stack_size };
      cprof_unwind (arch, &space, &registers, &stack, unwound);
      check_frames (snapshot, unwound, space.mappings->bias);
      /* Where libgcc stopped at once, the first step is a guess, which a cut stack cannot confirm.
       */
      if (snapshot->n_expected > 1)
        check_cuts (arch, &space, &registers, stack, unwound);
      check_shuffled (arch, &space, &registers, stack, rand);
      n_bare += snapshot->beyond_bare != 0;
      n_in_handler += snapshot->in_handler != 0;
    }
  g_assert_cmpint (n_bare, >, 0);
  g_assert_cmpint (n_in_handler, >, 0);
  cprof_space_clear (&space);
  cprof_image_set_free (images);
}

static void
test_native (void)
{
  const char *program = cprof_test_built ("tests/sampling/snapshots");
  g_autoptr (CprofTestRun) run = cprof_test_run (program, "saved");

  g_assert_cmpint (run->status, ==, 0);
  check_snapshots (cprof_arch_native (), program);
}

/* Its return addresses are signed. */
static void
test_aarch64 (void)
{
  g_autoptr (CprofTestRun) build = NULL;
  g_autoptr (CprofTestRun) run = NULL;

  if (!cprof_test_needs ("aarch64-linux-gnu-gcc") || !cprof_test_needs ("qemu-aarch64"))
    return;
  build = cprof_test_run ("aarch64-linux-gnu-gcc", "-O2", "-static", "-D_GNU_SOURCE",
                          "-mbranch-protection=standard", "-fno-optimize-sibling-calls", "-o",
                          "program", cprof_test_source ("tests/sampling/snapshots.c"));
  g_assert_cmpstr (build->err, ==, "");
  run = cprof_test_run ("qemu-aarch64", "-cpu", "max", "./program", "saved");
  g_assert_cmpint (run->status, ==, 0);
  check_snapshots (cprof_arch_for_machine (EM_AARCH64), cprof_test_scratch ("program"));
}

static void
test_expressions (void)
{
  static const uint64_t words[] = { 0x1122334455667788, 5 };
  static const struct
  {
    int64_t value; /* or -1 if it must fail */
    Dwarf_Op ops[10];
  } cases[] = {
    /* The x86-64 PLT's rule, 11 bytes into an entry: 8 more than before its push. */
    { 1016,
      { { DW_OP_breg7, 8 },
        { DW_OP_breg16 },
        { DW_OP_lit15 },
        { DW_OP_and },
        { DW_OP_lit11 },
        { DW_OP_ge },
        { DW_OP_lit3 },
        { DW_OP_shl },
        { DW_OP_plus } } },
    { 5, { { DW_OP_call_frame_cfa }, { DW_OP_plus_uconst, 8 }, { DW_OP_deref } } },
    { 0x7788, { { DW_OP_bregx, 7 }, { DW_OP_deref_size, 2 } } },
    { 2, { { DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_lit3 }, { DW_OP_rot } } },
    { 4, { { DW_OP_lit1 }, { DW_OP_lit5 }, { DW_OP_swap }, { DW_OP_minus } } },
    { -3, { { DW_OP_consts, -7 }, { DW_OP_lit2 }, { DW_OP_div } } },
    { 7,
      { { DW_OP_lit7 },
        { DW_OP_lit1, .offset = 1 },
        { DW_OP_bra, 1, .offset = 2 },
        { DW_OP_lit9, .offset = 5 },
        { DW_OP_nop, .offset = 6 } } },
    { -1, { { DW_OP_breg7, 16 }, { DW_OP_deref } } },
    { -1, { { DW_OP_breg3 } } },
    { -1, { { DW_OP_lit1 }, { DW_OP_plus } } },
    { -1, { { DW_OP_lit1 }, { DW_OP_lit0 }, { DW_OP_mod } } },
    { -1, { { DW_OP_skip, -3 } } },
  };
  CprofRegisters registers = { { [7] = 1000, [16] = 0x40102b }, 1 << 7 | 1 << 16 };
  CprofStackCopy stack = { (const uint8_t *) words, 1000, sizeof words };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      size_t n_ops = 0;
      uint64_t value;

      while (cases[i].ops[n_ops].atom != 0)
        n_ops++;
      if (!cprof_expression_evaluate (cases[i].ops, n_ops, &registers, &stack, 1000, &value))
        value = -1;
      g_assert_cmpint (value, ==, cases[i].value);
    }
}

void
cprof_test_add_unwind (void)
{
  g_test_add_func ("/sampling/unwind/agrees-with-libgcc", test_native);
  g_test_add_func ("/sampling/unwind/agrees-with-libgcc-on-aarch64", test_aarch64);
  g_test_add_func ("/sampling/unwind/evaluates-expressions", test_expressions);
}
