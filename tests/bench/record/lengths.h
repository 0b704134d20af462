/* What a section costs when it holds some work. */
#pragma once

/* Prints the time that sections of about @length_us add to a loop, and their size in the trace. */
void cprof_bench_section_length (int length_us);
