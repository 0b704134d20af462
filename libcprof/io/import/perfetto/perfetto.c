/* Knows a Perfetto trace by its first packets, and runs the passes over it. */
#include "io/import/perfetto/perfetto.h"

#define N_SNIFFED_PACKETS 8
/* How much of the import is done after the survey, and after the second pass. */
#define SURVEY_SHARE 0.4
#define READING_SHARE 0.95

/* Whether only a packet of Perfetto's would have @field. pprof's first message has numbers in its
 * fields 1 and 2. */
static gboolean
is_telling (const CprofProtobufField *field)
{
  if (field->number == PACKET_TIMESTAMP || field->number == PACKET_SEQUENCE_ID)
    return field->type == CPROF_WIRE_VARINT;
  return field->type == CPROF_WIRE_BYTES;
}

gboolean
cprof_perfetto_sniff (const CprofTextInput *input)
{
  CprofProtobufReader file = cprof_protobuf_reader (cprof_slice (input->next, input->end));
  gboolean has_telling_field = FALSE;
  CprofProtobufField packet;

  for (int i = 0; i < N_SNIFFED_PACKETS && cprof_protobuf_read_head (&file, &packet)
                  && packet.number == TRACE_PACKET && packet.type == CPROF_WIRE_BYTES;
       i++)
    {
      /* A packet may go on past the window, or past the end of a file that was cut. */
      size_t n_seen = MIN (packet.bytes.length, (size_t) (file.end - file.next));
      CprofProtobufReader fields = { file.next, file.next + n_seen };
      gboolean is_telling_here = FALSE;
      CprofProtobufField field;

      while (cprof_protobuf_next (&fields, &field))
        is_telling_here |= is_telling (&field);
      if (fields.is_damaged && n_seen == packet.bytes.length)
        break;
      if (fields.is_damaged && cprof_protobuf_read_head (&fields, &field))
        is_telling_here |= field.number >= PACKET_CLOCK_SNAPSHOT && is_telling (&field)
                           && field.bytes.length < packet.bytes.length;
      has_telling_field |= is_telling_here;
      file.next += n_seen;

      /* Text that starts with a blank line may pass for a packet, but it has no such bytes. */
      for (const char *p = input->next; has_telling_field && p < (const char *) file.next; p++)
        if ((unsigned char) *p < '\t')
          return TRUE;
    }
  return FALSE;
}

static void
survey (CprofPftrace *self)
{
  CprofImporter *importer = self->importer;

  importer->first_ns = INT64_MAX;
  importer->last_ns = INT64_MIN;
  cprof_map_clear (&self->sample_lanes, g_free);
  for (guint i = 0; i < self->track_list->len; i++)
    {
      CprofPftraceTrack *track = self->track_list->pdata[i];

      track->edges = track->marks = (CprofPftraceLane){ 0 };
    }
  cprof_pftrace_read_packets (self, UINT64_MAX);
  self->are_clocks_known = TRUE;
}

static void
push_all (CprofPftrace *self)
{
  CprofImporter *importer = self->importer;
  /* A file that is still being written has grown since. */
  uint64_t stop_offset = importer->input.end_offset;

  self->has_events = importer->has_content;
  if (self->has_events)
    cprof_catalog_info (self->catalog)->origin_wall_ns =
        cprof_pftrace_wall_time (self, importer->first_ns);
  else
    importer->first_ns = importer->last_ns = 0;
  /* cprof's own times count from the start of the recording. */
  if (self->is_own)
    importer->first_ns = MIN (importer->first_ns, 0);
  importer->has_content = FALSE;

  self->is_surveying = FALSE;
  cprof_pftrace_place_tracks (self);
  if (self->about != NULL)
    cprof_pftrace_apply_about (self);
  else if (self->is_own)
    {
      cprof_catalog_info (self->catalog)->state = CPROF_STATE_CUT;
      cprof_catalog_warn (self->catalog, "import.cut",
                          "the file is cut off; later events may be missing");
    }
  self->output = cprof_pftrace_output_new (importer);
  importer->input.progress_start = SURVEY_SHARE;
  importer->input.progress_share = READING_SHARE - SURVEY_SHARE;
  cprof_pftrace_read_packets (self, stop_offset);
  importer->input.progress_share = READING_SHARE;
  cprof_pftrace_output_finish (self->output, self->track_list);
  if (self->about != NULL)
    cprof_pftrace_apply_unsampled (self);
}

static void
free_track (gpointer track)
{
  g_free (((CprofPftraceTrack *) track)->life);
  g_free (track);
}

void
cprof_perfetto_read (CprofImporter *importer)
{
  CprofPftrace self = {
    .importer = importer,
    .catalog = importer->catalog,
    .is_surveying = TRUE,
    .track_list = g_ptr_array_new_with_free_func (free_track),
    .text = g_string_new (NULL),
    .numbers = { g_array_new (FALSE, FALSE, sizeof (uint64_t)),
                 g_array_new (FALSE, FALSE, sizeof (uint64_t)) },
  };

  importer->input.progress_share = SURVEY_SHARE;
  survey (&self);
  if (self.has_late_clock && importer->input.error == NULL)
    {
      importer->input.progress_start = SURVEY_SHARE;
      importer->input.progress_share = 0;
      survey (&self);
    }
  if (importer->input.error == NULL)
    push_all (&self);

  cprof_pftrace_forget_clocks (&self);
  cprof_map_clear (&self.tracks, NULL);
  cprof_map_clear (&self.process_names, NULL);
  cprof_map_clear (&self.thread_tracks, NULL);
  cprof_map_clear (&self.listed_processes, NULL);
  cprof_map_clear (&self.listed_threads, NULL);
  cprof_map_clear (&self.sites, NULL);
  cprof_map_clear (&self.sample_lanes, g_free);
  cprof_name_cache_clear (&self.demangled);
  g_ptr_array_unref (self.track_list);
  g_string_free (self.text, TRUE);
  g_array_unref (self.numbers[0]);
  g_array_unref (self.numbers[1]);
  g_clear_pointer (&self.about, g_bytes_unref);
}
