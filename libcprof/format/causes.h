/* The properties in which the sampler says why stacks are cut or code has no names. */
#pragma once

/* The commonest cause of cut stacks: one of those below, or the path of a module that has no
 * call-frame rules. The last value counts. */
#define CPROF_KEY_CUT "record.cut"
#define CPROF_CAUSE_DEPTH "depth"
#define CPROF_CAUSE_MAX_DEPTH "max-depth"
#define CPROF_CAUSE_HOLE "hole"
#define CPROF_CAUSE_JIT "jit"
#define CPROF_CAUSE_OTHER "other"

/* Present if stacks of blocked threads were cut for want of a register. */
#define CPROF_KEY_CUT_WAITS "record.cut-waits"

/* The path of a module whose file could not be read. It may repeat. */
#define CPROF_KEY_UNREADABLE "record.unreadable"
