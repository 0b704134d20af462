/* Changes the addresses that the loader has bound, and the symbols from which it binds the rest. */
#include "preload/redirect.h"

#include "preload/host.h"

#include <link.h>
#include <sys/mman.h>

CPROF_DECLARE_REAL (dl_iterate_phdr);

typedef struct
{
  uintptr_t start;
  uintptr_t size;
  int protection; /* that the loader gave it */
} Page;

typedef struct
{
  const CprofLoadedObject *library;
  const CprofRedirect *first;
  const CprofRedirect *end;
  bool is_whole;
} Job;

static int
find_protection (struct dl_phdr_info *info, size_t size, void *data)
{
  Page *page = data;
  bool is_relro = false;

  for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
       segment++)
    {
      uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;

      if (page->start + page->size <= start || page->start >= end)
        continue;
      if (segment->p_type == PT_LOAD)
        page->protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0)
                           | (segment->p_flags & PF_X ? PROT_EXEC : 0);
      /* Loaders leave a page writable if the segment ends within it. */
      else if (segment->p_type == PT_GNU_RELRO && page->start + page->size <= end)
        is_relro = true;
    }
  if (is_relro)
    page->protection = PROT_READ;
  return page->protection != PROT_NONE;
}

static bool
overwrite (uintptr_t *word, uintptr_t value)
{
  uintptr_t page_size = cprof_host_auxiliary (AT_PAGESZ);
  Page page = { (uintptr_t) word & -page_size, page_size, PROT_NONE };
  bool is_locked;

  if (CPROF_REAL (dl_iterate_phdr) (find_protection, &page) == 0)
    return false;
  is_locked = !(page.protection & PROT_WRITE);
  if (is_locked
      && CPROF_SYSCALL (SYS_mprotect, page.start, page.size, page.protection | PROT_WRITE) != 0)
    return false;
  __atomic_store_n (word, value, __ATOMIC_RELEASE);
  if (is_locked)
    CPROF_SYSCALL (SYS_mprotect, page.start, page.size, page.protection);
  return true;
}

static void
rebind (const CprofBinding *binding, void *data)
{
  Job *job = data;
  uintptr_t old = *binding->slot;
  /* A call that is yet to be bound would find the changed symbol. */
  bool is_inner =
      binding->is_call && cprof_loaded_object_holds (job->library, (uintptr_t) binding->slot);

  if (!is_inner && !cprof_loaded_object_holds (job->library, old))
    return;
  for (const CprofRedirect *redirect = job->first; redirect < job->end; redirect++)
    if (redirect->real != NULL && (old == (uintptr_t) redirect->real) != is_inner
        && strcmp (binding->name, redirect->name) == 0)
      job->is_whole &=
          overwrite (binding->slot, (uintptr_t) (is_inner ? redirect->real : redirect->stand_in));
}

bool
cprof_redirect (const CprofLoadedObject *library, CprofRedirect *first, CprofRedirect *end)
{
  Job job = { library, first, end, true };
  bool has_any = false;

  for (CprofRedirect *redirect = first; redirect < end; redirect++)
    {
      uintptr_t bias;
      Elf64_Sym *symbol =
          redirect->name != NULL ? cprof_real_first_symbol (redirect->name, &bias) : NULL;

      if (symbol == NULL || !cprof_loaded_object_holds (library, (uintptr_t) symbol))
        continue;
      if (ELF64_ST_TYPE (symbol->st_info) != STT_FUNC)
        {
          job.is_whole = false;
          continue;
        }
      has_any = true;
      redirect->real = (void *) (bias + symbol->st_value);
      job.is_whole &= overwrite (&symbol->st_value, (uintptr_t) redirect->stand_in - bias);
    }
  if (has_any)
    cprof_real_foreach_binding (rebind, &job);
  return job.is_whole;
}
