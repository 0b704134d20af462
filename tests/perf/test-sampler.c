/* The ring and CprofSampler, on a made-up buffer and on the kernel. */
#include "perf/sampler.h"
#include "tests.h"

#include <errno.h>

#define RING_SIZE 256

typedef struct
{
  struct perf_event_mmap_page control;
  _Alignas(8) uint8_t data[RING_SIZE];
  CprofSampler sampler;
} Fake;

static void
fake_init (Fake *fake, uint64_t position)
{
  *fake = (Fake){ .control = { .data_head = position, .data_tail = position } };
  cprof_ring_attach (cprof_sampler_ring (&fake->sampler), &fake->control, fake->data, RING_SIZE);
}

/* Appends a record whose words count up from @first, if it fits. */
static gboolean
fake_write (Fake *fake, uint32_t type, uint64_t first, size_t n_words)
{
  struct perf_event_header header = { .type = type, .size = 8 + 8 * n_words };
  uint64_t words[RING_SIZE / 8];

  if (fake->control.data_head + header.size - fake->control.data_tail > RING_SIZE)
    return FALSE;
  memcpy (words, &header, 8);
  for (size_t i = 0; i < n_words; i++)
    words[1 + i] = first + i;
  for (size_t i = 0; i < header.size; i++)
    fake->data[fake->control.data_head++ % RING_SIZE] = ((uint8_t *) words)[i];
  return TRUE;
}

static void
test_only_samples (void)
{
  CprofSampleIterator it;
  uint64_t word = 0;
  Fake fake;

  fake_init (&fake, 0);
  fake_write (&fake, PERF_RECORD_COMM, 1, 3);
  fake_write (&fake, PERF_RECORD_LOST, 40, 2);
  g_assert_false (cprof_sampler_has_samples (&fake.sampler));
  g_assert_cmpuint (fake.sampler.n_lost, ==, 41);

  fake_write (&fake, PERF_RECORD_SAMPLE, 100, 2);
  fake_write (&fake, PERF_RECORD_LOST_SAMPLES, 9, 1);
  g_assert_true (cprof_sampler_has_samples (&fake.sampler));
  it = cprof_sample_iterator (&fake.sampler);
  g_assert_true (cprof_sample_iterator_skip (&it, 8));
  g_assert_false (cprof_sample_iterator_read (&it, &word, 9));
  g_assert_false (cprof_sample_iterator_skip (&it, SIZE_MAX));
  g_assert_true (cprof_sample_iterator_read (&it, &word, 8));
  g_assert_cmpuint (word, ==, 101);
  g_assert_cmpuint (fake.control.data_tail, ==, 56);

  cprof_sample_iterator_next (&it);
  g_assert_false (cprof_sample_iterator_is_valid (&it));
  g_assert_false (cprof_sample_iterator_read (&it, &word, 1));
  cprof_sample_iterator_next (&it);
  g_assert_cmpuint (fake.control.data_tail, ==, fake.control.data_head);
  g_assert_cmpuint (fake.sampler.n_lost, ==, 50);
}

/* Each record's first word is its length, times 1000, plus its number. */
static void
test_wrapping (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  uint64_t n_written = 0;
  uint64_t n_read = 0;
  Fake fake;

  fake_init (&fake, UINT64_MAX - 4095);
  while (n_written < 900)
    {
      size_t n_words = g_rand_int_range (random, 1, RING_SIZE / 8);

      if (fake_write (&fake, PERF_RECORD_SAMPLE, n_words * 1000 + n_written, n_words))
        n_written++;
      fake_write (&fake, PERF_RECORD_THROTTLE, 0, g_rand_int_range (random, 0, 3));
      if (n_written < 900 && g_rand_boolean (random))
        continue;

      for (CprofSampleIterator it = cprof_sample_iterator (&fake.sampler);
           cprof_sample_iterator_is_valid (&it); cprof_sample_iterator_next (&it))
        {
          uint64_t words[RING_SIZE / 8];

          g_assert_true (cprof_sample_iterator_read (&it, words, 8));
          g_assert_cmpuint (words[0] % 1000, ==, n_read++);
          g_assert_true (cprof_sample_iterator_read (&it, words + 1, (words[0] / 1000 - 1) * 8));
          g_assert_false (cprof_sample_iterator_skip (&it, 1));
          for (size_t i = 1; i < words[0] / 1000; i++)
            g_assert_cmpuint (words[i], ==, words[0] + i);
        }
    }
  g_assert_cmpuint (n_read, ==, n_written);
}

static void
test_peek (void)
{
  g_autofree void *scratch = g_malloc (CPROF_RING_MAX_RECORD);

  for (uint64_t start = 0; start < RING_SIZE; start += 8)
    {
      const struct perf_event_header *record;
      CprofRing *ring;
      Fake fake;

      fake_init (&fake, start);
      ring = cprof_sampler_ring (&fake.sampler);
      fake_write (&fake, PERF_RECORD_MMAP2, 7, 3);
      record = cprof_ring_peek (ring, scratch);
      g_assert_cmpuint (record->type, ==, PERF_RECORD_MMAP2);
      g_assert_cmpmem (record + 1, record->size - 8, ((uint64_t[]){ 7, 8, 9 }), 24);
      cprof_ring_consume (ring, record->size);
      g_assert_null (cprof_ring_peek (ring, scratch));
    }
}

static void
test_damage (void)
{
  static const uint16_t sizes[] = { 0, 4, 32, 60000 };

  for (size_t i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      Fake fake;

      fake_init (&fake, 0);
      fake_write (&fake, PERF_RECORD_SAMPLE, 1, 2);
      memcpy (fake.data + offsetof (struct perf_event_header, size), &sizes[i], 2);
      g_assert_false (cprof_sampler_has_samples (&fake.sampler));
      g_assert_cmpuint (cprof_sampler_ring (&fake.sampler)->n_damaged, ==, 1);
      fake_write (&fake, PERF_RECORD_SAMPLE, 1, 2);
      g_assert_true (cprof_sampler_has_samples (&fake.sampler));
    }
}

/* Samples every page fault with its address, in 24 bytes, so that records wrap. */
static void
open_sampler (CprofSampler *sampler, size_t ring_pages)
{
  struct perf_event_attr attr;

  cprof_event_attr (&attr, "page-faults");
  attr.sample_period = 1;
  attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ADDR;
  g_assert_true (cprof_sampler_init (sampler, ring_pages, &attr, 0, -1, -1, 0));
}

/* Checks that the samples inside @pages come in order. Returns how many there were in all. */
static size_t
drain (CprofSampler *sampler, const char *pages, size_t n_pages, size_t *next_page)
{
  size_t n_samples = 0;

  for (CprofSampleIterator it = cprof_sample_iterator (sampler);
       cprof_sample_iterator_is_valid (&it); cprof_sample_iterator_next (&it), n_samples++)
    {
      uint64_t address;
      uint32_t pid;

      g_assert_true (cprof_sample_iterator_read (&it, &pid, sizeof pid));
      g_assert_true (cprof_sample_iterator_skip (&it, sizeof (uint32_t)));
      g_assert_true (cprof_sample_iterator_read (&it, &address, sizeof address));
      g_assert_cmpint (pid, ==, getpid ());
      if (address - (uintptr_t) pages < n_pages * getpagesize ())
        g_assert_cmpuint ((address - (uintptr_t) pages) / getpagesize (), ==, (*next_page)++);
    }
  return n_samples;
}

static void
test_kernel (void)
{
  char *pages = cprof_test_map_pages (2001);
  size_t next_page = 0;
  CprofSampler sampler;

  if (!cprof_test_needs_perf ())
    return;
  open_sampler (&sampler, 3);
  g_assert_false (cprof_sampler_has_samples (&sampler));
  cprof_sampler_start (&sampler);
  for (size_t first = 0; first < 2000; first += 100)
    {
      cprof_test_touch (pages, first, first + 100);
      g_assert_true (cprof_sampler_has_samples (&sampler));
      drain (&sampler, pages, 2001, &next_page);
    }
  cprof_sampler_stop (&sampler);
  cprof_test_touch (pages, 2000, 2001);
  drain (&sampler, pages, 2001, &next_page);

  g_assert_cmpuint (next_page, ==, 2000);
  g_assert_true (sampler.n_lost == 0 && !sampler.has_error);
  cprof_sampler_destroy (&sampler);
  g_assert_false (cprof_sampler_has_samples (&sampler));
}

static void
test_kernel_loss (void)
{
  size_t n_pages = getpagesize () / 8;
  char *pages = cprof_test_map_pages (n_pages + 1);
  size_t next_page = 0;
  CprofSampler sampler;
  size_t n_kept;

  if (!cprof_test_needs_perf ())
    return;
  open_sampler (&sampler, 1);
  cprof_sampler_start (&sampler);
  cprof_test_touch (pages, 0, n_pages);
  cprof_sampler_stop (&sampler);
  n_kept = drain (&sampler, pages, n_pages, &next_page);

  /* The next sample brings the record of the loss, which must not count it again. */
  cprof_sampler_start (&sampler);
  cprof_test_touch (pages, n_pages, n_pages + 1);
  cprof_sampler_stop (&sampler);
  n_kept += drain (&sampler, pages, n_pages, &next_page);
  g_assert_cmpuint (n_kept, <, n_pages / 2);
  g_assert_cmpuint (n_kept + sampler.n_lost, >, n_pages);
  g_assert_cmpuint (n_kept + sampler.n_lost, <, n_pages + 30);
  cprof_sampler_destroy (&sampler);
}

static void
test_refused (void)
{
  struct perf_event_attr attr;
  CprofSampleIterator it;
  CprofSampler sampler;

  cprof_event_attr (&attr, "cpu-clock");
  g_assert_false (cprof_sampler_init (&sampler, 0, &attr, 0, -1, -1, 0));
  cprof_sampler_start (&sampler);
  g_assert_true (sampler.has_error);
  g_assert_cmpint (sampler.error, ==, EINVAL);
  it = cprof_sample_iterator (&sampler);
  g_assert_false (cprof_sample_iterator_is_valid (&it));
  cprof_sampler_destroy (&sampler);
}

void
cprof_test_add_sampler (void)
{
  g_test_add_func ("/perf/ring/yields-only-samples-and-counts-losses", test_only_samples);
  g_test_add_func ("/perf/ring/wrapped-samples-read-whole", test_wrapping);
  g_test_add_func ("/perf/ring/any-record-comes-in-one-piece", test_peek);
  g_test_add_func ("/perf/ring/recovers-from-a-bad-size", test_damage);
  g_test_add_func ("/perf/sampler/sees-every-page-fault", test_kernel);
  g_test_add_func ("/perf/sampler/kept-and-lost-add-up", test_kernel_loss);
  g_test_add_func ("/perf/sampler/refused-one-is-harmless", test_refused);
}
