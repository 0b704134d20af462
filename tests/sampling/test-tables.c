/* The hash table and the address space, against plain models of them. */
#include "sampling/space.h"
#include "tests.h"

static void
test_map_matches_an_array (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  uint64_t model[500] = { 0 };
  CprofMap map = { 0 };

  for (int i = 1; i < 50000; i++)
    {
      uint64_t key = g_rand_int_range (rand, 0, G_N_ELEMENTS (model));

      g_assert_cmpuint (cprof_map_find (&map, key << 32)->number, ==, model[key]);
      model[key] = g_rand_boolean (rand) ? i : 0;
      if (model[key] != 0)
        g_assert_true (cprof_map_set_number (&map, key << 32, i));
      else
        cprof_map_remove (&map, key << 32);
    }
  cprof_map_clear (&map, NULL);
}

static void
test_newer_mappings_cover_older (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  CprofImageSet *images = cprof_image_set_new (cprof_arch_native ());
  CprofImage *image = cprof_image_set_get (images, &(CprofImageName){ "/no/such/file" }, 0);
  uint64_t offsets[240] = { 0 }; /* in the file, of each address */
  CprofSpace space = { 0 };

  g_assert_true (image->is_missing);
  for (uint64_t i = 1; i < 200; i++)
    {
      uint64_t start = g_rand_int_range (rand, 0, 200), size = g_rand_int_range (rand, 0, 40);

      g_assert_true (cprof_space_map (&space, start, size, i * 1000, image));
      for (uint64_t j = 0; j < size; j++)
        offsets[start + j] = i * 1000 + j;
      for (uint64_t address = 0; address < G_N_ELEMENTS (offsets); address++)
        {
          const CprofMapping *mapping = cprof_space_find (&space, address);

          g_assert_cmpuint (mapping != NULL ? address - mapping->bias : 0, ==, offsets[address]);
        }
    }
  cprof_space_clear (&space);
  cprof_image_set_free (images);
}

static void
test_another_build_is_not_used (void)
{
  CprofImageSet *images = cprof_image_set_new (cprof_arch_native ());
  CprofImage *right = cprof_image_set_get (images, &(CprofImageName){ WORKLOAD }, 0);
  CprofImageName other_id = { WORKLOAD, (const uint8_t *) "12345678901234567890", 20 };

  g_assert_false (right->is_missing);
  g_assert_true (cprof_image_set_get (images, &other_id, 0)->is_missing);
  g_assert_true (
      cprof_image_set_get (images, &(CprofImageName){ WORKLOAD, .inode = 1 }, 0)->is_missing);
  cprof_image_set_free (images);
}

void
cprof_test_add_tables (void)
{
  g_test_add_func ("/sampling/map/matches-an-array", test_map_matches_an_array);
  g_test_add_func ("/sampling/space/newer-mappings-cover-older", test_newer_mappings_cover_older);
  g_test_add_func ("/sampling/image/another-build-is-not-used", test_another_build_is_not_used);
}
