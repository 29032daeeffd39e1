/* Programs whose profiles are known. Usage: hot MODE [NUMBER] [ARGUMENT]. The tests find lines by their comments. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
/* After a call, so that it is no jump and its caller stays on the stack. */
#define STAY() __asm__ volatile("")
#define TURN(n)                                                                                                        \
	({                                                                                                             \
		__asm__ volatile("" : "+r"(n));                                                                        \
		(n)--;                                                                                                 \
	})

enum {
	PAGE = 4096,
	MOST_THREADS = 4096,
};

static long number;
static const char *argument;
static char zeroed[400][PAGE] __attribute__((aligned(PAGE)));
static char filled[50][PAGE] __attribute__((aligned(PAGE))) = { { 1 } };

static long cpu_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* The three have the same code at the same alignment, so that a turn costs the same in each. */
KEPT __attribute__((aligned(64))) static void sixty(long turns)
{
	while (TURN(turns)) /* The hottest line. */
		;
}

KEPT __attribute__((aligned(64))) static void thirty(long turns)
{
	while (TURN(turns))
		;
}

KEPT __attribute__((aligned(64))) static void ten(long turns)
{
	while (TURN(turns))
		;
}

/* Each call takes another time: a steady beat could fall in step with the samples, and skew the shares. */
KEPT static int compare(const void *a, const void *b)
{
	static _Thread_local uint32_t chance;

	chance = chance * 1664525 + 1013904223;
	long tenth = 2000 + (chance >> 18);

	sixty(6 * tenth);
	thirty(3 * tenth);
	ten(tenth);
	return *(const int *)a - *(const int *)b;
}

/* For NUMBER milliseconds of CPU time. */
KEPT static void sort(void)
{
	for (long end = cpu_ms() + number; cpu_ms() < end;) {
		int items[16];

		for (int i = 0; i < 16; i++)
			items[i] = i * 7 % 16;
		qsort(items, 16, sizeof *items, compare);
	}
}

static inline __attribute__((always_inline)) void innermost(long turns)
{
	while (TURN(turns)) /* The inlined line. */
		;
}

static inline __attribute__((always_inline)) void between(long turns)
{
	innermost(turns); /* The inlined call. */
}

KEPT static void host(void)
{
	for (long end = cpu_ms() + number; cpu_ms() < end;)
		between(1000000);
}

static void *sort_in_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	sort();
	STAY();
	return NULL;
}

static void *rest(void *unused)
{
	pause();
	return unused;
}

/* ARGUMENT of them at once, or one after another. */
static void run_threads(void *(*work)(void *), int in_turn)
{
	static pthread_t threads[MOST_THREADS];
	long count = strtol(argument, NULL, 10);

	for (long i = 0; i < count; i++) {
		pthread_create(&threads[i], NULL, work, "sorter");
		if (in_turn)
			pthread_join(threads[i], NULL);
	}
	for (long i = 0; work != rest && !in_turn && i < count; i++)
		pthread_join(threads[i], NULL);
}

static void together(void)
{
	run_threads(sort_in_thread, 0);
}

static void in_turn(void)
{
	run_threads(sort_in_thread, 1);
}

/* The last of many threads is the one that works, once a line has been read. */
static void crowd(void)
{
	run_threads(rest, 0);
	puts("ready");
	fflush(stdout);
	getchar();
	argument = "1";
	together();
}

static void on_signal(int signal)
{
	host();
	STAY();
}

KEPT static void interrupted(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	STAY();
}

KEPT static void descend(long depth)
{
	volatile char room[1000];

	room[0] = 0;
	if (depth > 0)
		descend(depth - 1);
	else
		host();
	room[1] = room[0];
}

static void deep(void)
{
	descend(strtol(argument, NULL, 10));
	STAY();
}

KEPT static void read_clock(void)
{
	struct timespec time;

	for (long end = cpu_ms() + number; cpu_ms() < end;)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &time);
}

KEPT static void read_zeros(void)
{
	int fd = open("/dev/zero", O_RDONLY);

	for (long end = cpu_ms() + number; cpu_ms() < end && read(fd, zeroed, sizeof zeroed) > 0;)
		;
}

/* Half in user mode and half in the kernel. */
static void halves(void)
{
	host();
	read_zeros();
	STAY();
}

/* Runs work() of each library in ARGUMENT, a list with commas, and closes it before the next. */
static void load(void)
{
	char *paths = strdup(argument);

	for (char *left = paths, *path; (path = strsep(&left, ","));) {
		void *library = dlopen(path, RTLD_NOW);
		void (*work)(long) = library ? (void (*)(long))dlsym(library, "work") : NULL;

		if (!work)
			exit(3);
		for (long end = cpu_ms() + number; cpu_ms() < end;)
			work(1000000);
		dlclose(library);
	}
	free(paths);
}

static void write_map(const void *code)
{
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");

	fprintf(map, "%lx 10 replaced\n%lx 40 JS:*generated; loop\n", (unsigned long)code, (unsigned long)code);
	fclose(map);
}

/* Runs a copy of ten(). ARGUMENT says when to write its perf map: before, after or never. */
KEPT static void generate(void)
{
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, (const void *)ten, 64);
	__builtin___clear_cache(code, code + 64);
	printf("%d %lx\n", getpid(), (unsigned long)code);
	fflush(stdout);
	if (strcmp(argument, "before") == 0)
		write_map(code);
	for (long end = cpu_ms() + number; cpu_ms() < end;)
		((void (*)(long))code)(1000000);
	if (strcmp(argument, "after") == 0)
		write_map(code);
}

KEPT static void write_pages(volatile char *start, long pages)
{
	for (long i = 0; i < pages; i++)
		start[i * PAGE] = 2;
}

KEPT static void write_variables(void)
{
	for (size_t i = 0; i < sizeof zeroed; i += PAGE)
		((volatile char *)zeroed)[i] = 2;
	for (size_t i = 0; i < sizeof filled; i += PAGE)
		((volatile char *)filled)[i] = 2;
}

/* Earlier calls have touched the top of the room, and the call below touches its bottom. */
static void *write_stack(void *unused)
{
	char room[170][PAGE];

	write_pages(room[2], 150);
	return unused;
}

/* First touches of pages: 400 in zeroed, 50 in filled, 300 of heap, 250 anonymous, 200 of a file, 150 of two stacks. */
static void touch(void)
{
	int fd = open(argument, O_RDWR | O_CREAT, 0600);
	pthread_t thread;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (ftruncate(fd, 200L * PAGE) < 0)
		exit(3);
	write_variables();
	write_pages((char *)sbrk(301L * PAGE) + PAGE, 300);
	write_pages(mmap(NULL, 250L * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 250);
	write_pages(mmap(NULL, 200L * PAGE, PROT_WRITE, MAP_PRIVATE, fd, 0), 200);
	write_stack(NULL);
	pthread_create(&thread, NULL, write_stack, NULL);
	pthread_join(thread, NULL);
}

/* NUMBER faults, on one page. */
static void fault(void)
{
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < number; i++) {
		write_pages(page, 1);
		madvise(page, PAGE, MADV_DONTNEED);
	}
}

KEPT static void wait_for_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
	STAY();
}

KEPT static void first_burst(void)
{
	number *= 3;
	fault();
	number /= 3;
}

KEPT static void second_burst(void)
{
	fault();
	STAY();
}

/* Three times NUMBER faults, and after a rest NUMBER more. */
static void bursts(void)
{
	first_burst();
	usleep(20000);
	second_burst();
	STAY();
}

/* Moves anonymous memory to where the file ARGUMENT was mapped. Touches 100 pages of the file, and 300 of that. */
static void remap(void)
{
	int fd = open(argument, O_RDWR | O_CREAT, 0600);
	char *block = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *place = mmap(NULL, 300L * PAGE, PROT_WRITE, MAP_PRIVATE, fd, 0);

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (ftruncate(fd, 300L * PAGE) < 0)
		exit(3);
	write_pages(place, 100);
	wait_for_line();
	munmap(place, 300L * PAGE);
	write_pages(mremap(block, PAGE, 300L * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, place), 300);
	wait_for_line();
}

static long sleep_ns(long ms)
{
	struct timespec times[2];

	clock_gettime(CLOCK_MONOTONIC, &times[0]);
	usleep((useconds_t)ms * 1000);
	clock_gettime(CLOCK_MONOTONIC, &times[1]);
	return (times[1].tv_sec - times[0].tv_sec) * 1000000000 + times[1].tv_nsec - times[0].tv_nsec;
}

KEPT static void long_nap(long *ns)
{
	*ns += sleep_ns(30);
}

KEPT static void short_nap(long *ns)
{
	*ns += sleep_ns(10);
}

/* NUMBER of each, and prints how long they took. */
static void nap(void)
{
	long ns[2] = { 0 };

	for (long i = 0; i < number; i++) {
		long_nap(&ns[0]);
		short_nap(&ns[1]);
	}
	printf("%ld %ld\n", ns[0], ns[1]);
}

static long rounds; /* Of work done, by the modes that print their CPU time for each. */
static int there[2], back[2];

static long read_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* For NUMBER milliseconds on `clock`. Prints the process's CPU time for a round, and in all, in nanoseconds. */
static void time_rounds(clockid_t clock, int steps_at_once, void (*step)(void))
{
	long cpu_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID);

	__atomic_store_n(&rounds, 0, __ATOMIC_RELAXED);
	for (long end = read_ns(clock) + number * 1000000; read_ns(clock) < end;)
		for (int i = 0; i < steps_at_once; i++)
			step();
	cpu_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	printf("%ld %ld\n", cpu_ns / __atomic_load_n(&rounds, __ATOMIC_RELAXED), cpu_ns);
	fflush(stdout);
}

static void *answer(void *unused)
{
	for (char ball; read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1;)
		;
	return unused;
}

KEPT static void serve(void)
{
	char ball = 0;

	rounds += write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1;
}

/* Two threads on one CPU that do nothing but wake each other. */
static void ping_pong(void)
{
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof one, &one) < 0 || pipe(there) < 0 || pipe(back) < 0)
		exit(3);
	pthread_create(&thread, NULL, answer, NULL);
	time_rounds(CLOCK_PROCESS_CPUTIME_ID, 100, serve);
}

/* Ping-pong, and then as much CPU time in host(). */
static void two_phases(void)
{
	ping_pong();
	host();
	STAY();
}

static void doze(void)
{
	usleep(20000);
	__atomic_fetch_add(&rounds, 1, __ATOMIC_RELAXED);
}

static void *doze_for_ever(void *unused)
{
	for (;;)
		doze();
	return unused;
}

/* 200 threads that wake 50 times a second. */
static void light(void)
{
	pthread_t thread;

	for (int i = 1; i < 200; i++) {
		pthread_create(&thread, NULL, doze_for_ever, NULL);
		usleep(100);
	}
	time_rounds(CLOCK_MONOTONIC, 1, doze);
}

/* NUMBER processes, one after another, that each spend 3 ms in brief(). */
static void spawn(void)
{
	for (long i = 0; i < number; i++) {
		if (posix_spawn(NULL, "/proc/self/exe", NULL, NULL, (char *[]){ "hot", "brief", NULL }, NULL) != 0)
			exit(3);
		wait(NULL);
	}
}

KEPT static void brief(void)
{
	for (long end = read_ns(CLOCK_THREAD_CPUTIME_ID) + 3000000; read_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
		sixty(100000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "sort", sort },           { "inline", host },
		{ "together", together },   { "in-turn", in_turn },
		{ "crowd", crowd },         { "signal", interrupted },
		{ "deep", deep },           { "clock", read_clock },
		{ "halves", halves },       { "load", load },
		{ "generate", generate },   { "touch", touch },
		{ "fault", fault },         { "nap", nap },
		{ "bursts", bursts },       { "remap", remap },
		{ "ping-pong", ping_pong }, { "two-phases", two_phases },
		{ "light", light },         { "spawn", spawn },
		{ "brief", brief },
	};

	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	argument = argc > 3 ? argv[3] : "";
	if (getenv("HOT_WAITS"))
		wait_for_line();
	for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
