/* The order and the coding of each record's fields, which the encoder and the decoder share. */
#pragma once

#include "format/records.h"

#pragma GCC visibility push(hidden)

/* Each field is one varint, and 0 stands for the commonest value. */
typedef enum
{
  CPROF_FIELD_NONE, /* ends the list */
  CPROF_FIELD_U32,
  CPROF_FIELD_U64,
  CPROF_FIELD_OPTIONAL, /* zigzag plus one, which makes CPROF_FORMAT_UNKNOWN 0 */
  CPROF_FIELD_REAL,     /* a double with its bytes reversed, which makes round numbers short */
  CPROF_FIELD_BYTES,    /* the length plus one, and then the bytes */
  /* Zigzag differences from the CprofCodecState. */
  CPROF_FIELD_TIME,
  CPROF_FIELD_WEIGHT,
  CPROF_FIELD_EVENT,
  /* As CPROF_FIELD_TIME, but it leaves the state alone, for readers that skip the record. */
  CPROF_FIELD_OFFSET,
} CprofFieldCoding;

typedef struct
{
  uint8_t coding;
  uint8_t offset; /* in CprofRecord */
} CprofField;

#define CPROF_MAX_FIELDS 15

extern const CprofField cprof_record_fields[CPROF_N_RECORD_KINDS][CPROF_MAX_FIELDS + 1];

static inline uint64_t
cprof_zigzag (uint64_t value)
{
  return (value << 1) ^ (0 - (value >> 63));
}

static inline uint64_t
cprof_unzigzag (uint64_t value)
{
  return (value >> 1) ^ (0 - (value & 1));
}

#pragma GCC visibility pop
