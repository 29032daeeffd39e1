/*
 * Loads for monitors to watch. Each prints "ready" once it is set up.
 *   crowd idle PROCESSES THREADS ACTIVE   one in ACTIVE of all threads wakes every 100 ms
 *   crowd ping-pong                       two threads on one CPU; answers each number of rounds with their nanoseconds
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
	STACK_BYTES = 128 << 10
};

static int there[2], back[2];

static void *idle(void *is_active)
{
	for (;;)
		if (is_active ? usleep(100000) : pause())
			continue;
	return NULL;
}

static void run_process(long first, long threads, long active, int ready_fd)
{
	pthread_attr_t attributes;
	pthread_t thread;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (long n = first + 1; n < first + threads; n++)
		if (pthread_create(&thread, &attributes, idle, (n + 1) % active ? NULL : &thread) != 0)
			exit(3);
	close(ready_fd);
	idle((first + 1) % active ? NULL : &thread);
}

static int stand_idle(long processes, long threads, long active)
{
	char nothing = 0;

	if (pipe(there) < 0)
		return 3;
	for (long i = 0; i < processes; i++)
		if (fork() == 0)
			run_process(i * threads, threads, active, there[1]);
	close(there[1]);
	if (read(there[0], &nothing, 1) < 0)
		return 3;
	puts("ready");
	fflush(stdout);
	return pause();
}

static void *answer(void *unused)
{
	prctl(PR_SET_NAME, "pong");
	for (char ball = 0; read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1;)
		;
	return unused;
}

static int play(void)
{
	struct timespec times[2];
	pthread_t thread;
	cpu_set_t one;
	char line[32];

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof one, &one) < 0 || pipe(there) < 0 || pipe(back) < 0)
		return 3;
	pthread_create(&thread, NULL, answer, NULL);
	puts("ready");
	while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
		clock_gettime(CLOCK_MONOTONIC, &times[0]);
		for (long left = strtol(line, NULL, 10); left > 0; left--)
			if (write(there[1], line, 1) != 1 || read(back[0], line, 1) != 1)
				return 3;
		clock_gettime(CLOCK_MONOTONIC, &times[1]);
		printf("%ld\n", (times[1].tv_sec - times[0].tv_sec) * 1000000000 + times[1].tv_nsec - times[0].tv_nsec);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 5 && strcmp(argv[1], "idle") == 0)
		return stand_idle(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10));
	return argc == 2 && strcmp(argv[1], "ping-pong") == 0 ? play() : 2;
}
