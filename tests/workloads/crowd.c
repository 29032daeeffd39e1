/*
 * Loads for monitors to watch. Each prints "ready" once it is set up.
 *   crowd idle PROCESSES THREADS ACTIVE   one in ACTIVE of all threads wakes every 100 ms
 *   crowd ping-pong                       two threads on one CPU, which wake each other in each round
 *   crowd light THREADS                   each thread wakes every 20 ms; a round is one such waking
 *   crowd births MICROSECONDS             each round starts a thread that runs for so long
 *   crowd busy                            one thread; a round is a thousand turns of a loop
 * The last four answer each number of rounds with the CPU time that those took, in nanoseconds.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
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
static atomic_long wakings_left;
static sem_t have_woken;
static long lifetime_ns;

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

static long read_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int serve_rounds(void (*run)(long rounds))
{
	char line[32];

	puts("ready");
	while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
		long before_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID);

		run(strtol(line, NULL, 10));
		printf("%ld\n", read_ns(CLOCK_PROCESS_CPUTIME_ID) - before_ns);
	}
	return 0;
}

static void rally(long rounds)
{
	for (char ball = 0; rounds > 0; rounds--)
		if (write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1)
			exit(3);
}

static int play(void)
{
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof one, &one) < 0 || pipe(there) < 0 || pipe(back) < 0)
		return 3;
	pthread_create(&thread, NULL, answer, NULL);
	return serve_rounds(rally);
}

static void *wake_often(void *unused)
{
	for (;;) {
		usleep(20000);
		if (atomic_fetch_sub(&wakings_left, 1) == 1)
			sem_post(&have_woken);
	}
	return unused;
}

static void await_wakings(long rounds)
{
	wakings_left = rounds;
	sem_wait(&have_woken);
}

static int wake_lightly(long threads)
{
	sem_init(&have_woken, 0, 0);
	for (pthread_t thread; threads-- > 0; usleep(100))
		if (pthread_create(&thread, NULL, wake_often, NULL) != 0)
			return 3;
	return serve_rounds(await_wakings);
}

static void *live_briefly(void *unused)
{
	for (long end_ns = read_ns(CLOCK_MONOTONIC) + lifetime_ns; read_ns(CLOCK_MONOTONIC) < end_ns;)
		;
	return unused;
}

static void give_births(long rounds)
{
	for (pthread_t thread; rounds-- > 0; pthread_join(thread, NULL))
		if (pthread_create(&thread, NULL, live_briefly, NULL) != 0)
			exit(3);
}

static void spin(long rounds)
{
	for (volatile long turns = 1000 * rounds; turns > 0; turns--)
		;
}

int main(int argc, char **argv)
{
	if (argc == 5 && strcmp(argv[1], "idle") == 0)
		return stand_idle(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10));
	if (argc == 3 && strcmp(argv[1], "light") == 0)
		return wake_lightly(strtol(argv[2], NULL, 10));
	if (argc == 3 && strcmp(argv[1], "births") == 0) {
		lifetime_ns = 1000 * strtol(argv[2], NULL, 10);
		return serve_rounds(give_births);
	}
	if (argc == 2 && strcmp(argv[1], "busy") == 0)
		return serve_rounds(spin);
	return argc == 2 && strcmp(argv[1], "ping-pong") == 0 ? play() : 2;
}
