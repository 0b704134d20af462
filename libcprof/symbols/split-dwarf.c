/* A relative .dwo name starts at the build folder, which -ffile-prefix-map hides. libdw looks only
 * in the folder of the ELF file's descriptor, and has no setting for another. So the folder is
 * found here, and the descriptor points into it while libdw takes note. */
#include "symbols/split-dwarf.h"

#include <dwarf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* How far above the module its build folder is looked for. */
#define MAX_LEVELS 6

bool
cprof_split_dwarf_has_package (const char *path)
{
  char package[PATH_MAX];

  return snprintf (package, sizeof package, "%s.dwp", path) < PATH_MAX
         && access (package, R_OK) == 0;
}

/* Returns the .dwo name of the first unit that has one, and that unit's @folder. */
static const char *
find_dwo_name (Dwarf *dwarf, const char **folder)
{
  Dwarf_Attribute attribute;
  Dwarf_CU *cu = NULL;
  Dwarf_Die die;
  uint8_t type;

  while (dwarf_get_units (dwarf, cu, &cu, NULL, &type, &die, NULL) == 0)
    if (type == DW_UT_skeleton)
      {
        *folder = dwarf_formstring (dwarf_attr (&die, DW_AT_comp_dir, &attribute)) ?: ".";
        return dwarf_formstring (dwarf_attr (&die, DW_AT_dwo_name, &attribute)
                                     ?: dwarf_attr (&die, DW_AT_GNU_dwo_name, &attribute));
      }
  return NULL;
}

static bool
exists_beside (const char *anchor, const char *folder, const char *name)
{
  char path[PATH_MAX];

  return snprintf (path, sizeof path, "%.*s/%s/%s", (int) (strrchr (anchor, '/') - anchor), anchor,
                   folder, name)
             < PATH_MAX
         && access (path, R_OK) == 0;
}

/* Opens the module, or the folder above it that lies in the build folder. Returns -1 for none. */
static int
open_anchor (const char *path, const char *folder, const char *name)
{
  char anchor[PATH_MAX];

  snprintf (anchor, sizeof anchor, "%s", path);
  for (int level = 0; level <= MAX_LEVELS && strchr (anchor, '/') != NULL; level++)
    {
      if (exists_beside (anchor, ".", name) || exists_beside (anchor, folder, name)
          || (level == 0 && cprof_split_dwarf_has_package (path)))
        return open (anchor, O_PATH | O_CLOEXEC);
      *strrchr (anchor, '/') = '\0';
    }
  return -1;
}

Dwarf *
cprof_split_dwarf_begin (CprofElfFile *file, const char *path)
{
  Dwarf *dwarf = dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
  const char *folder = NULL, *name = dwarf != NULL ? find_dwo_name (dwarf, &folder) : NULL;
  int anchor = name != NULL && file->fd >= 0 ? open_anchor (path, folder, name) : -1;
  int saved = anchor >= 0 ? fcntl (file->fd, F_DUPFD_CLOEXEC, 0) : -1;

  /* The file is copied or mapped, so nothing is read through its descriptor meanwhile. */
  if (saved >= 0 && dup3 (anchor, file->fd, O_CLOEXEC) >= 0)
    {
      dwarf_end (dwarf);
      dwarf = dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
      dup3 (saved, file->fd, O_CLOEXEC);
    }
  if (saved >= 0)
    close (saved);
  if (anchor >= 0)
    close (anchor);
  return dwarf;
}
