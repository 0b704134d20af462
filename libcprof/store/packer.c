/* Finds the lowest free row in logarithmic time. */
#include "store/packer.h"

static void
grow (CprofPacker *self)
{
  size_t n_leaves = MAX (1, self->n_leaves * 2);
  int64_t *ends_ns = g_new0 (int64_t, 2 * n_leaves);

  for (size_t i = 0; i < self->n_leaves; i++)
    ends_ns[n_leaves + i] = self->ends_ns[self->n_leaves + i];
  for (size_t i = n_leaves - 1; i > 0; i--)
    ends_ns[i] = MIN (ends_ns[2 * i], ends_ns[2 * i + 1]);
  g_free (self->ends_ns);
  *self = (CprofPacker){ ends_ns, (uint32_t) n_leaves };
}

uint32_t
cprof_packer_place (CprofPacker *self, int64_t start_ns, int64_t end_ns)
{
  size_t leaf = 1;

  if (self->n_leaves == 0 || self->ends_ns[1] > start_ns)
    grow (self);
  while (leaf < self->n_leaves)
    leaf = 2 * leaf + (self->ends_ns[2 * leaf] > start_ns);

  self->ends_ns[leaf] = end_ns;
  for (size_t i = leaf / 2; i > 0; i /= 2)
    self->ends_ns[i] = MIN (self->ends_ns[2 * i], self->ends_ns[2 * i + 1]);
  return (uint32_t) (leaf - self->n_leaves);
}

void
cprof_packer_clear (CprofPacker *self)
{
  g_free (self->ends_ns);
  *self = (CprofPacker){ 0 };
}
