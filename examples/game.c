/* A small game loop with four faults to find in the viewer:
 *
 *   - one line of an inlined function takes most of the CPU time,
 *   - one frame among 500 is slow, because of one of its children,
 *   - the workers queue up for a lock,
 *   - memory grows in one phase.
 *
 * Record it with `cprof record -- ./game [FRAMES]`. */
#include <cprof.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define N_WORKERS 3
#define N_BODIES 480
#define GRAVITY 0.9f
#define REPULSION 1e-8f
#define SCREEN_SIDE 256
#define TILE_BYTES (512 << 10)
#define MAZE_SIDE 1400

typedef struct
{
  float x, y;
  float speed_x, speed_y;
} Body;

typedef struct Tile
{
  struct Tile *next;
  unsigned char heights[TILE_BYTES];
} Tile;

static Body bodies[N_BODIES];
static Body moved[N_BODIES];
static unsigned char screen[SCREEN_SIDE][SCREEN_SIDE];
static Tile *tiles;
static pthread_barrier_t step_barrier;
static pthread_mutex_t score_lock = PTHREAD_MUTEX_INITIALIZER;
static double score;
static int n_frames = 500;

static inline __attribute__ ((always_inline)) float
attraction (float dx, float dy)
{
  float squared = dx * dx + dy * dy + 4;

  return 1 / squared / sqrtf (squared) / (1 + 0.01f / sqrtf (squared)) * GRAVITY - REPULSION;
}

static __attribute__ ((noinline)) void
move_bodies (int first, int end)
{
  CPROF_SECTION_IN ("physics", "move bodies");

  for (int i = first; i < end; i++)
    {
      Body body = bodies[i];

      for (int j = 0; j < N_BODIES; j++)
        {
          float dx = bodies[j].x - body.x;
          float dy = bodies[j].y - body.y;
          float pull = attraction (dx, dy);

          body.speed_x += dx * pull;
          body.speed_y += dy * pull;
        }
      body.x += body.speed_x * 0.1f;
      body.y += body.speed_y * 0.1f;
      moved[i] = body;
    }
}

/* Stands for a request to a score server. */
static void
send_score (void)
{
  nanosleep (&(struct timespec){ .tv_nsec = 700000 }, NULL);
}

static __attribute__ ((noinline)) void
update_score (int first, int end)
{
  CPROF_SECTION_IN ("logic", "update score");

  pthread_mutex_lock (&score_lock);
  for (int i = first; i < end; i++)
    score += fabsf (moved[i].speed_x) + fabsf (moved[i].speed_y);
  send_score (); /* while it holds the lock */
  pthread_mutex_unlock (&score_lock);
}

static void *
run_worker (void *data)
{
  int number = *(const int *) data;
  int first = number * N_BODIES / N_WORKERS;
  int end = (number + 1) * N_BODIES / N_WORKERS;
  char name[32];

  snprintf (name, sizeof name, "worker %d", number + 1);
  pthread_setname_np (pthread_self (), name);
  for (int frame = 0; frame < n_frames; frame++)
    {
      pthread_barrier_wait (&step_barrier);
      move_bodies (first, end);
      update_score (first, end);
      pthread_barrier_wait (&step_barrier);
    }
  return NULL;
}

/* Finds the cheapest way across a maze whose walls follow from the screen. */
static __attribute__ ((noinline)) unsigned
find_path (int side)
{
  CPROF_SECTION_IN ("logic", "find path");
  unsigned costs[MAZE_SIDE] = { 0 };

  cprof_annotate ("%d by %d cells", side, side);
  for (int pass = 0; pass < 24; pass++)
    for (int y = 0; y < side; y++)
      for (int x = 1; x < side; x++)
        {
          unsigned cheaper = costs[x - 1] < costs[x] ? costs[x - 1] : costs[x];

          costs[x] = cheaper + screen[y % SCREEN_SIDE][x % SCREEN_SIDE] + 1;
        }
  return costs[side - 1];
}

static __attribute__ ((noinline)) int
draw (void)
{
  CPROF_SECTION_IN ("graphics", "draw");
  int n_visible = 0;

  {
    CPROF_SECTION_IN ("graphics", "fade trails");

    for (int y = 0; y < SCREEN_SIDE; y++)
      for (int x = 1; x < SCREEN_SIDE; x++)
        screen[y][x] = (screen[y][x] * 3 + screen[y][x - 1]) / 5;
  }
  for (int i = 0; i < N_BODIES; i++)
    if (bodies[i].x >= 0 && bodies[i].x < SCREEN_SIDE && bodies[i].y >= 0
        && bodies[i].y < SCREEN_SIDE)
      {
        screen[(int) bodies[i].y][(int) bodies[i].x] = 255;
        n_visible++;
      }
  return n_visible;
}

/* Nothing frees the tiles that the player has left behind. */
static __attribute__ ((noinline)) void
load_tile (int frame)
{
  CPROF_SECTION_IN ("assets", "load tile");
  Tile *tile = malloc (sizeof *tile);

  if (tile == NULL)
    return;
  memset (tile->heights, frame, sizeof tile->heights);
  tile->next = tiles;
  tiles = tile;
}

static void
play_frame (int frame, int streams_tiles)
{
  {
    CPROF_SECTION_IN ("physics", "simulate");

    pthread_barrier_wait (&step_barrier);
    pthread_barrier_wait (&step_barrier);
    memcpy (bodies, moved, sizeof bodies);
  }

  /* Once, an enemy's goal lies at the far end of the map. */
  score += find_path (frame == n_frames * 2 / 3 ? MAZE_SIDE : 64) % 2;
  if (streams_tiles)
    load_tile (frame);
  cprof_plot ("visible bodies", draw ());
  cprof_frame ();
}

static void
play (void)
{
  static const char *const levels[] = { "village", "forest", "caves", "harbour", "castle" };
  const int n_levels = sizeof levels / sizeof levels[0];
  char label[32];

  cprof_snapshot_process ("start");
  cprof_frame ();
  for (int level = 0; level < n_levels; level++)
    {
      cprof_mark ("next level");
      cprof_async_begin ("level", level);
      for (int frame = level * n_frames / n_levels; frame < (level + 1) * n_frames / n_levels;
           frame++)
        play_frame (frame, level == 1);
      cprof_async_end ("level", level);
      snprintf (label, sizeof label, "after %s", levels[level]);
      cprof_snapshot_process (label);
    }
}

int
main (int argc, char **argv)
{
  pthread_t workers[N_WORKERS];
  int numbers[N_WORKERS];

  if (argc > 1)
    n_frames = (int) strtol (argv[1], NULL, 10);
  if (argc > 2 || n_frames < 1 || n_frames > 1000000)
    {
      fprintf (stderr, "usage: game [FRAMES]\n");
      return 2;
    }

  for (int i = 0; i < N_BODIES; i++)
    bodies[i] = (Body){ .x = i * 37 % SCREEN_SIDE, .y = i * 101 % (SCREEN_SIDE - 5) };
  pthread_barrier_init (&step_barrier, NULL, N_WORKERS + 1);
  for (int i = 0; i < N_WORKERS; i++)
    {
      numbers[i] = i;
      if (pthread_create (&workers[i], NULL, run_worker, &numbers[i]) != 0)
        {
          fprintf (stderr, "game: cannot start a thread\n");
          return 1;
        }
    }

  play ();
  for (int i = 0; i < N_WORKERS; i++)
    pthread_join (workers[i], NULL);
  printf ("%d frames, score %.0f\n", n_frames, score);
  return 0;
}
