/* Finds an address's entry in .eh_frame and runs its instructions. */
#include "preload/frame-rule.h"

#include "preload/frame-codes.h"
#include "preload/real.h"

#include <link.h>

#if defined(__x86_64__)
#define FP_REGISTER 6
#define SP_REGISTER 7
#else
#define FP_REGISTER 29
#define SP_REGISTER 31
#endif

/* Compilers never nest these. */
#define MAX_REMEMBERED 2

/* struct dl_find_object, which the headers before glibc 2.35 lack. */
typedef struct
{
  uint64_t flags;
  uintptr_t start;
  uintptr_t end;
  void *link_map;
  const uint8_t *frame_index;
  uint64_t reserved[7];
} FoundObject;

static CprofReal find_object CPROF_REAL_ENTRY = { "_dl_find_object" };
CPROF_DECLARE_REAL (dl_iterate_phdr);

/* Reading past the end gives zeros. */
typedef struct
{
  const uint8_t *next;
  const uint8_t *end;
} Reader;

typedef enum
{
  SAME,
  UNDEFINED,
  AT_CFA,
  AT_REGISTER,
  IN_REGISTER, /* only for the CFA */
  UNSUPPORTED,
} How;

typedef struct
{
  int32_t offset;
  uint8_t how;
  uint8_t base;
} Location;

typedef struct
{
  Location cfa;
  Location fp;
  Location pc;
} Row;

typedef struct
{
  uintptr_t address; /* from which the row holds */
  uint32_t code_factor;
  int32_t data_factor;
  uint8_t pc_register;
  uint8_t encoding;
  bool is_signal;
  bool has_data;
  uint8_t n_remembered;
  Row row;
  Row initial;
  Row remembered[MAX_REMEMBERED];
} Machine;

static int
try_object (struct dl_phdr_info *info, size_t size, void *data)
{
  CprofLoadedObject *wanted = data, object = { UINTPTR_MAX };

  for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
       segment++)
    {
      uintptr_t start = info->dlpi_addr + segment->p_vaddr;

      if (segment->p_type == PT_GNU_EH_FRAME)
        object.frame_index = (const uint8_t *) start;
      if (segment->p_type != PT_LOAD)
        continue;
      object.start = start < object.start ? start : object.start;
      object.end = start + segment->p_memsz;
    }
  if (object.end == 0 || !cprof_loaded_object_holds (&object, wanted->start))
    return 0;
  *wanted = object;
  return 1;
}

__attribute__ ((noinline)) CprofLoadedObject
cprof_loaded_object (uintptr_t address)
{
  /* Looking for a missing function again could race with dlclose(). */
  int (*find) (uintptr_t, FoundObject *) = find_object.address;
  CprofLoadedObject object = { address };
  FoundObject found;

  if (find != NULL && find (address, &found) == 0)
    return (CprofLoadedObject){ found.start, found.end, found.frame_index };
  if (find == NULL && CPROF_REAL (dl_iterate_phdr) (try_object, &object) != 0)
    return object;
  return (CprofLoadedObject){ 0 };
}

static uint64_t
read_fixed (Reader *reader, unsigned size)
{
  uint64_t value = 0;

  for (unsigned i = 0; i < size && reader->next < reader->end; i++)
    value |= (uint64_t) *reader->next++ << 8 * i;
  return value;
}

static int64_t
read_leb (Reader *reader, bool is_signed)
{
  uint64_t value = 0, byte;
  unsigned shift = 0;

  do
    {
      byte = read_fixed (reader, 1);
      value |= (byte & 0x7f) << shift;
      shift += 7;
    }
  while (byte >= 0x80 && shift < 63);
  return is_signed && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

/* Splits off the next @size bytes. */
static Reader
read_block (Reader *reader, uint64_t size)
{
  const uint8_t *start = reader->next;

  reader->next = size < (size_t) (reader->end - start) ? start + size : reader->end;
  return (Reader){ start, reader->next };
}

/* Reads a number in one of the DW_EH_PE formats, whatever it is relative to. */
static int64_t
read_encoded (Reader *reader, unsigned encoding)
{
  switch (encoding & 0xf)
    {
    case DW_EH_PE_uleb128:
    case DW_EH_PE_sleb128:
      return read_leb (reader, encoding & DW_EH_PE_signed);
    case DW_EH_PE_udata2:
    case DW_EH_PE_sdata2:
      return read_fixed (reader, 2);
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
      return read_fixed (reader, 4);
    default:
      return read_fixed (reader, 8);
    }
}

/* Returns the body of the CIE or FDE at @start, which is empty unless it is within @object. */
static Reader
open_entry (const CprofLoadedObject *object, uintptr_t start)
{
  Reader reader = { (const uint8_t *) start, (const uint8_t *) object->end };

  if (!cprof_loaded_object_holds (object, start))
    return (Reader){ 0 };
  return read_block (&reader, read_fixed (&reader, 4));
}

static bool
read_cie (Machine *machine, Reader *cie)
{
  uint64_t id = read_fixed (cie, 4), version = read_fixed (cie, 1);
  Reader letters = *cie, data;

  while (read_fixed (cie, 1) != 0)
    continue;
  machine->code_factor = read_leb (cie, false);
  machine->data_factor = read_leb (cie, true);
  machine->pc_register = read_fixed (cie, 1);
  if (id != 0 || (version != 1 && version != 3) || cie->next == cie->end)
    return false;
  machine->has_data = *letters.next == 'z';
  if (!machine->has_data)
    return *letters.next == '\0';

  data = read_block (cie, read_leb (cie, false));
  for (const uint8_t *letter = letters.next + 1; *letter != '\0'; letter++)
    if (*letter == 'R')
      machine->encoding = read_fixed (&data, 1);
    else if (*letter == 'P')
      read_encoded (&data, read_fixed (&data, 1));
    else if (*letter == 'L')
      read_fixed (&data, 1);
    else if (*letter == 'S')
      machine->is_signal = true;
  return true;
}

/* Signal frames, and functions that realign the stack, need a register plus an offset. */
static Location
read_expression (Reader *reader, bool is_cfa)
{
  Reader block = read_block (reader, read_leb (reader, false));
  unsigned base = read_fixed (&block, 1) - DW_OP_breg0;
  Location location = { read_leb (&block, true), is_cfa ? IN_REGISTER : AT_REGISTER, base };

  if (is_cfa && block.next < block.end)
    location.how = read_fixed (&block, 1) == DW_OP_deref ? AT_REGISTER : UNSUPPORTED;
  return base < 32 && block.next == block.end ? location : (Location){ .how = UNSUPPORTED };
}

static void
set (Machine *machine, unsigned number, Location location)
{
  if (number == FP_REGISTER)
    machine->row.fp = location;
  else if (number == machine->pc_register)
    machine->row.pc = location;
}

static void
save (Machine *machine, unsigned number, int64_t factored)
{
  set (machine, number, (Location){ factored * machine->data_factor, AT_CFA });
}

static void
restore (Machine *machine, unsigned number)
{
  set (machine, number, number == FP_REGISTER ? machine->initial.fp : machine->initial.pc);
}

/* Runs an instruction whose first operand is a register. */
static bool
run_on_register (Machine *machine, Reader *code, unsigned operation)
{
  unsigned number = read_leb (code, false);
  Location *cfa = &machine->row.cfa;

  switch (operation)
    {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
      save (machine, number, read_leb (code, operation == DW_CFA_offset_extended_sf));
      return true;
    case DW_CFA_restore_extended:
      restore (machine, number);
      return true;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
      set (machine, number, (Location){ .how = operation == DW_CFA_undefined ? UNDEFINED : SAME });
      return true;
    case DW_CFA_expression:
      set (machine, number, read_expression (code, false));
      return true;
    case DW_CFA_val_expression:
      read_block (code, read_leb (code, false));
      break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
      read_leb (code, false);
      break;
    case DW_CFA_def_cfa:
      *cfa = (Location){ read_leb (code, false), IN_REGISTER, number };
      return true;
    case DW_CFA_def_cfa_sf:
      *cfa = (Location){ read_leb (code, true) * machine->data_factor, IN_REGISTER, number };
      return true;
    case DW_CFA_def_cfa_register:
      *cfa = (Location){ cfa->offset, IN_REGISTER, number };
      return true;
    default:
      return false;
    }
  set (machine, number, (Location){ .how = UNSUPPORTED });
  return true;
}

static bool
run_extended (Machine *machine, Reader *code, unsigned operation)
{
  switch (operation)
    {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* on AArch64: the return address is signed */
      return true;
    case DW_CFA_GNU_args_size:
      read_leb (code, false);
      return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
      machine->address +=
          machine->code_factor * read_fixed (code, 1 << (operation - DW_CFA_advance_loc1));
      return true;
    case DW_CFA_def_cfa_offset:
      machine->row.cfa.offset = read_leb (code, false);
      return true;
    case DW_CFA_def_cfa_offset_sf:
      machine->row.cfa.offset = read_leb (code, true) * machine->data_factor;
      return true;
    case DW_CFA_def_cfa_expression:
      machine->row.cfa = read_expression (code, true);
      return true;
    case DW_CFA_remember_state:
      if (machine->n_remembered == MAX_REMEMBERED)
        return false;
      machine->remembered[machine->n_remembered++] = machine->row;
      return true;
    case DW_CFA_restore_state:
      if (machine->n_remembered == 0)
        return false;
      machine->row = machine->remembered[--machine->n_remembered];
      return true;
    default:
      return run_on_register (machine, code, operation);
    }
}

static bool
run_until (Machine *machine, Reader *code, uintptr_t address)
{
  while (code->next < code->end && machine->address <= address)
    {
      unsigned byte = *code->next++, operand = byte & 0x3f;

      if (byte - operand == DW_CFA_advance_loc)
        machine->address += (uintptr_t) machine->code_factor * operand;
      else if (byte - operand == DW_CFA_offset)
        save (machine, operand, read_leb (code, false));
      else if (byte - operand == DW_CFA_restore)
        restore (machine, operand);
      else if (!run_extended (machine, code, byte))
        return false;
    }
  return true;
}

static bool
is_loadable (const Row *row, Location location)
{
  return (location.how == AT_CFA || (location.how == AT_REGISTER && location.base == row->cfa.base))
         && location.offset == (int16_t) (location.offset / 8) * 8;
}

static CprofFrameStep
pack (const Machine *machine)
{
  const Row *row = &machine->row;
  CprofFrameStep step = { { CPROF_STEP_IS_POSSIBLE, row->cfa.offset / 8, row->pc.offset / 8,
                            row->fp.offset / 8 } };

  if (row->pc.how == UNDEFINED)
    return (CprofFrameStep){ { CPROF_STEP_IS_OUTERMOST } };
  if ((row->cfa.how != IN_REGISTER && row->cfa.how != AT_REGISTER)
      || (row->cfa.base != SP_REGISTER && row->cfa.base != FP_REGISTER)
      || step.sp_words * 8 != row->cfa.offset || !is_loadable (row, row->pc)
      || (row->fp.how > UNDEFINED && !is_loadable (row, row->fp)))
    return (CprofFrameStep){ 0 };

  step.flags |= (machine->is_signal ? CPROF_STEP_IS_SIGNAL : 0)
                | (row->cfa.base == FP_REGISTER ? CPROF_STEP_USES_FP : 0)
                | (row->cfa.how == AT_REGISTER ? CPROF_STEP_LOADS_SP : 0)
                | (row->fp.how > UNDEFINED ? CPROF_STEP_LOADS_FP : 0)
                | (row->pc.how == AT_REGISTER ? CPROF_STEP_PC_AT_BASE : 0)
                | (row->fp.how == AT_REGISTER ? CPROF_STEP_FP_AT_BASE : 0);
  return step;
}

/* Returns the FDE of the last function that starts at or before @address, and sets @start. */
static Reader
find_fde (const CprofLoadedObject *object, uintptr_t address, uintptr_t *start)
{
  Reader index = { object->frame_index, (const uint8_t *) object->end };
  uintptr_t base = (uintptr_t) object->frame_index;
  size_t low = 0, high;
  const int32_t *table;

  /* Every linker writes the table in this one way. */
  if (!cprof_loaded_object_holds (object, base) || read_fixed (&index, 4) != 0x3b031b01)
    return (Reader){ 0 };
  read_fixed (&index, 4);
  high = read_fixed (&index, 4);
  table = (const int32_t *) index.next;
  if (high == 0 || high > (size_t) (index.end - index.next) / 8)
    return (Reader){ 0 };

  while (high - low > 1)
    {
      size_t middle = low + (high - low) / 2;

      *(base + table[2 * middle] <= address ? &low : &high) = middle;
    }
  *start = base + table[2 * low];
  return open_entry (object, base + table[2 * low + 1]);
}

CprofFrameStep
cprof_frame_step (uintptr_t address)
{
  const CprofFrameStep by_frame_pointer = {
    { CPROF_STEP_IS_POSSIBLE | CPROF_STEP_USES_FP | CPROF_STEP_LOADS_FP, 2, -1, -2 }
  };
  CprofLoadedObject object = cprof_loaded_object (address);
  Machine machine = { 0 };
  Reader fde = find_fde (&object, address, &machine.address), cie;
  uintptr_t link = (uintptr_t) fde.next;

  if (fde.next == fde.end)
    return by_frame_pointer;
  cie = open_entry (&object, link - read_fixed (&fde, 4));
  if (!read_cie (&machine, &cie))
    return by_frame_pointer;
  read_encoded (&fde, machine.encoding);
  if (address - machine.address >= (uint64_t) read_encoded (&fde, machine.encoding))
    return by_frame_pointer;
  if (machine.has_data)
    read_block (&fde, read_leb (&fde, false));

  if (!run_until (&machine, &cie, address))
    return (CprofFrameStep){ 0 };
  machine.initial = machine.row;
  return run_until (&machine, &fde, address) ? pack (&machine) : (CprofFrameStep){ 0 };
}
