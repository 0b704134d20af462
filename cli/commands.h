/* The commands of `cprof`. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

int cprof_cmd_record (int argc, char **argv);
int cprof_cmd_report (int argc, char **argv);
int cprof_cmd_annotate (int argc, char **argv);
int cprof_cmd_export (int argc, char **argv);
int cprof_cmd_view (int argc, char **argv);
int cprof_cmd_diff (int argc, char **argv);
int cprof_cmd_merge (int argc, char **argv);
int cprof_cmd_stream (int argc, char **argv);
int cprof_cmd_stat (int argc, char **argv);
int cprof_cmd_doctor (int argc, char **argv);
