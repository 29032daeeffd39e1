/* Functions whose calls are known. Usage: called MODE [NUMBER] [SECOND]. With CALLED_WAITS it first waits for a line.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
/* After a call, so that it is no jump. */
#define STAY() __asm__ volatile("")

enum {
	PAGE = 4096,
	MOST_PAGES = 64,
};

static long number, second;
static char **words;
static volatile long sink;
static jmp_buf landing;

KEPT static void touch(volatile char *start, long pages)
{
	for (long i = 0; i < pages; i++)
		start[i * PAGE] = 1;
}

static char *map_pages(void)
{
	return mmap(NULL, (long)MOST_PAGES * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Call n touches n % 50 new pages. */
static void *touch_in_turn(void *unused)
{
	char *pages = map_pages();

	prctl(PR_SET_NAME, "toucher");
	for (long n = 1; n <= number; n++) {
		touch(pages, n % 50);
		madvise(pages, (long)MOST_PAGES * PAGE, MADV_DONTNEED);
	}
	return unused;
}

static void touch_on_threads(void)
{
	pthread_t threads[MOST_PAGES];

	for (long i = 0; i < second; i++)
		pthread_create(&threads[i], NULL, touch_in_turn, NULL);
	for (long i = 0; i < second; i++)
		pthread_join(threads[i], NULL);
}

KEPT static void tiny(void)
{
	sink++;
}

/* NUMBER calls; with SECOND, that many a second. */
static void repeat(void)
{
	struct timespec due;

	clock_gettime(CLOCK_MONOTONIC, &due);
	for (long i = 1; i <= number; i++) {
		tiny();
		if (!second || i % (second / 100))
			continue;
		due.tv_nsec += 10000000;
		due.tv_sec += due.tv_nsec / 1000000000;
		due.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	}
}

/* Answers each number of calls with their nanoseconds. */
static void time_calls(void)
{
	struct timespec times[2];
	char line[32];

	puts("ready");
	while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
		number = strtol(line, NULL, 10);
		clock_gettime(CLOCK_MONOTONIC, &times[0]);
		repeat();
		clock_gettime(CLOCK_MONOTONIC, &times[1]);
		printf("%ld\n", (times[1].tv_sec - times[0].tv_sec) * 1000000000 + times[1].tv_nsec - times[0].tv_nsec);
	}
}

KEPT static void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	sink++;
}

static void go_deep(void)
{
	recurse(number);
}

KEPT static void leap(long leaves)
{
	if (leaves)
		longjmp(landing, 1);
	sink++;
}

/* Every second call, from the first, never returns. */
static void leap_in_turn(void)
{
	for (volatile long i = 1; i <= number; i++)
		if (!setjmp(landing))
			leap(i % 2);
}

static void on_alarm(int signal)
{
	tiny();
	STAY();
}

/* NUMBER calls, and more in a handler that interrupts them. */
static void interrupt(void)
{
	static volatile long own;
	struct itimerval often = { { 0, 300 }, { 0, 300 } };
	sigset_t all;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (; own < number; own++)
		tiny();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
}

/* NUMBER calls here, in a child, and in the program that a second child becomes. */
static void multiply(void)
{
	int status = 0;

	repeat();
	for (int executes = 0; executes < 2; executes++) {
		if (fork() == 0) {
			if (executes)
				execl(words[0], words[0], "repeat", words[2], NULL);
			repeat();
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			exit(3);
	}
}

static void become_anew(void)
{
	repeat();
	execl(words[0], words[0], "repeat", words[2], NULL);
}

/* Says that it is in there, and returns with the next line. */
KEPT static int await_line(void)
{
	puts("ready");
	fflush(stdout);
	int letter = getchar();

	STAY();
	return letter;
}

static void await_lines(void)
{
	while (await_line() != EOF)
		;
}

KEPT static void finish(void)
{
	sink--;
}

/* Between tiny() and finish(), round n touches n % 50 pages. */
static void span(void)
{
	char *pages = map_pages();

	for (long n = 1; n <= number; n++) {
		tiny();
		touch(pages, n % 50);
		finish();
		madvise(pages, (long)MOST_PAGES * PAGE, MADV_DONTNEED);
	}
}

KEPT static void nap(long times)
{
	while (times-- > 0)
		usleep(1000);
	STAY();
}

static void nap_in_turn(void)
{
	for (long n = 1; n <= number; n++)
		nap(n % 4);
}

/* Exactly 2 * turns + 1 instructions on AArch64. */
KEPT static void count_down(long turns)
{
#ifdef __aarch64__
	__asm__ volatile("nop\n1: subs %0, %0, 1\n b.ne 1b" : "+r"(turns) : : "cc");
#else
	for (sink = turns; sink > 0;)
		sink--;
#endif
}

/* On AArch64 its loop begins at its first instruction, and it has a RETAA that it never reaches. */
KEPT static void circle(long turns)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, 1\n b.gt 1b\n b.eq 2f\n .inst 0xd65f0bff\n2:" : "+r"(turns) : : "cc");
#else
	sink = turns;
#endif
}

static void circle_in_turn(void)
{
	for (long n = 1; n <= number; n++)
		circle(1000 * n);
}

/* Call n has 1000 * n turns. */
static void count_in_turn(void)
{
	for (long n = 1; n <= number; n++)
		count_down(1000 * n);
}

/* Request 150 of every 200 meets new pages, and request 50 sleeps. */
KEPT static void handle_request(char *pages, long n)
{
	for (long i = 0; i < 400000; i++)
		__asm__ volatile("");
	if (n % 200 == 150)
		for (int i = 0; i < 100; i++) {
			madvise(pages, (long)MOST_PAGES * PAGE, MADV_DONTNEED);
			touch(pages, MOST_PAGES);
		}
	if (n % 200 == 50)
		usleep(200000);
	STAY();
}

static void serve(void)
{
	char *pages = map_pages();

	for (long n = 0;; n++) {
		handle_request(pages, n);
		usleep(500);
	}
}

/* Loads the library SECOND, and calls its work() NUMBER times after each line. */
static void load(void)
{
	void (*work)(long) = (void (*)(long))dlsym(dlopen(words[3], RTLD_NOW), "work");

	while (await_line() != EOF)
		for (long i = 0; i < number; i++)
			work(1);
}

static atomic_long rounds;

/* Answers each line with the rounds so far and the process's CPU time in nanoseconds. */
static void report_rounds(void *(*work)(void *), long threads)
{
	struct timespec used;
	pthread_t thread;

	for (long i = 0; i < threads; i++)
		pthread_create(&thread, NULL, work, (void *)i); /* NOLINT(performance-no-int-to-ptr) */
	puts("ready");
	while (fflush(stdout) == 0 && getchar() != EOF) {
		clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
		printf("%ld %ld\n", (long)rounds, used.tv_sec * 1000000000 + used.tv_nsec);
	}
}

/* A round is a call and NUMBER turns of a loop. With SECOND threads, each sleeps for 20 ms after ten rounds. */
static void *call_in_rounds(void *unused)
{
	for (;; rounds += 10) {
		for (int i = 0; i < 10; i++) {
			tiny();
			for (long turn = 0; turn < number; turn++)
				STAY();
		}
		if (second)
			usleep(20000);
	}
	return unused;
}

/* Its loop shares a cache line with its entry and its exit. */
KEPT __attribute__((aligned(64))) static void count_up(long turns)
{
	for (long turn = 0; turn < turns; turn++)
		sink++;
}

/* A round is a call with NUMBER turns of a loop inside it. */
static void *count_in_rounds(void *unused)
{
	for (;; rounds++)
		count_up(number);
	return unused;
}

static void keep_counting(void)
{
	report_rounds(count_in_rounds, 1);
}

static void keep_calling(void)
{
	report_rounds(call_in_rounds, second ? second : 1);
}

static int pipes[2][2];

/* A round is a byte there and back. Every NUMBERth has a call. */
static void *play(void *side)
{
	char byte = 0;

	while (read(pipes[!!side][0], &byte, 1) == 1 && write(pipes[!side][1], &byte, 1) == 1)
		if (side && ++rounds % number == 0)
			tiny();
	return side;
}

static void ping_pong(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof one, &one) == 0 && pipe(pipes[0]) == 0 && pipe(pipes[1]) == 0 &&
	    write(pipes[0][1], "", 1) == 1)
		report_rounds(play, 2);
}

static void *call_once(void *unused)
{
	tiny();
	return unused;
}

/* NUMBER threads and as many processes, in turn, whose only work is one call. */
static void be_brief(void)
{
	pthread_t thread;

	for (long i = 0; i < number; i++) {
		pthread_create(&thread, NULL, call_once, NULL);
		pthread_join(thread, NULL);
		if (fork() == 0)
			_exit(call_once(NULL) != NULL);
		wait(NULL);
	}
}

/* Touches that many pages on each CPU that it may use. */
KEPT static void wander(char *pages, long count, const cpu_set_t *allowed)
{
	cpu_set_t one;

	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (CPU_ISSET(cpu, allowed) && sched_setaffinity(0, sizeof one, &one) == 0) {
			touch(pages, count);
			madvise(pages, (long)MOST_PAGES * PAGE, MADV_DONTNEED);
		}
	}
}

/* Call n touches n pages on each CPU, and more are touched between the calls. */
static void wander_in_turn(void)
{
	char *pages = map_pages();
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof allowed, &allowed);
	for (long n = 1; n <= number; n++) {
		wander(pages, n, &allowed);
		touch(pages, 7);
		madvise(pages, (long)MOST_PAGES * PAGE, MADV_DONTNEED);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "touch", touch_on_threads },
		{ "repeat", repeat },
		{ "recurse", go_deep },
		{ "leap", leap_in_turn },
		{ "interrupt", interrupt },
		{ "multiply", multiply },
		{ "exec", become_anew },
		{ "await", await_lines },
		{ "span", span },
		{ "nap", nap_in_turn },
		{ "count", count_in_turn },
		{ "circle", circle_in_turn },
		{ "serve", serve },
		{ "load", load },
		{ "timed", time_calls },
		{ "rounds", keep_calling },
		{ "tight", keep_counting },
		{ "pingpong", ping_pong },
		{ "brief", be_brief },
		{ "wander", wander_in_turn },
	};

	words = argv;
	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	second = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	if (getenv("CALLED_WAITS") && unsetenv("CALLED_WAITS") == 0)
		await_line();
	for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
