/*
 * Calls that are slow for known reasons. Usage: slow_calls ROUNDS. Each round makes 20 quick calls of handle(), one
 * that sleeps, one that computes and one that is preempted, each from a caller of its own. With CALLED_WAITS it waits
 * for a line before the first round and after the last.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
/* After a call, so that it is no jump. */
#define STAY() __asm__ volatile("")

enum request {
	QUICK,
	SLEEPS,
	COMPUTES,
	YIELDS,
};

static const long millisecond = 1000000;
static atomic_int rival_state; /* 1 asks the rival to take the CPU, and 2 says that it has had it. */
static int rival_pipe[2];

static long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 * millisecond + now.tv_nsec;
}

/* Nearly all of it in user mode, in the function that this is inlined into. */
static inline __attribute__((always_inline)) void burn(long ns)
{
	for (long end = cpu_time() + ns; cpu_time() < end;)
		for (int i = 0; i < 100000; i++)
			STAY();
}

KEPT static void parse(void)
{
	burn(millisecond / 2);
}

KEPT static void compress(void)
{
	burn(60 * millisecond);
}

KEPT static void checksum(void)
{
	burn(20 * millisecond);
}

KEPT static void between_calls(void)
{
	burn(20 * millisecond);
}

KEPT static void flush_log(void)
{
	usleep(300000);
	STAY();
}

/* It shares the one CPU of the main thread, and takes 50 ms of that whenever it is asked. */
static void *rival(void *unused)
{
	char byte = 0;

	while (read(rival_pipe[0], &byte, 1) == 1) {
		while (rival_state != 1)
			sched_yield();
		burn(50 * millisecond);
		rival_state = 2;
	}
	return unused;
}

KEPT static void give_way(void)
{
	for (rival_state = 1; rival_state != 2;)
		sched_yield();
}

KEPT static int handle(enum request request, const char *label, const char *secret)
{
	static void (*const steps[][2])(void) = { { parse }, { flush_log }, { compress, checksum }, { give_way } };
	static volatile int handled;

	for (int i = 0; i < 2 && steps[request][i]; i++)
		steps[request][i]();
	return ++handled;
}

KEPT static void serve_quick(const char *secret)
{
	for (int i = 0; i < 20; i++)
		handle(QUICK, "quick", secret);
	STAY();
}

KEPT static void serve_commit(const char *secret)
{
	handle(SLEEPS, "commit", secret);
	STAY();
}

KEPT static void serve_export(const char *secret)
{
	handle(COMPUTES, "export", secret);
	STAY();
}

KEPT static void serve_crowded(const char *secret)
{
	if (write(rival_pipe[1], "", 1) == 1)
		handle(YIELDS, "crowded", secret);
	STAY();
}

int main(int argc, char **argv)
{
	char secret[32];
	pthread_t thread;
	cpu_set_t one;

	/* Only the stack has the whole of it. */
	snprintf(secret, sizeof secret, "password-%d-of-the-stack", 42);
	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	if (argc < 2 || sched_setaffinity(0, sizeof one, &one) != 0 || pipe(rival_pipe) != 0 ||
	    pthread_create(&thread, NULL, rival, NULL) != 0)
		return 2;
	if (getenv("CALLED_WAITS") && (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF))
		return 2;
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		serve_quick(secret);
		serve_commit(secret);
		between_calls();
		serve_export(secret);
		serve_crowded(secret);
	}
	return getenv("CALLED_WAITS") && getchar() == EOF;
}
