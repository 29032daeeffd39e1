/* The names of the system calls of the architecture that pfmtop was built for. Any thread may ask. */
#pragma once

/* The name of a system call; NULL if the headers that pfmtop was built with lack it. */
const char *syscall_names_find(long number);
