/* Light, dark and high-contrast colours that sit well beside libadwaita's. */
#include "chart/theme.h"

static const CprofTheme themes[2][2] = {
  {
      { .background = 0xffffff,
        .heading = 0xf5f5f6,
        .grid = 0xefeff0,
        .border = 0xdcdcde,
        .text = 0x2e2e32,
        .dim_text = 0x68686d,
        .accent = 0x1c71d8,
        .alert = 0xe01b24,
        .memory = 0x26a269,
        .running = 0x4f9d84,
        .blocked = 0xd9dce2,
        .preempted = 0xf3dfbd },
      { .is_high_contrast = TRUE,
        .background = 0xffffff,
        .heading = 0xf0f0f0,
        .grid = 0xcccccc,
        .border = 0x6e6e6e,
        .text = 0x000000,
        .dim_text = 0x262626,
        .accent = 0x1a5fb4,
        .alert = 0xc01c28,
        .memory = 0x1b7a4e,
        .running = 0x1f6b53,
        .blocked = 0xd0d4dc,
        .preempted = 0xf0cf98 },
  },
  {
      { .is_dark = TRUE,
        .background = 0x1e1e1e,
        .heading = 0x292929,
        .grid = 0x2b2b2b,
        .border = 0x414141,
        .text = 0xf2f2f2,
        .dim_text = 0xaaaaad,
        .accent = 0x78aeed,
        .alert = 0xff7b63,
        .memory = 0x57e389,
        .running = 0x55ad90,
        .blocked = 0x3d4047,
        .preempted = 0x574a35 },
      { .is_dark = TRUE,
        .is_high_contrast = TRUE,
        .background = 0x1e1e1e,
        .heading = 0x2e2e2e,
        .grid = 0x4a4a4a,
        .border = 0x9a9a9a,
        .text = 0xffffff,
        .dim_text = 0xe6e6e6,
        .accent = 0x99c1f1,
        .alert = 0xff938c,
        .memory = 0x8ff0a4,
        .running = 0x7fd8ba,
        .blocked = 0x464a53,
        .preempted = 0x6b5634 },
  },
};

const CprofTheme *
cprof_theme_get (gboolean dark, gboolean high_contrast)
{
  return &themes[dark != FALSE][high_contrast != FALSE];
}
