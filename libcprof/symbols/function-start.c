/* Searches .eh_frame_hdr, which lists every function even after `strip`. libdw searches it too, but
 * tells only where a rule begins, not its function. */
#include "symbols/function-start.h"

#include <dwarf.h>
#include <string.h>

/* The one layout that linkers write: a version, three encodings, a pointer, a count, the pairs. */
static const uint8_t usual_header[] = {
  1,
  DW_EH_PE_pcrel | DW_EH_PE_sdata4,
  DW_EH_PE_udata4,
  DW_EH_PE_datarel | DW_EH_PE_sdata4,
};
#define COUNT_OFFSET 8
#define TABLE_OFFSET 12

/* In a frame description, after its length and its pointer to the common entry. */
#define START_OFFSET 8
#define SIZE_OFFSET 12

typedef struct
{
  const uint8_t *bytes;
  size_t size;
  uint64_t address;
} Section;

static Section
find_section (const CprofElfFile *file, const char *name)
{
  GElf_Shdr header;
  Elf_Scn *section = cprof_elf_file_section (file, name, &header);
  Elf_Data *data = section != NULL ? elf_rawdata (section, NULL) : NULL;

  if (data == NULL || data->d_buf == NULL)
    return (Section){ 0 };
  return (Section){ data->d_buf, data->d_size, header.sh_addr };
}

/* Sign-extended, and 0 outside the section. */
static uint64_t
read_word (const Section *section, uint64_t offset)
{
  int32_t word = 0;

  if (offset < section->size && section->size - offset >= sizeof word)
    memcpy (&word, section->bytes + offset, sizeof word);
  return (uint64_t) (int64_t) word;
}

/* gcc links a static program without the index, so its frame descriptions are read in turn. */
static bool
scan_frames (const Section *frames, uint64_t address, uint64_t *start, uint64_t *end)
{
  uint32_t length;

  for (uint64_t at = 0; (length = read_word (frames, at)) != 0; at += sizeof length + length)
    {
      bool is_common_entry = read_word (frames, at + sizeof length) == 0;
      uint64_t first = frames->address + at + START_OFFSET + read_word (frames, at + START_OFFSET);
      uint32_t size = read_word (frames, at + SIZE_OFFSET);

      if (!is_common_entry && address - first < size)
        {
          *start = first;
          *end = first + size;
          return true;
        }
    }
  return false;
}

bool
cprof_function_bounds (const CprofElfFile *file, uint64_t address, uint64_t *start, uint64_t *end)
{
  Section index = find_section (file, ".eh_frame_hdr");
  Section frames = find_section (file, ".eh_frame");
  uint64_t low = 0, high = (uint32_t) read_word (&index, COUNT_OFFSET);
  uint64_t first, size, entry;

  if (index.size == 0)
    return scan_frames (&frames, address, start, end);
  if (index.size < TABLE_OFFSET || memcmp (index.bytes, usual_header, sizeof usual_header) != 0)
    return false;
  while (low < high)
    {
      uint64_t middle = low + (high - low) / 2;

      if (index.address + read_word (&index, TABLE_OFFSET + 8 * middle) <= address)
        low = middle + 1;
      else
        high = middle;
    }
  if (low == 0)
    return false;

  first = index.address + read_word (&index, TABLE_OFFSET + 8 * (low - 1));
  entry = index.address + read_word (&index, TABLE_OFFSET + 8 * (low - 1) + 4);
  /* Decode the frame description with the usual encoding. If that gives the same start as the
   * table, the guess was right and the size can be trusted. */
  if (entry + START_OFFSET + read_word (&frames, entry - frames.address + START_OFFSET) != first)
    return false;
  size = read_word (&frames, entry - frames.address + SIZE_OFFSET);
  if (address - first >= size)
    return false;
  *start = first;
  *end = first + size;
  return true;
}
