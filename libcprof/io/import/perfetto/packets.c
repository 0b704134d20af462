/* Walks the packets of a trace, unpacks compressed ones, and counts those that are left out. */
#include "io/import/perfetto/perfetto.h"

#define ZLIB_CONST
#include <zlib.h>

#define MAX_BLOCK_BYTES ((size_t) CPROF_TEXT_INPUT_MAX_MIB << 20)
#define FIRST_BLOCK_BYTES ((size_t) 512 * 1024)
#define BYTES_PER_REPORT ((size_t) 256 * 1024)

/* The kinds of packet that cprof does not show. Those with no name describe the tracing itself, and
 * are no loss. The last row stands for any other. */
static const struct
{
  unsigned field;
  const char *name;
} others[] = {
  { 1, "ftrace" },
  { 5, "Chrome's own" },
  { 7, "system statistics" },
  { 9, "process statistics" },
  { 37, "heap profile" },
  { 39, "Android log" },
  { 56, "heap graph" },
  { 33 }, /* the configuration */
  { 35 }, /* statistics */
  { 36 }, /* a synchronization marker */
  { 45 }, /* system information */
  { 51 }, /* Chrome's metadata */
  { 69 }, /* an event of the tracing service */
  { 72 }, /* descriptors of extensions */
  { 89 }, /* the trace's uuid */
  { 0, "other" },
};

typedef struct
{
  CprofPftrace *trace;
  z_stream inflater;
  char *block;
  size_t block_capacity;
  uint64_t n_others[G_N_ELEMENTS (others)];
  uint64_t first_other_byte;
  uint64_t n_gaps;
  uint64_t first_gap_byte;
} Walker;

/* The fields of one packet. */
typedef struct
{
  uint64_t sequence_id;
  uint64_t flags;
  uint64_t timestamp;
  uint32_t clock;
  gboolean has_timestamp;
  gboolean follows_gap;
  gboolean has_interned;
  CprofSlice defaults;
  CprofProtobufField content;
} Packet;

static void read_packet (Walker *self, CprofSlice message, gboolean is_unpacked);

static gboolean
is_read (unsigned field)
{
  switch (field)
    {
    case PACKET_TRACK_EVENT:
    case PACKET_TRACK_DESCRIPTOR:
    case PACKET_CLOCK_SNAPSHOT:
    case PACKET_PROCESS:
    case PACKET_THREAD:
    case PACKET_PROCESS_TREE:
    case PACKET_PERF_SAMPLE:
    case PACKET_STACK_SAMPLE:
    case PACKET_STREAMING_PROFILE:
    case PACKET_COMPRESSED:
    case PACKET_ZSTD_COMPRESSED:
      return TRUE;
    default:
      return FALSE;
    }
}

static void
parse_packet (CprofPftrace *trace, CprofSlice message, Packet *packet)
{
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (trace, field, message)
    switch (field.number)
      {
      case PACKET_TIMESTAMP:
        packet->timestamp = field.value;
        packet->has_timestamp = TRUE;
        break;
      case PACKET_CLOCK_ID:
        packet->clock = field.value;
        break;
      case PACKET_SEQUENCE_ID:
        packet->sequence_id = field.value;
        break;
      case PACKET_SEQUENCE_FLAGS:
        packet->flags |= field.value;
        break;
      case PACKET_STATE_CLEARED:
        packet->flags |= field.value != 0 ? SEQUENCE_STATE_CLEARED : 0;
        break;
      case PACKET_PREVIOUS_DROPPED:
        packet->follows_gap = field.value != 0;
        break;
      case PACKET_INTERNED_DATA:
        packet->has_interned = TRUE;
        break;
      case PACKET_IS_OWN:
        trace->is_own |= trace->is_surveying;
        break;
      case PACKET_DEFAULTS:
        packet->defaults = field.bytes;
        break;
      default:
        if (field.type == CPROF_WIRE_BYTES && !is_read (packet->content.number))
          packet->content = field;
      }
}

/* Returns how much of @data was unpacked into self->block. */
static size_t
unpack (Walker *self, CprofSlice data)
{
  z_stream *stream = &self->inflater;
  int status = Z_OK;

  inflateReset (stream);
  stream->next_in = (const Bytef *) data.start;
  stream->avail_in = data.length;
  while (status == Z_OK)
    {
      if (stream->total_out >= MAX_BLOCK_BYTES)
        {
          cprof_importer_fail (self->trace->importer, CPROF_TRACE_ERROR_TOO_LARGE,
                               self->trace->byte,
                               "compressed packets unpack to more than the limit of %d MiB",
                               CPROF_TEXT_INPUT_MAX_MIB);
          return 0;
        }
      if (stream->total_out == self->block_capacity)
        {
          self->block_capacity = MAX (FIRST_BLOCK_BYTES, 2 * self->block_capacity);
          self->block = g_realloc (self->block, self->block_capacity);
        }
      stream->next_out = (Bytef *) self->block + stream->total_out;
      stream->avail_out = self->block_capacity - stream->total_out;
      status = inflate (stream, Z_NO_FLUSH);
    }
  if (status == Z_STREAM_END)
    return stream->total_out;

  /* The block may have held any sequence's names, or steps of its clock. */
  cprof_pftrace_skip (self->trace, "block", "compressed packets are damaged");
  cprof_pftrace_lose_states (self->trace);
  return 0;
}

static void
read_block (Walker *self, CprofSlice data)
{
  size_t length = unpack (self, data);
  CprofProtobufReader block = cprof_protobuf_reader ((CprofSlice){ self->block, length });
  CprofProtobufField field;

  while (self->trace->importer->input.error == NULL && cprof_protobuf_next (&block, &field))
    if (field.number == TRACE_PACKET)
      read_packet (self, field.bytes, TRUE);
  self->trace->is_damaged = block.is_damaged;
}

static void
count_other (Walker *self, unsigned field)
{
  size_t row = 0;

  while (others[row].field != field && others[row].field != 0)
    row++;
  if (others[row].name == NULL)
    return;
  self->n_others[row]++;
  if (self->first_other_byte == 0)
    self->first_other_byte = self->trace->byte;
}

/* Returns FALSE if the packet cannot be understood. */
static gboolean
update_sequence (Walker *self, CprofSlice message, const Packet *packet)
{
  CprofPftrace *trace = self->trace;
  gboolean is_known = cprof_pftrace_choose_sequence (trace, packet->sequence_id);
  CprofProtobufField field;

  /* A sequence's first packet always says that it follows a gap. */
  if (packet->follows_gap && is_known)
    {
      trace->sequence->generation = 0;
      if (self->n_gaps++ == 0)
        self->first_gap_byte = trace->byte;
    }
  if (packet->flags & SEQUENCE_STATE_CLEARED)
    cprof_pftrace_clear_state (trace);
  if ((packet->flags & SEQUENCE_NEEDS_STATE) && !cprof_pftrace_has_state (trace))
    return FALSE;

  if (packet->defaults.start != NULL)
    cprof_pftrace_set_defaults (trace, packet->defaults);
  if (packet->has_interned)
    CPROF_PFTRACE_FOREACH (trace, field, message)
      if (field.number == PACKET_INTERNED_DATA)
        cprof_pftrace_add_interned (trace, field.bytes);
  return TRUE;
}

static void
read_content (Walker *self, const Packet *packet)
{
  CprofPftrace *trace = self->trace;
  CprofSlice message = packet->content.bytes;
  int64_t time_ns = CPROF_UNKNOWN;

  /* A snapshot's own timestamp is no step of the clock that it sets. */
  if (packet->has_timestamp && packet->content.number != PACKET_CLOCK_SNAPSHOT)
    time_ns =
        cprof_pftrace_time (trace, packet->clock ?: trace->sequence->clock, packet->timestamp);

  switch (packet->content.number)
    {
    case 0:
      break;
    case PACKET_TRACK_EVENT:
      cprof_pftrace_add_event (trace, message, time_ns);
      break;
    case PACKET_TRACK_DESCRIPTOR:
      cprof_pftrace_describe_track (trace, message);
      break;
    case PACKET_PROCESS:
      cprof_pftrace_describe_process (trace, message);
      break;
    case PACKET_THREAD:
      cprof_pftrace_describe_thread (trace, message);
      break;
    case PACKET_PROCESS_TREE:
      cprof_pftrace_add_process_tree (trace, message);
      break;
    case PACKET_CLOCK_SNAPSHOT:
      cprof_pftrace_add_snapshot (trace, message);
      break;
    case PACKET_PERF_SAMPLE:
      cprof_pftrace_add_perf_sample (trace, message, time_ns);
      break;
    case PACKET_STACK_SAMPLE:
      cprof_pftrace_add_stack_sample (trace, message, time_ns);
      break;
    case PACKET_STREAMING_PROFILE:
      cprof_pftrace_add_streaming_profile (trace, message);
      break;
    case PACKET_COMPRESSED:
      cprof_pftrace_skip (trace, "block", "compressed packets are compressed again");
      break;
    case PACKET_ZSTD_COMPRESSED:
      cprof_pftrace_skip (trace, "block",
                          "packets are compressed with zstd, which `traceconv decompress_packets` "
                          "undoes");
      break;
    default:
      count_other (self, packet->content.number);
    }
}

static void
read_packet (Walker *self, CprofSlice message, gboolean is_unpacked)
{
  CprofPftrace *trace = self->trace;
  Packet packet = { 0 };

  trace->is_damaged = FALSE;
  trace->n_unpacked_bytes += message.length;
  if (is_unpacked && trace->n_unpacked_bytes % BYTES_PER_REPORT < message.length
      && !cprof_text_input_report (&trace->importer->input))
    return;
  parse_packet (trace, message, &packet);
  if (!trace->is_damaged)
    {
      if (packet.content.number == PACKET_COMPRESSED && !is_unpacked)
        read_block (self, packet.content.bytes);
      else if (update_sequence (self, message, &packet))
        read_content (self, &packet);
      else if (packet.content.number == PACKET_TRACK_DESCRIPTOR)
        cprof_pftrace_describe_track (trace, packet.content.bytes);
      else
        cprof_pftrace_skip (trace, "packet",
                            "the earlier packets that hold its names and its clock are missing");
    }
  if (trace->is_damaged)
    cprof_pftrace_skip (trace, "packet", "a packet is damaged");
}

static void
warn_of_others (Walker *self)
{
  CprofImporter *importer = self->trace->importer;
  g_autoptr (GString) kinds = g_string_new (NULL);
  uint64_t total = 0;

  for (size_t i = 0; i < G_N_ELEMENTS (others); i++)
    if (self->n_others[i] > 0)
      {
        g_string_append_printf (kinds, "%s%" G_GUINT64_FORMAT " %s", total > 0 ? ", " : "",
                                self->n_others[i], others[i].name);
        total += self->n_others[i];
      }
  if (total == 0)
    return;
  g_string_prepend (kinds, total == 1 ? " packet (" : " packets (");
  g_string_append_c (kinds, ')');
  cprof_importer_warn (importer, "import.kinds", (CprofInputPosition){ self->first_other_byte },
                       "cprof reads Perfetto's track events and stack samples; skipped "
                       "%" G_GUINT64_FORMAT " other%s",
                       total, kinds->str);
  if (!self->trace->has_events && importer->skips->len == 0)
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_EMPTY, 0,
                         "this Perfetto trace has no track events and no stack samples, only "
                         "%" G_GUINT64_FORMAT " other%s; record the track_event data source",
                         total, kinds->str);
}

static void
warn_of_end (CprofPftrace *trace, CprofProtobufStatus status)
{
  const char *what = status == CPROF_PROTOBUF_CUT
                         ? "the file is cut off inside a packet; later events may be missing"
                         : "no packet starts here, so the file is damaged; the rest is missing";

  /* Damage to gzip is the cause, and has its own warning. */
  if (trace->importer->input.damage != NULL)
    return;
  cprof_catalog_info (trace->catalog)->state = CPROF_STATE_CUT;
  cprof_importer_warn (trace->importer, "import.cut", (CprofInputPosition){ trace->byte }, "%s",
                       what);
  if (!trace->has_events)
    cprof_importer_fail (trace->importer, CPROF_TRACE_ERROR_INVALID, trace->byte,
                         "%s, and no event comes before it", what);
}

void
cprof_pftrace_read_packets (CprofPftrace *trace, uint64_t stop_offset)
{
  CprofTextInput *input = &trace->importer->input;
  CprofProtobufStatus status = CPROF_PROTOBUF_END;
  Walker self = { trace };
  CprofProtobufField field;

  /* 32 more window bits take gzip's header as well as zlib's. */
  if (inflateInit2 (&self.inflater, MAX_WBITS + 32) != Z_OK)
    g_error ("out of memory");
  cprof_text_input_seek (input, 0);
  trace->n_unpacked_bytes = 0;
  while ((trace->byte = cprof_text_input_offset (input) + 1) <= stop_offset)
    {
      /* Looking first keeps rubbish from passing for a packet that is too long. */
      if (input->next < input->end && *input->next != (TRACE_PACKET << 3 | CPROF_WIRE_BYTES))
        status = CPROF_PROTOBUF_DAMAGED;
      else
        status = cprof_protobuf_read_field (input, &field);
      if (status != CPROF_PROTOBUF_FIELD)
        break;
      if (field.number != TRACE_PACKET || field.type != CPROF_WIRE_BYTES)
        {
          status = CPROF_PROTOBUF_DAMAGED;
          break;
        }
      read_packet (&self, field.bytes, FALSE);
    }

  if (!trace->is_surveying && input->error == NULL)
    {
      if (status == CPROF_PROTOBUF_CUT || status == CPROF_PROTOBUF_DAMAGED)
        warn_of_end (trace, status);
      warn_of_others (&self);
      if (self.n_gaps > 0)
        cprof_importer_warn (trace->importer, "import.gaps",
                             (CprofInputPosition){ self.first_gap_byte },
                             "Perfetto lost packets in %" G_GUINT64_FORMAT
                             " place%s, so sections there may be missing or too long; record with "
                             "a larger buffer",
                             self.n_gaps, self.n_gaps == 1 ? "" : "s");
    }
  cprof_pftrace_forget_sequences (trace);
  inflateEnd (&self.inflater);
  g_free (self.block);
}
