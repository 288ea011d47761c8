/* Each takes its own arguments, and returns the exit status. */
#pragma once

int profile_command(int argc, char **argv);
int list_command(int argc, char **argv);
int report_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int merge_command(int argc, char **argv);
int doctor_command(int argc, char **argv);
