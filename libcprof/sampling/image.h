/* Images: the files that processes map as code, each with its cache of call-frame rules. */
#pragma once

#include "base/map.h"
#include "sampling/rule.h"

#include <sys/types.h>

#define CPROF_MAX_BUILD_ID 64

typedef struct CprofImageFile CprofImageFile;
typedef struct CprofImageSet CprofImageSet;
typedef struct CprofImage CprofImage;

/* How a mapping names its file: by build id, or else by inode, or else by path alone. */
typedef struct
{
  const char *path;
  const uint8_t *build_id;
  size_t build_id_size;
  uint64_t inode;
  /* The mapping itself, by which a deleted file is found; or all 0. */
  uint64_t start;
  uint64_t size;
  uint64_t offset;
} CprofImageName;

struct CprofImage
{
  char *path;
  uint8_t build_id[CPROF_MAX_BUILD_ID];
  size_t build_id_size;
  pid_t pid;       /* the latest process to map it, or 0 */
  bool is_missing; /* the right file could not be read, so its addresses are file offsets */
  bool is_rebuilt; /* from the memory of a process, so it has only its exported symbols */
  bool is_go;
  CprofMap rules; /* by address */

  /* For whoever stores stacks. */
  CprofMap frames;
  uint32_t module;
  uint64_t n_cut_stacks;

  CprofImageFile *file;
};

CprofImageSet *cprof_image_set_new (const CprofArch *arch);
void cprof_image_set_free (CprofImageSet *set);

/* Returns the image for @name, which lives as long as @set, or NULL if there is no memory. @pid, if
 * not 0, is a process that maps it, through which a deleted file or a container's is found. */
CprofImage *cprof_image_set_get (CprofImageSet *set, const CprofImageName *name, pid_t pid);

/* Returns the link-time address of the byte at @offset in a mapping of @size bytes. */
uint64_t cprof_image_address_of_mapping (const CprofImage *image, uint64_t offset, uint64_t size);

/* Programs move their code to huge pages by mapping anonymous memory in its place. If that is what
 * process @pid has at @moved->start, with @image loaded at @bias, narrows @moved to the image's
 * code and sets its offset. */
bool cprof_image_was_moved (CprofImage *image, pid_t pid, uint64_t bias, CprofImageName *moved);

/* Returns a new descriptor for the image's file, or -1. */
int cprof_image_dup_fd (CprofImage *image);

const CprofRule *cprof_image_load_rule (CprofImage *image, uint64_t address);

/* Returns the rule at a link-time @address, or NULL if there is no memory. */
static inline const CprofRule *
cprof_image_rule (CprofImage *image, uint64_t address)
{
  const CprofRule *rule = cprof_map_find (&image->rules, address)->pointer;

  return rule != NULL ? rule : cprof_image_load_rule (image, address);
}

/* Whether the instruction before @address is a call. */
bool cprof_image_follows_call (CprofImage *image, uint64_t address);
/* Reads up to @size bytes of the function around @address, from its start and no further than
 * @address. Returns how many. */
size_t cprof_image_read_prologue (CprofImage *image, uint64_t address, uint8_t *bytes, size_t size);
/* Whether @address is in the procedure linkage table, _init or _fini. */
bool cprof_image_in_stub (const CprofImage *image, uint64_t address);
