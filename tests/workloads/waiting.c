/*
 * Threads that wait in known ways, for known shares of their time. Each argument starts one scene, and the program then
 * prints "ready" and runs until its standard input ends.
 *
 *   mutex      three posters wait for ledger_lock, which an exporter holds while it sleeps
 *   spinner    the same, but the holder runs
 *   chain      first waits for second, which waits for third, which sleeps
 *   deadlock   left and right each hold the lock that the other waits for, and a bystander waits behind them
 *   shares     a thread sleeps for 60% of its time in one function, and polls for 40% in another
 *   turns      a thread computes for 30 ms of CPU time, sleeps for 60 ms and polls for 40 ms
 *   network    a client waits for a server on loopback that never answers; prints the port
 *   pipe       a reader waits for a child process that never writes
 *   idle=N     N threads wait for work on a condition
 *   active=N   N threads wake every 100 ms
 *   flock=FILE a thread waits for a lock on the file
 *   fsync=FILE a thread writes and syncs the file without pause
 *   hot        a thread computes without pause
 *   leak       a thread takes and keeps about 10 MB a second, up to a gigabyte
 *   brief      a thread computes, and sleeps for 200 and 600 us in two functions whose frames look alike
 *   relay      a sender signals a receiver's condition every 3 ms
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define NAMED __attribute__((noinline))
#else
#define NAMED __attribute__((noinline, noclone))
#endif

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER, outer_lock = PTHREAD_MUTEX_INITIALIZER,
		inner_lock = PTHREAD_MUTEX_INITIALIZER, left_lock = PTHREAD_MUTEX_INITIALIZER,
		right_lock = PTHREAD_MUTEX_INITIALIZER, queue_lock = PTHREAD_MUTEX_INITIALIZER,
		parcel_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t has_work, has_parcel;
static pthread_barrier_t step;
static volatile unsigned long done; /* Counting after a call keeps the compiler from turning that into a jump. */

struct part {
	const char *name;
	void (*act)(const char *argument);
	const char *argument;
};

static void check(bool succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		exit(1);
	}
}

static void *play(void *argument)
{
	struct part part = *(const struct part *)argument;

	prctl(PR_SET_NAME, part.name);
	pthread_barrier_wait(&step);
	for (;;)
		part.act(part.argument);
	return NULL;
}

/* Starts a thread that repeats `act`, and waits until it has its name. */
static void start(const char *name, void (*act)(const char *), const char *argument)
{
	struct part part = { name, act, argument };
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	check(pthread_create(&thread, &small, play, &part) == 0, "pthread_create");
	pthread_barrier_wait(&step);
}

/* Waits until another thread has taken the lock. */
static void await_holder(pthread_mutex_t *lock)
{
	while (pthread_mutex_trylock(lock) == 0) {
		pthread_mutex_unlock(lock);
		usleep(1000);
	}
}

NAMED static void post_entry(const char *unused)
{
	pthread_mutex_lock(&ledger_lock);
	done++;
	pthread_mutex_unlock(&ledger_lock);
	usleep(100);
	done++;
}

NAMED static void export_ledger(const char *unused)
{
	pthread_mutex_lock(&ledger_lock);
	usleep(200000);
	pthread_mutex_unlock(&ledger_lock);
	usleep(100);
	done++;
}

NAMED static void hot_loop(const char *unused)
{
	for (int i = 0; i < 20000000; i++)
		done++;
}

NAMED static void audit_ledger(const char *unused)
{
	pthread_mutex_lock(&ledger_lock);
	hot_loop(NULL);
	pthread_mutex_unlock(&ledger_lock);
	usleep(100);
	done++;
}

NAMED static void take_outer(const char *unused)
{
	pthread_mutex_lock(&outer_lock);
	done++;
}

NAMED static void take_both(const char *unused)
{
	pthread_mutex_lock(&outer_lock);
	pthread_mutex_lock(&inner_lock);
	done++;
}

NAMED static void hold_inner(const char *unused)
{
	pthread_mutex_lock(&inner_lock);
	while (sleep(1000) == 0)
		done++;
}

NAMED static void lock_left_first(const char *unused)
{
	pthread_mutex_lock(&left_lock);
	await_holder(&right_lock);
	pthread_mutex_lock(&right_lock);
	done++;
}

NAMED static void lock_right_first(const char *unused)
{
	pthread_mutex_lock(&right_lock);
	pthread_mutex_lock(&left_lock);
	done++;
}

NAMED static void stand_by(const char *unused)
{
	pthread_mutex_lock(&left_lock);
	done++;
}

NAMED static void sleep_sixty(void)
{
	usleep(60000);
	done++;
}

NAMED static void poll_forty(void)
{
	struct pollfd nothing[2] = { { .fd = -1 }, { .fd = -1 } };

	poll(nothing, 2, 40);
	done++;
}

static void alternate(const char *unused)
{
	sleep_sixty();
	poll_forty();
}

static double read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

NAMED static void compute_thirty(void)
{
	for (double end_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) + 30e6; read_clock(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
		for (int i = 0; i < 100000; i++)
			done++;
}

static void take_turns(const char *unused)
{
	compute_thirty();
	alternate(NULL);
}

NAMED static void await_reply(const char *fd)
{
	char byte = 0;

	check(read((int)strtol(fd, NULL, 10), &byte, 1) > 0, "read");
	done++;
}

NAMED static void await_work(const char *unused)
{
	pthread_mutex_lock(&queue_lock);
	pthread_cond_wait(&has_work, &queue_lock);
	pthread_mutex_unlock(&queue_lock);
	done++;
}

NAMED static void tick(const char *unused)
{
	usleep(100000);
	done++;
}

static void compute_for(long microseconds)
{
	struct timespec began;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &began);
	do
		clock_gettime(CLOCK_MONOTONIC, &now);
	while ((now.tv_sec - began.tv_sec) * 1000000 + (now.tv_nsec - began.tv_nsec) / 1000 < microseconds);
}

NAMED static void short_nap(void)
{
	usleep(200);
	done++;
}

NAMED static void long_nap(void)
{
	usleep(600);
	done += 2;
}

NAMED static void take_naps(const char *unused)
{
	prctl(PR_SET_TIMERSLACK, 1);
	compute_for(150);
	short_nap();
	compute_for(150);
	long_nap();
	done++; /* Or the call above would be a jump, and this function would have no frame. */
}

NAMED static void await_parcel(const char *unused)
{
	pthread_mutex_lock(&parcel_lock);
	pthread_cond_wait(&has_parcel, &parcel_lock);
	pthread_mutex_unlock(&parcel_lock);
	compute_for(200);
}

NAMED static void send_parcel(const char *unused)
{
	usleep(3000);
	compute_for(200);
	pthread_cond_signal(&has_parcel);
	done++;
}

NAMED static void lock_file(const char *path)
{
	int fd = open(path, O_RDONLY);

	check(fd >= 0 && flock(fd, LOCK_EX) == 0, path);
	close(fd);
	usleep(1000);
	done++;
}

NAMED static void flush_log(const char *path)
{
	static const char block[4096] = { 1 };
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	for (int i = 0; i < 1000; i++)
		check(fd >= 0 && write(fd, block, sizeof block) > 0 && fsync(fd) == 0, path);
	close(fd);
}

NAMED static void cache_reply(const char *unused)
{
	static char *volatile kept;
	static int blocks;

	if (blocks++ < 4000) {
		check((kept = malloc(256 << 10)), "malloc");
		memset(kept, 1, 256 << 10);
	}
	usleep(25000);
}

static void start_reader(const char *name, int fd)
{
	char *number = NULL;

	check(asprintf(&number, "%d", fd) > 0, "asprintf");
	start(name, await_reply, number);
}

static void stage_network(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	int client = socket(AF_INET, SOCK_STREAM, 0);

	check(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
	              getsockname(listener, (struct sockaddr *)&address, &size) == 0 &&
	              connect(client, (struct sockaddr *)&address, size) == 0,
	      "connect");
	start_reader("client", client);
	start_reader("handler", accept(listener, NULL, NULL));
	printf("%d ", ntohs(address.sin_port));
}

static void stage_pipe(void)
{
	int ends[2];

	check(pipe(ends) == 0, "pipe");
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "producer");
		close(ends[0]);
		pause();
		_exit(0);
	}
	close(ends[1]);
	start_reader("reader", ends[0]);
}

static void stage_contention(void (*hold)(const char *))
{
	start("exporter", hold, NULL);
	for (int i = 0; i < 3; i++)
		start("poster", post_entry, NULL);
}

static void stage_chain(void)
{
	start("third", hold_inner, NULL);
	await_holder(&inner_lock);
	start("second", take_both, NULL);
	await_holder(&outer_lock);
	start("first", take_outer, NULL);
}

static void stage_deadlock(void)
{
	start("left", lock_left_first, NULL);
	await_holder(&left_lock);
	start("right", lock_right_first, NULL);
	start("bystander", stand_by, NULL);
}

static void stage_relay(void)
{
	start("receiver", await_parcel, NULL);
	start("sender", send_parcel, NULL);
}

static void stage(const char *scene, const char *value)
{
	if (strcmp(scene, "mutex") == 0 || strcmp(scene, "spinner") == 0)
		stage_contention(*scene == 'm' ? export_ledger : audit_ledger);
	else if (strcmp(scene, "chain") == 0)
		stage_chain();
	else if (strcmp(scene, "deadlock") == 0)
		stage_deadlock();
	else if (strcmp(scene, "shares") == 0)
		start("mixed", alternate, NULL);
	else if (strcmp(scene, "turns") == 0)
		start("mixed", take_turns, NULL);
	else if (strcmp(scene, "network") == 0)
		stage_network();
	else if (strcmp(scene, "pipe") == 0)
		stage_pipe();
	else if (strcmp(scene, "hot") == 0)
		start("hasher", hot_loop, NULL);
	else if (strcmp(scene, "leak") == 0)
		start("cacher", cache_reply, NULL);
	else if (strcmp(scene, "brief") == 0)
		start("napper", take_naps, NULL);
	else if (strcmp(scene, "relay") == 0)
		stage_relay();
	else if (value && strcmp(scene, "flock") == 0)
		start("locker", lock_file, value);
	else if (value && strcmp(scene, "fsync") == 0)
		start("flusher", flush_log, value);
	else if (value && (strcmp(scene, "idle") == 0 || strcmp(scene, "active") == 0))
		for (long i = strtol(value, NULL, 10); i > 0; i--)
			start(*scene == 'i' ? "worker" : "ticker", *scene == 'i' ? await_work : tick, NULL);
	else
		check(false, "no such scene");
}

int main(int count, char **arguments)
{
	struct pollfd input[2] = { { STDIN_FILENO, .events = POLLIN }, { .fd = -1 } };

	pthread_barrier_init(&step, NULL, 2);
	pthread_cond_init(&has_work, NULL);
	for (int i = 1; i < count; i++) {
		char *value = arguments[i];
		const char *scene = strsep(&value, "=");

		stage(scene, value);
	}
	puts("ready");
	fflush(stdout);
	poll(input, 2, -1);
	_exit(0);
}
