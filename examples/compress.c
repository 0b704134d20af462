/* Compresses every file of a folder on several threads, to show sections, annotations, memory
 * snapshots, the heap and a contended lock. It writes nothing. Usage: compress [FOLDER] */
#include <cprof.h>

#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define N_THREADS 4
#define MAX_FILES 4000
#define MAX_FILE_BYTES (64 << 20)

typedef struct
{
  char *path;
  unsigned long size;
  unsigned char *packed; /* NULL if the file could not be read */
  unsigned long packed_size;
} File;

static File files[MAX_FILES];
static size_t n_files;
static atomic_size_t next_file;
static atomic_size_t bytes_kept;

/* One buffer serves every check, which saves memory and makes the threads take turns. */
static pthread_mutex_t scratch_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned char scratch[MAX_FILE_BYTES + 1];

static void *
checked (void *memory)
{
  if (memory == NULL)
    {
      fputs ("compress: out of memory\n", stderr);
      exit (1);
    }
  return memory;
}

static int
list_file (const char *path, const struct stat *status, int type, struct FTW *place)
{
  if (type == FTW_F && S_ISREG (status->st_mode) && status->st_size <= MAX_FILE_BYTES)
    files[n_files++] = (File){ checked (strdup (path)), (unsigned long) status->st_size };
  return n_files == MAX_FILES;
}

static int
list_folder (const char *folder)
{
  CPROF_SECTION_IN ("io", "list folder");

  return nftw (folder, list_file, 16, 0);
}

static unsigned char *
read_file (File *file)
{
  CPROF_SECTION_IN ("io", "read");
  FILE *stream = fopen (file->path, "rb");
  unsigned char *content;

  if (stream == NULL)
    return NULL;
  content = checked (malloc (file->size + 1));
  file->size = fread (content, 1, file->size, stream);
  fclose (stream);
  return content;
}

static int
pack (File *file, const unsigned char *content)
{
  CPROF_SECTION_IN ("zlib", "deflate");

  file->packed_size = compressBound (file->size);
  file->packed = checked (malloc (file->packed_size));
  if (compress2 (file->packed, &file->packed_size, content, file->size, Z_BEST_COMPRESSION) != Z_OK)
    return -1;
  file->packed = checked (realloc (file->packed, file->packed_size));
  return 0;
}

static int
verify (const File *file, const unsigned char *content)
{
  CPROF_SECTION_IN ("zlib", "verify");
  unsigned long size = sizeof scratch;
  int is_same;

  pthread_mutex_lock (&scratch_lock);
  is_same = uncompress (scratch, &size, file->packed, file->packed_size) == Z_OK
            && size == file->size && memcmp (scratch, content, size) == 0;
  pthread_mutex_unlock (&scratch_lock);
  return is_same ? 0 : -1;
}

static void
compress_file (File *file)
{
  CPROF_SECTION ("file");
  unsigned char *content;

  cprof_annotate ("%s", file->path);
  content = read_file (file);
  if (content != NULL && (pack (file, content) != 0 || verify (file, content) != 0))
    {
      fprintf (stderr, "compress: %s did not come back whole\n", file->path);
      exit (1);
    }
  bytes_kept += file->packed_size;
  free (content);
}

static void *
work (void *name)
{
  pthread_setname_np (pthread_self (), name);
  for (size_t i = next_file++; i < n_files; i = next_file++)
    {
      compress_file (&files[i]);
      if (i % (n_files / 8 + 1) == 0)
        cprof_snapshot ("compressing", bytes_kept);
    }
  return NULL;
}

static int
compress_all (void)
{
  CPROF_SECTION ("compress all");
  char names[N_THREADS][24];
  pthread_t threads[N_THREADS];
  int n_started = 0;

  for (; n_started < N_THREADS; n_started++)
    {
      snprintf (names[n_started], sizeof names[0], "worker %d", n_started + 1);
      if (pthread_create (&threads[n_started], NULL, work, names[n_started]) != 0)
        break;
    }
  for (int i = 0; i < n_started; i++)
    pthread_join (threads[i], NULL);
  return n_started > 0 ? 0 : -1;
}

int
main (int argc, char **argv)
{
  const char *folder = argc > 1 ? argv[1] : "/usr/include";
  unsigned long size = 0;
  size_t n_read = 0;

  if (list_folder (folder) < 0)
    {
      perror (folder);
      return 1;
    }
  cprof_snapshot ("listed", 0);
  if (compress_all () != 0)
    {
      fputs ("compress: cannot start a thread\n", stderr);
      return 1;
    }
  cprof_snapshot ("compressed", bytes_kept);

  for (File *file = files; file < files + n_files; file++)
    {
      n_read += file->packed != NULL;
      size += file->packed != NULL ? file->size : 0;
      free (file->packed);
      free (file->path);
    }
  cprof_snapshot ("freed", 0);
  printf ("%zu files of %s: %lu bytes became %zu\n", n_read, folder, size,
          atomic_load (&bytes_kept));
  return 0;
}
