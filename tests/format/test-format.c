/* The encoder and the decoder, against each other and against docs/format.md. */
#include "format/decode.h"
#include "format/encode.h"
#include "format/schema.h"
#include "support/support.h"

#define SEED 1
#define N_RANDOM_RECORDS 5000

static CprofDecoder
decoder_of (const uint8_t *bytes, size_t size)
{
  return cprof_decoder (&(CprofChunkHeader){ 0 }, bytes, size);
}

/* Every width is as likely as any other. */
static uint64_t
random_number (GRand *rand)
{
  uint64_t bits = (uint64_t) g_rand_int (rand) << 32 | g_rand_int (rand);

  return g_rand_int_range (rand, 0, 4) == 0 ? 0 : bits >> g_rand_int_range (rand, 0, 64);
}

static size_t
field_size (const CprofField *field)
{
  return field->coding == CPROF_FIELD_U32 || field->coding == CPROF_FIELD_EVENT ? 4 : 8;
}

static CprofRecord
random_record (GRand *rand)
{
  static const char text[20000] = "a\0b\xff";
  CprofRecord record = { 0 };

  do
    record.kind = g_rand_int_range (rand, CPROF_RECORD_SAMPLE, CPROF_N_RECORD_KINDS);
  while (cprof_record_fields[record.kind][0].coding == CPROF_FIELD_NONE);

  for (const CprofField *field = cprof_record_fields[record.kind]; field->coding; field++)
    {
      uint64_t value = random_number (rand) ^ (g_rand_boolean (rand) ? 0 : UINT64_C (1) << 63);
      CprofBytes bytes = { text, value % (value % 50 == 1 ? sizeof text : 200) };

      if (field->coding != CPROF_FIELD_BYTES)
        memcpy ((char *) &record + field->offset, &value, field_size (field));
      else if (g_rand_boolean (rand))
        memcpy ((char *) &record + field->offset, &bytes, sizeof bytes);
    }
  return record;
}

static void
assert_same_record (const CprofRecord *a, const CprofRecord *b)
{
  g_assert_cmpuint (a->kind, ==, b->kind);
  for (const CprofField *field = cprof_record_fields[a->kind]; field->coding; field++)
    {
      const void *x = (const char *) a + field->offset, *y = (const char *) b + field->offset;
      const CprofBytes *x_bytes = x, *y_bytes = y;

      if (field->coding != CPROF_FIELD_BYTES)
        g_assert_cmpmem (x, field_size (field), y, field_size (field));
      else if (x_bytes->data == NULL || y_bytes->data == NULL)
        g_assert_true (x_bytes->data == y_bytes->data);
      else
        g_assert_cmpmem (x_bytes->data, x_bytes->length, y_bytes->data, y_bytes->length);
    }
}

static void
test_records (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (SEED);
  CprofCodecState writing = { 0 }, reading = { 0 };

  for (int i = 0; i < N_RANDOM_RECORDS; i++)
    {
      CprofRecord record = random_record (rand), decoded;
      size_t room = cprof_record_max_size (&record);
      g_autofree uint8_t *bytes = g_malloc (room);
      size_t size = cprof_encode_record (bytes, &writing, &record) - bytes;
      CprofDecoder decoder = decoder_of (bytes, size - 1);
      uint32_t site;

      g_assert_cmpuint (size, <=, room);
      g_assert_cmpint (cprof_decode (&decoder, &site, &decoded), ==, CPROF_DECODED_BAD);

      decoder = decoder_of (bytes, size);
      decoder.state = reading;
      memset (&decoded, 0xaa, sizeof decoded);
      g_assert_cmpint (cprof_decode (&decoder, &site, &decoded), ==, CPROF_DECODED_RECORD);
      assert_same_record (&record, &decoded);
      g_assert_cmpint (cprof_decode (&decoder, &site, &decoded), ==, CPROF_DECODED_ALL);
      reading = decoder.state;
    }
}

/* Reads the edges both in the last bytes of a payload, and with more bytes after them. */
static void
check_edges (uint64_t step_ns, uint32_t site)
{
  uint8_t bytes[4 * CPROF_EDGE_MAX_SIZE] = { 0 }, *end = bytes;
  CprofCodecState state = { 0 };

  end = cprof_encode_begin (end, &state, (int64_t) step_ns, site);
  end = cprof_encode_end (end, &state, (int64_t) (2 * step_ns), 0);
  for (size_t padding = 0; padding <= 8; padding += 8)
    {
      CprofDecoder decoder = decoder_of (bytes, end - bytes + padding);
      CprofRecord record;
      uint32_t decoded_site = 0;

      g_assert_cmpint (cprof_decode (&decoder, &decoded_site, &record), ==, CPROF_DECODED_BEGIN);
      g_assert_cmpuint (decoded_site, ==, site);
      g_assert_cmpuint (decoder.state.time_ns, ==, step_ns);
      g_assert_cmpint (cprof_decode (&decoder, &decoded_site, &record), ==, CPROF_DECODED_END);
      g_assert_cmpuint (decoder.state.time_ns, ==, 2 * step_ns);
      g_assert_true (decoder.next == end);
    }
}

static void
test_edges (void)
{
  for (int step_bits = 0; step_bits < 64; step_bits++)
    for (int site_bits = 0; site_bits < 32; site_bits++)
      for (int below = 0; below < 4; below++)
        check_edges ((UINT64_C (1) << step_bits) - below % 2, (1u << site_bits) - below / 2);
}

/* The bytes are worked out from docs/format.md. */
static void
test_documented_bytes (void)
{
  /* clang-format off */
  static const uint8_t expected[] = {
    0x05, 0x08,                   /* begin: site 1, step 2 */
    0x0c,                         /* end: step 3 */
    0x03, 0x08, 0x00,             /* begin: site 256, step 0 */
    0x02, 0x01,                   /* end: step 64 */
    0x37, 0x00, 0x00, 0x40, 0x00, /* begin: site 1, step 1024 */
    0x07, 0x00, 0x08, 0x00,       /* end: step 16384 */
    0x1f, 0x02, 0x00, 0x02,       /* end: step 0, unfinished */
    0x2f, 0x05, 0x01, 0x07, 0x01, 0xd0, 0x0f,     /* sample: step -1, weight 1000 */
    0x8f, 0x02, 0x04, 0x01, 0x03, 'h', 'i',       /* site */
    0x5f, 0x06, 0x00, 0x01, 0x03, 0xbf, 0xe0, 0x03, /* plot of 1.0 */
  };
  /* clang-format on */
  const CprofRecord records[] = {
    { .kind = CPROF_RECORD_SAMPLE, .time_ns = 17476, .stack = 7, .thread = 1, .weight = 1000 },
    { .kind = CPROF_RECORD_SITE, .id = 1, .name = cprof_bytes ("hi") },
    { .kind = CPROF_RECORD_POINT, .time_ns = 17476, .site = 1, .type = 3, .real = 1.0 },
  };
  CprofCodecState state = { 0 };
  uint8_t bytes[512], *end = bytes;

  end = cprof_encode_begin (end, &state, 2, 1);
  end = cprof_encode_end (end, &state, 5, 0);
  end = cprof_encode_begin (end, &state, 5, 256);
  end = cprof_encode_end (end, &state, 69, 0);
  end = cprof_encode_begin (end, &state, 1093, 1);
  end = cprof_encode_end (end, &state, 17477, 0);
  end = cprof_encode_end (end, &state, 17477, CPROF_ENDING_UNFINISHED);
  for (size_t i = 0; i < G_N_ELEMENTS (records); i++)
    end = cprof_encode_record (end, &state, &records[i]);
  g_assert_cmpmem (bytes, (size_t) (end - bytes), expected, sizeof expected);
}

static void
test_later_additions (void)
{
  /* A record of kind 100, one of kind 14, and a stack with a fourth field. */
  static const uint8_t bytes[] = { 0xcf, 0x0c, 2, 9, 9, 0xef, 0x01, 0, 0x4f, 4, 3, 2, 1, 99 };
  CprofDecoder decoder = decoder_of (bytes, sizeof bytes);
  CprofRecord record;
  uint32_t site;

  g_assert_cmpint (cprof_decode (&decoder, &site, &record), ==, CPROF_DECODED_RECORD);
  assert_same_record (
      &record, &(CprofRecord){ .kind = CPROF_RECORD_STACK, .id = 3, .frame = 2, .parent = 1 });
  g_assert_cmpint (cprof_decode (&decoder, &site, &record), ==, CPROF_DECODED_ALL);
}

/* Each payload has a block of its own, so that AddressSanitizer sees a read past it. */
static void
test_noise (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (SEED);

  for (int i = 0; i < 50000; i++)
    {
      size_t size = g_rand_int_range (rand, 1, 40);
      g_autofree uint8_t *bytes = g_malloc (size);
      CprofChunkHeader chunk = { .depth = UINT32_MAX, .open_size = g_rand_int_range (rand, 0, 9) };
      CprofDecoder decoder = cprof_decoder (&chunk, bytes, size);
      CprofOpenSection open[4];
      CprofRecord record;
      uint32_t site;

      for (size_t j = 0; j < size; j++)
        bytes[j] =
            random_number (rand) | (g_rand_int_range (rand, 0, 4) == 0 ? CPROF_RECORD_TAG : 0);
      g_assert_cmpuint (cprof_decode_open_sections (&chunk, bytes, size, open), <=,
                        chunk.open_size / 2);
      for (const uint8_t *before = decoder.next;
           cprof_decode (&decoder, &site, &record) < CPROF_DECODED_ALL; before = decoder.next)
        g_assert_true (before < decoder.next && decoder.next <= bytes + size);
    }
}

static uint64_t
documented_checksum (const uint8_t *data, size_t size)
{
  uint64_t sums[8] = { 0 }, hash = size;

  for (size_t word = 0; word < (size / 32 + 1) * 4; word++)
    {
      for (size_t i = 8 * word; i < 8 * word + 8 && i < size; i++)
        sums[word % 4] += (uint64_t) data[i] << 8 * (i % 8);
      sums[4 + word % 4] += sums[word % 4];
    }
  for (int i = 0; i < 8; i++)
    {
      hash = (hash ^ sums[i]) * 0x9e3779b97f4a7c15u;
      hash ^= hash >> 32;
    }
  return hash;
}

static void
test_checksum (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (SEED);
  uint8_t bytes[200];

  for (size_t size = 0; size < sizeof bytes; size++)
    {
      g_assert_cmphex (cprof_format_checksum (bytes, size), ==, documented_checksum (bytes, size));
      bytes[size] = g_rand_int (rand);
    }
}

static void
test_chunk_damage (void)
{
  struct
  {
    CprofChunkHeader header;
    uint8_t payload[CPROF_CHUNK_ALIGN - sizeof (CprofChunkHeader)];
  } chunk = { { .kind = CPROF_CHUNK_EVENTS, .size = CPROF_CHUNK_ALIGN, .used = 100 }, { 1, 2, 3 } };

  cprof_chunk_publish (&chunk.header);
  cprof_chunk_seal (&chunk.header, 1234);
  g_assert_true (cprof_chunk_is_valid (&chunk.header));
  g_assert_true (cprof_chunk_is_intact (&chunk.header, chunk.payload));

  for (size_t bit = 0; bit < 8 * (sizeof chunk.header + 100); bit++)
    {
      /* Losing the seal loses no data. */
      gboolean is_harmless = bit / 32 == offsetof (CprofChunkHeader, sealed) / 4;

      ((uint8_t *) &chunk)[bit / 8] ^= 1 << bit % 8;
      g_assert_cmpint (cprof_chunk_is_valid (&chunk.header)
                           && cprof_chunk_is_intact (&chunk.header, chunk.payload),
                       ==, is_harmless);
      ((uint8_t *) &chunk)[bit / 8] ^= 1 << bit % 8;
    }
}

static void
test_file_header (void)
{
  CprofFileHeader header, copy;

  cprof_file_header_init (&header);
  cprof_file_header_finish (&header);
  header.state = CPROF_FILE_COMPLETE;
  g_assert_cmpint (cprof_file_header_read (&copy, &header, sizeof header), ==, CPROF_HEADER_OK);
  g_assert_cmpmem (&copy, sizeof copy, &header, sizeof header);
  g_assert_cmpint (cprof_file_header_read (&copy, "", 0), ==, CPROF_HEADER_EMPTY);
  g_assert_cmpint (cprof_file_header_read (&copy, "\211PNG", 4), ==, CPROF_HEADER_FOREIGN);
  for (size_t size = 1; size < sizeof header; size++)
    g_assert_cmpint (cprof_file_header_read (&copy, &header, size), ==, CPROF_HEADER_CUT);

  header.zero_ns++;
  g_assert_cmpint (cprof_file_header_read (&copy, &header, sizeof header), ==,
                   CPROF_HEADER_DAMAGED);
  header.version++;
  g_assert_cmpint (cprof_file_header_read (&copy, &header, sizeof header), ==, CPROF_HEADER_NEWER);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/format/records/come-back-the-same", test_records);
  g_test_add_func ("/format/records/edges-at-every-limit", test_edges);
  g_test_add_func ("/format/records/are-as-documented", test_documented_bytes);
  g_test_add_func ("/format/records/later-additions-are-skipped", test_later_additions);
  g_test_add_func ("/format/records/noise-stays-in-bounds", test_noise);
  g_test_add_func ("/format/checksum/is-as-documented", test_checksum);
  g_test_add_func ("/format/chunk/any-flipped-bit-shows", test_chunk_damage);
  g_test_add_func ("/format/header/says-what-is-wrong", test_file_header);
  return g_test_run ();
}
