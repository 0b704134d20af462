/* The program that the comparison benchmark records: frames of sorting, hashing, formatting and
 * searching. The stage that its argument names does 20% more work. */
#include <cprof.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N_FRAMES 100
#define N_VALUES 200
#define N_ROUNDS 5

static uint32_t values[N_VALUES];
static char text[N_VALUES * 12];
static volatile uint64_t result;

static int
compare (const void *a, const void *b)
{
  return (*(const uint32_t *) a > *(const uint32_t *) b)
         - (*(const uint32_t *) a < *(const uint32_t *) b);
}

__attribute__ ((noinline)) static void
fill (void)
{
  CPROF_FUNCTION ();
  for (int i = 0; i < N_VALUES; i++)
    values[i] = (uint32_t) random ();
}

__attribute__ ((noinline)) static void
sort (int n_rounds)
{
  CPROF_FUNCTION ();
  for (int round = 0; round < n_rounds; round++)
    {
      for (int i = 0; i < N_VALUES; i++)
        values[i] *= 2654435761u;
      qsort (values, N_VALUES, sizeof values[0], compare);
    }
}

__attribute__ ((noinline)) static void
format (int n_rounds)
{
  CPROF_FUNCTION ();
  for (int i = 0; i < n_rounds * N_VALUES; i++)
    snprintf (text + i % N_VALUES * 12, 12, "%u ", values[i % N_VALUES] + i);
}

__attribute__ ((noinline)) static void
hash (int n_rounds)
{
  uint64_t sum = 0;

  CPROF_FUNCTION ();
  for (int i = 0; i < n_rounds * 15000; i++)
    sum = (sum ^ (unsigned char) text[i % 2048]) * 1099511628211u;
  result = sum;
}

__attribute__ ((noinline)) static void
search (void)
{
  CPROF_FUNCTION ();
  for (int i = 0; i < N_VALUES; i += 10)
    {
      CPROF_SECTION ("lookup");
      result += bsearch (&values[i], values, N_VALUES, sizeof values[0], compare) != NULL;
    }
}

int
main (int argc, char **argv)
{
  const char *slowed = argc > 1 ? argv[1] : "";

  CPROF_FUNCTION ();
  for (int i = 0; i < N_FRAMES; i++)
    {
      CPROF_SECTION ("frame");
      fill ();
      sort (N_ROUNDS + (strcmp (slowed, "sort") == 0));
      format (N_ROUNDS + (strcmp (slowed, "format") == 0));
      hash (N_ROUNDS + (strcmp (slowed, "hash") == 0));

      search ();
    }
  return 0;
}
