/*
 * A program whose counts are known. Each argument is a command; "serve" reads more from standard input and answers
 * each with one number. "on NAME COMMAND" runs a command on the thread NAME, which is created at first use, and
 * "start NAME COMMAND" does so without waiting. Nothing here allocates once it is warm, so faults are exact.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	LINE_SIZE = 512,
	MOST_WORKERS = 16,
	SHORT_LIFE_MS = 2,
	SHORT_LIFE_PAGES = 100
};

struct worker {
	char name[16];
	char command[LINE_SIZE];
	sem_t asked, answered;
	long answer;
	pthread_t thread;
};

static struct worker workers[MOST_WORKERS];
static char *self;

static long run(const char *command);

static void check(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(70);
	}
}

static long cpu_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static volatile char *touch_new_pages(long pages)
{
	size_t size = (size_t)pages * (size_t)getpagesize();
	volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED, "mmap");
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += (size_t)getpagesize())
		memory[at] = 1;
	return memory;
}

static long touch(long pages, const char *rest)
{
	return munmap((void *)touch_new_pages(pages), (size_t)pages * (size_t)getpagesize());
}

/* Keeps the pages, for the kernel to free at exit. */
static long hold(long pages, const char *rest)
{
	return touch_new_pages(pages) == NULL;
}

/* For this much CPU time; for ever if it is 0. */
static long spin(long ms, const char *rest)
{
	long end = cpu_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

	while (ms == 0 || cpu_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 5000; i++)
			;
	return 0;
}

/* Exactly two instructions a turn on AArch64, which is where instructions are counted. */
static long loop(long turns, const char *rest)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(turns) : : "cc");
#else
	check(0, "loop needs AArch64");
#endif
	return turns;
}

static volatile long watched;

/* Writes to one variable this many times, and answers its address. */
static long poke(long times, const char *rest)
{
	while (times-- > 0)
		watched = times;
	return (long)&watched;
}

/* Makes this many getppid calls. */
static long call(long times, const char *rest)
{
	while (times-- > 0)
		syscall(SYS_getppid);
	return 0;
}

/* Blocks this many times. */
static long nap(long times, const char *rest)
{
	while (times-- > 0)
		usleep(1000);
	return 0;
}

/* In a call that any signal, and any stop, would interrupt. */
static long rest_undisturbed(long ms, const char *rest)
{
	struct epoll_event event;
	int fd = epoll_create1(0);

	check(epoll_wait(fd, &event, 1, (int)ms) == 0, "interrupted");
	return close(fd);
}

static long read_file(long unused, const char *path)
{
	char byte = 0;

	return read(open(path, O_RDWR), &byte, 1);
}

static void *live_briefly(void *unused)
{
	touch(SHORT_LIFE_PAGES, "");
	spin(SHORT_LIFE_MS, "");
	return NULL;
}

static long churn(long threads, const char *rest)
{
	for (pthread_t thread; threads-- > 0; pthread_join(thread, NULL)) {
		/* The kernel refuses new threads while another thread is in exec, which is about to end this one. */
		while ((errno = pthread_create(&thread, NULL, live_briefly, NULL)) == EAGAIN)
			sched_yield();
		check(errno == 0, "pthread_create");
	}
	return 0;
}

static void *do_nothing(void *unused)
{
	return NULL;
}

/* Runs threads that exit at once, one after another. */
static long flicker(long threads, const char *rest)
{
	for (pthread_t thread; threads-- > 0; pthread_join(thread, NULL))
		check((errno = pthread_create(&thread, NULL, do_nothing, NULL)) == 0, "pthread_create");
	return 0;
}

static void *live_a_millisecond(void *unused)
{
	touch(5, "");
	usleep(700);
	return NULL;
}

/* About a thousand a second. */
static long blink(long threads, const char *rest)
{
	for (pthread_t thread; threads-- > 0; pthread_join(thread, NULL))
		check(pthread_create(&thread, NULL, live_a_millisecond, NULL) == 0, "pthread_create");
	return 0;
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static long add_sleepers(long threads, const char *rest)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)256 * 1024);
	for (pthread_t thread; threads-- > 0;)
		check(pthread_create(&thread, &attributes, sleep_for_ever, NULL) == 0, "pthread_create");
	return 0;
}

/* Runs a command in this many child processes, one after another. Answers the last one's id. */
static long children(long count, const char *command)
{
	pid_t child = 0;

	while (count-- > 0) {
		child = fork();
		if (child == 0)
			_exit(run(command) < 0);
		check(child > 0 && (waitpid(child, NULL, 0) == child || errno == ECHILD), "fork");
	}
	return child;
}

/* The kernel then reaps them, and keeps no account of what they used. */
static long ignore_children(long unused, const char *rest)
{
	return signal(SIGCHLD, SIG_IGN) == SIG_ERR;
}

/* A child that runs the command and then waits to be killed. */
static long start_child(long unused, const char *command)
{
	pid_t child = fork();

	check(child >= 0, "fork");
	if (child == 0)
		_exit(run(command) < 0 || pause());
	return child;
}

static long reap(long child, const char *rest)
{
	return waitpid((pid_t)child, NULL, 0);
}

/* Over the program's own path, as servers do it. */
static long set_title(long unused, const char *title)
{
	size_t room = strlen(self);

	memset(self, ' ', room);
	memcpy(self, title, strnlen(title, room));
	return 0;
}

/* Runs the commands between semicolons. */
static long sequence(long unused, const char *commands)
{
	char copy[LINE_SIZE];
	char *next = NULL;
	long answer = 0;

	snprintf(copy, sizeof copy, "%s", commands);
	for (char *command = strtok_r(copy, ";", &next); command; command = strtok_r(NULL, ";", &next))
		answer = run(command + strspn(command, " "));
	return answer;
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	prctl(PR_SET_NAME, worker->name);
	for (;;) {
		while (sem_wait(&worker->asked) < 0)
			;
		if (strcmp(worker->command, "quit") == 0)
			return NULL;
		worker->answer = run(worker->command);
		sem_post(&worker->answered);
	}
}

static struct worker *ask(const char *text)
{
	size_t length = strcspn(text, " ");
	struct worker *worker = workers;

	while (*worker->name && (strlen(worker->name) != length || strncmp(worker->name, text, length) != 0))
		worker++;
	if (!*worker->name) {
		snprintf(worker->name, sizeof worker->name, "%.*s", (int)length, text);
		sem_init(&worker->asked, 0, 0);
		sem_init(&worker->answered, 0, 0);
		check(pthread_create(&worker->thread, NULL, work, worker) == 0, "pthread_create");
	}
	snprintf(worker->command, sizeof worker->command, "%s", text + length + 1);
	sem_post(&worker->asked);
	return worker;
}

static long start(long unused, const char *text)
{
	return ask(text) == NULL;
}

static long await(struct worker *worker)
{
	while (sem_wait(&worker->answered) < 0)
		;
	return worker->answer;
}

static long on(long unused, const char *text)
{
	struct worker *worker = ask(text);

	return strcmp(worker->command, "quit") == 0 ? pthread_join(worker->thread, NULL) : await(worker);
}

/* On every named thread at once. */
static long on_each(long unused, const char *command)
{
	char text[LINE_SIZE];

	for (const struct worker *worker = workers; *worker->name; worker++) {
		snprintf(text, sizeof text, "%.15s %s", worker->name, command);
		ask(text);
	}
	for (struct worker *worker = workers; *worker->name; worker++)
		await(worker);
	return 0;
}

static long serve(long unused, const char *rest)
{
	char line[LINE_SIZE];

	setvbuf(stdin, NULL, _IONBF, 0); /* A later program may go on reading. */
	while (fgets(line, sizeof line, stdin)) {
		line[strcspn(line, "\n")] = '\0';
		printf("%ld\n", run(line));
		fflush(stdout);
	}
	exit(0);
}

static long thread_id(long unused, const char *rest)
{
	return gettid();
}

static long rename_thread(long unused, const char *name)
{
	return prctl(PR_SET_NAME, name);
}

/* To the first CPU that it may use. */
static long pin(long unused, const char *rest)
{
	cpu_set_t set;
	size_t cpu = 0;

	sched_getaffinity(getpid(), sizeof set, &set);
	while (!CPU_ISSET(cpu, &set))
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof set, &set);
}

/* The kernel's own figure for the process; "switches" is for the calling thread. */
static long usage(long unused, const char *what)
{
	struct rusage used;

	if (strcmp(what, "cpu") == 0)
		return cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
	if (strncmp(what, "children", strlen("children")) == 0) {
		getrusage(RUSAGE_CHILDREN, &used);
		return strcmp(what, "children-faults") == 0
		               ? used.ru_minflt + used.ru_majflt
		               : (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000000 +
		                         (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000;
	}
	getrusage(strcmp(what, "switches") == 0 ? RUSAGE_THREAD : RUSAGE_SELF, &used);
	return strcmp(what, "faults") == 0 ? used.ru_minflt + used.ru_majflt : used.ru_nvcsw + used.ru_nivcsw;
}

static long print(long unused, const char *command)
{
	printf("%ld\n", run(command));
	return fflush(stdout);
}

/* Becomes `path`, or this program if that is empty, which answers 0 and serves. */
static long become(long unused, const char *path)
{
	const char *program = *path ? path : self;

	execl(program, program, "print sleep 0", "serve", NULL);
	check(0, "exec");
	return -1;
}

static long end_thread(long unused, const char *rest)
{
	return syscall(SYS_exit, 0);
}

static long end_process(long status, const char *rest)
{
	_exit((int)status);
}

static long set_user(long uid, const char *rest)
{
	return setuid((uid_t)uid);
}

static const struct {
	const char *name;
	long (*run)(long number, const char *rest);
} commands[] = {
	{ "touch", touch },
	{ "hold", hold },
	{ "spin", spin },
	{ "loop", loop },
	{ "nap", nap },
	{ "poke", poke },
	{ "call", call },
	{ "read", read_file },
	{ "sleep", rest_undisturbed },
	{ "churn", churn },
	{ "flicker", flicker },
	{ "do", sequence },
	{ "sleepers", add_sleepers },
	{ "children", children },
	{ "start", start },
	{ "on", on },
	{ "serve", serve },
	{ "tid", thread_id },
	{ "name", rename_thread },
	{ "pin", pin },
	{ "usage", usage },
	{ "print", print },
	{ "exec", become },
	{ "exit", end_process },
	{ "end-thread", end_thread },
	{ "setuid", set_user },
	{ "each", on_each },
	{ "blink", blink },
	{ "child", start_child },
	{ "reap", reap },
	{ "title", set_title },
	{ "ignore-children", ignore_children },
};

static long run(const char *command)
{
	size_t length = strcspn(command, " ");
	const char *rest = command + length + (command[length] == ' ');
	long number = 0;

	if (*rest >= '0' && *rest <= '9') {
		number = strtol(rest, NULL, 10);
		rest += strspn(rest, "0123456789 ");
	}
	for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
		if (strlen(commands[i].name) == length && strncmp(commands[i].name, command, length) == 0)
			return commands[i].run(number, rest);
	errno = EINVAL;
	check(0, command);
	return -1;
}

int main(int argc, char **argv)
{
	self = argv[0];
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Where Yama is on, lets a sibling see its system calls. */
	for (int i = 1; i < argc; i++)
		run(argv[i]);
	return 0;
}
