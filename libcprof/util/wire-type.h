/* How a protocol buffer stores a field: the low three bits of its tag. */
#pragma once

typedef enum
{
  CPROF_WIRE_VARINT = 0,
  CPROF_WIRE_FIXED64 = 1,
  CPROF_WIRE_BYTES = 2,
  CPROF_WIRE_FIXED32 = 5,
} CprofWireType;
