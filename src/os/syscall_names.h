/* The names of the system calls of the architecture that pfmtop was built for. Any thread may ask. */
#pragma once

/* NULL if the headers that pfmtop was built with have no such call. */
const char *syscall_names_find(long number);
