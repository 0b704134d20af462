/* A call-frame rule: how to get the caller's registers at one address, in a form that is quick to
 * apply and does not depend on libdw's memory. */
#pragma once

#include "sampling/expression.h"

typedef struct CprofRule CprofRule;

typedef enum
{
  CPROF_RULE_NONE, /* the code has no call-frame information */
  CPROF_RULE_CALL,
  CPROF_RULE_SIGNAL,    /* the caller was interrupted, and made no call */
  CPROF_RULE_OUTERMOST, /* the thread began here */
} CprofRuleKind;

/* These return NULL if there is no rule or no memory. Free a rule with free(). */
CprofRule *cprof_rule_new_from_cfi (const CprofArch *arch, Dwarf_CFI *cfi, uint64_t address);
CprofRule *cprof_rule_new_sigreturn (const CprofArch *arch);
/* A rule that cannot be applied: CPROF_RULE_NONE or CPROF_RULE_OUTERMOST. */
CprofRule *cprof_rule_new_empty (CprofRuleKind kind);

CprofRuleKind cprof_rule_kind (const CprofRule *rule);

/* Turns @registers into the caller's. Returns false, leaving them undefined, if its program
 * counter or stack pointer cannot be had. */
bool cprof_rule_apply (const CprofRule *rule, const CprofArch *arch, const CprofStackCopy *stack,
                       CprofRegisters *registers);

/* Works the stack pointer out from the frame pointer, if the function keeps a frame record. */
void cprof_rule_recover_sp (const CprofRule *rule, const CprofArch *arch,
                            CprofRegisters *registers);
