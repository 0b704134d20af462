/* Says why the preloaded library left programs alone. */
#include "sampling/left-alone.h"

#include <stdbool.h>
#include <stdio.h>

#define WHOLLY ", with no samples: "
#define TRY_PERF "; see `cprof doctor` to enable perf"

/* Each text follows "PROGRAM is left alone". */
static const struct
{
  const char *key;
  const char *text;
} wordings[CPROF_N_REASONS] = {
  [CPROF_REASON_STATIC] = { "preload.static",
                            WHOLLY "it is statically linked, and static and setuid "
                                   "programs load no preloaded library" TRY_PERF },
  [CPROF_REASON_GO] = { "preload.go", WHOLLY "it is a Go program, whose runtime keeps signals and "
                                             "threads to itself" TRY_PERF },
  [CPROF_REASON_FOREIGN] = { "preload.foreign", WHOLLY
                             "it is a 32-bit program or one for another CPU, so neither it nor its "
                             "children get the preloaded library" TRY_PERF },
  [CPROF_REASON_SETUID] = { "preload.setuid",
                            WHOLLY "it is setuid or setgid, so it loads no preloaded library" },
  [CPROF_REASON_ENVIRONMENT] = { "preload.environment",
                                 WHOLLY "it was started without cprof's LD_PRELOAD "
                                        "or " CPROF_MAILBOX_VARIABLE TRY_PERF },
  [CPROF_REASON_UNREACHABLE] = { "preload.unreachable", WHOLLY
                                 "it runs as another user, or under another root or /proc, from "
                                 "where it cannot reach cprof" },
  [CPROF_REASON_UNWATCHED_CHILDREN] = { "preload.children",
                                        ", and so is any program that it starts, since this "
                                        "machine's "
                                        "32-bit loader would complain of the preloaded library" },
  [CPROF_REASON_SANITIZER] = { "preload.sanitizer", WHOLLY
                               "ThreadSanitizer, MemorySanitizer and HWAddressSanitizer cannot "
                               "share a process with the preloaded library" TRY_PERF },
  [CPROF_REASON_SECCOMP] = { "preload.seccomp",
                             " from when it has a seccomp filter, which might kill it for a system "
                             "call of the preloaded library" TRY_PERF },
  [CPROF_REASON_LOCKED_MEMORY] = { "preload.mlockall",
                                   " from its call of mlockall, since cprof's buffers would count "
                                   "against the limit on locked memory (`ulimit -l`)" },
  [CPROF_REASON_ADDRESS_SPACE] = { "preload.memory",
                                   " from when its address space (`ulimit -v`) has too little room "
                                   "for cprof's buffers" },
  [CPROF_REASON_SIGNAL] = { "preload.signal", " from when it ignores or uses SIGURG, which the CPU "
                                              "timers need" TRY_PERF },
  [CPROF_REASON_SIGNAL_STACK] = { "preload.sigaltstack",
                                  " in threads whose signal stack (sigaltstack) is too small for "
                                  "the CPU timers' signal" TRY_PERF },
  [CPROF_REASON_NO_TIMER] = { "preload.timer", " in threads for which the kernel refused a CPU "
                                               "timer; see `ulimit -i`" },
  [CPROF_REASON_SANITIZED_HEAP] = { "heap.sanitizer",
                                    " by --heap: its allocator is a sanitizer's" },
  [CPROF_REASON_OWN_ALLOCATOR] = { "heap.allocator",
                                   " by --heap, but for its pools and mappings: its malloc is "
                                   "linked into it, or is preloaded ahead of cprof's" },
  [CPROF_REASON_NAMESPACE] = { "heap.namespace", " by --heap: it runs in another PID or time "
                                                 "namespace; run cprof in there" },
  [CPROF_REASON_UNSEEN_FREES] = { "heap.unseen",
                                  " by --heap where it empties a whole arena, or frees by a "
                                  "function that cannot be followed: those blocks seem to leak" },
};

static const char *
name_hooks (uint32_t features)
{
  if (!(features & CPROF_FEATURE_HEAP))
    return " by --locks";
  return features == CPROF_FEATURE_HEAP ? " by --heap" : " by --heap and --locks";
}

const char *
cprof_left_alone_explain (const CprofMailbox *mailbox, CprofReason reason, char *message,
                          size_t size)
{
  CprofReasonNote note = mailbox->notes[reason];
  const char *text = wordings[reason].text, *advice;
  bool is_for_hooks = !(mailbox->features & CPROF_FEATURE_TIMERS) && reason < CPROF_REASON_SIGNAL;

  if (!note.is_used || wordings[reason].key == NULL)
    return NULL;
  /* Beside perf, it loses no samples. */
  advice = is_for_hooks ? strstr (text, TRY_PERF) : NULL;
  if (is_for_hooks && strncmp (text, WHOLLY, strlen (WHOLLY)) == 0)
    text = strchr (text, ':');
  snprintf (message, size, "%.*s%s is left alone%s%.*s", (int) sizeof note.program, note.program,
            note.has_others ? ", among others," : "",
            is_for_hooks ? name_hooks (mailbox->features) : "",
            (int) (advice != NULL ? (size_t) (advice - text) : strlen (text)), text);
  return wordings[reason].key;
}
