#include "src/model/wait_rules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"

enum {
	LOCK_FRAMES = 14, /* How far from the innermost frame a function may be that reveals a lock. */
	MUTEX_FRAMES = 8,
};

/* A rule with a descriptor for its subject holds only until the descriptor's type is known. */
static const struct wait_rule calls[] = {
	{ "futex futex_wait ", WAIT_CONDITION, true, .subject = SUBJECT_FUTEX },
	{ "epoll_wait epoll_pwait epoll_pwait2 io_uring_enter ", WAIT_POLL, .is_idle = true },
	{ "poll ppoll ", WAIT_POLL, true, .subject = SUBJECT_POLLED },
	{ "select pselect6 ", WAIT_POLL, true, .subject = SUBJECT_SELECTED },
	{ "nanosleep clock_nanosleep pause rt_sigsuspend rt_sigtimedwait ", WAIT_SLEEP, .is_idle = true },
	{ "read readv pread64 preadv preadv2 getdents getdents64 readahead ", WAIT_OTHER, .subject = SUBJECT_INPUT },
	{ "recvfrom recvmsg recvmmsg ", WAIT_NETWORK, .subject = SUBJECT_INPUT },
	{ "accept accept4 ", WAIT_NETWORK, true, .subject = SUBJECT_INPUT },
	{ "write writev pwrite64 pwritev pwritev2 sendfile vmsplice ", WAIT_OTHER, .subject = SUBJECT_OUTPUT },
	{ "sendto sendmsg sendmmsg connect ", WAIT_NETWORK, .subject = SUBJECT_OUTPUT },
	{ "fsync fdatasync sync_file_range syncfs fallocate ftruncate copy_file_range ", WAIT_DISK,
	  .subject = SUBJECT_OUTPUT },
	{ "sync msync ", .kind = WAIT_DISK },
	{ "io_getevents io_pgetevents ", WAIT_POLL, .is_idle = true },
	{ "flock fcntl ", WAIT_LOCK, .subject = SUBJECT_FILE_LOCK },
	{ "wait4 ", WAIT_CHILD, .subject = SUBJECT_CHILD },
	{ "waitid ", WAIT_CHILD, .subject = SUBJECT_CHILD_BY_TYPE },
	{ "vfork ", WAIT_CHILD, .subject = SUBJECT_ANY_CHILD },
	{ "futex_waitv semop semtimedop ", WAIT_CONDITION, .is_idle = true },
	{ "msgrcv mq_timedreceive ", WAIT_PIPE, true, .object = "a message queue" },
	{ "msgsnd mq_timedsend ", WAIT_PIPE, .object = "a full message queue" },
};

/* The kernel's functions change their names, and the compiler adds suffixes to them. */
static const struct wait_rule kernel_functions[] = {
	{ "do_signal_stop* ptrace_stop* do_freezer_trap* __refrigerator* ", .kind = WAIT_STOPPED },
	{ "*futex* ", WAIT_OTHER, true, .object = "a lock or a condition" },
	{ "*ep_poll* do_epoll_wait* *poll_schedule_timeout* do_select* do_poll* do_sys_poll* io_cqring_wait* "
	  "inotify_read* eventfd_read* timerfd_read* signalfd_* ",
	  WAIT_POLL, .is_idle = true },
	{ "*nanosleep* *sigsuspend* *sigtimedwait* *sys_pause* ", WAIT_SLEEP, .is_idle = true },
	{ "do_wait* kernel_wait* kernel_clone* ", WAIT_CHILD, .subject = SUBJECT_ANY_CHILD },
	{ "locks_lock_inode_wait* flock_lock_inode* posix_lock_inode* do_lock_file_wait* fcntl_setlk* *sys_flock* ",
	  WAIT_LOCK, .subject = SUBJECT_FILE_LOCK },
	{ "*pipe_read* *pipe_write* pipe_wait* wait_for_partner* ", .kind = WAIT_PIPE },
	{ "inet_csk_accept* __skb_wait_for_more_packets* ", WAIT_NETWORK, .is_idle = true },
	{ "sk_wait_data* sk_stream_wait* unix_stream_* unix_wait_for_peer* sock_alloc_send* *inet_stream_connect* ",
	  .kind = WAIT_NETWORK },
	{ "io_schedule* folio_wait* __folio_lock* wait_on_page* __lock_page* __wait_on_buffer* __lock_buffer* "
	  "balance_dirty_pages* submit_bio_wait* bio_await* blk_* rq_qos_wait* wb_wait_for_completion* *iomap_dio* "
	  "jbd2_* wait_transaction_locked* do_get_write_access* ext4_* xlog_* xfs_* btrfs_* nfs_* rpc_wait* "
	  "request_wait_answer* ",
	  .kind = WAIT_DISK },
	{ "rwsem_down_* *mutex_lock* percpu_rwsem_wait* ", WAIT_LOCK, .object = "a lock in the kernel" },
};

/* The first that fits wins, wherever on the stack its function is. */
static const struct wait_rule stack_functions[] = {
	{ "LWLockAcquireOrWait ", WAIT_LOCK, .object = "the flush of the write-ahead log (LWLockAcquireOrWait)" },
	{ "LWLockAcquire ", WAIT_LOCK, .object = "a lightweight lock (LWLockAcquire)" },
	{ "XactLockTableWait ", WAIT_LOCK, .object = "a row lock (XactLockTableWait)" },
	{ "LockTuple ", WAIT_LOCK, .object = "a row lock (LockTuple)" },
	{ "LockRelationOid LockRelation ", WAIT_LOCK, .object = "a table lock" },
	{ "pg_advisory_lock* pg_advisory_xact_lock* ", WAIT_LOCK, .object = "an advisory lock" },
	{ "ProcSleep ", WAIT_LOCK, .object = "a database lock (ProcSleep)" },
	{ "ObjectMonitor::enter* ObjectMonitor::EnterI* ", WAIT_LOCK, .object = "a Java monitor" },
	{ "java.*.ReentrantLock.lock* java.*.ReentrantReadWriteLock?*Lock.lock* java.*.StampedLock.*Lock* ", WAIT_LOCK,
	  .object = "a Java lock" },
	{ "take_gil PyEval_RestoreThread ", WAIT_LOCK, .subject = SUBJECT_INTERPRETER_LOCK,
	  "Python's interpreter lock" },
	{ "*pthread_rwlock_*lock* *pthread_mutex_*lock* *lll_lock_wait* runtime.lock runtime.lock2 "
	  "std::*::Mutex::lock_contended* std::*::RwLock::*_contended* parking_lot::*::lock*_slow* "
	  "absl::*Mutex::LockSlow* g_mutex_lock* ",
	  .kind = WAIT_LOCK },
	{ "JVM_Sleep* ", WAIT_SLEEP, .is_idle = true },
};

static const char c_modules[] = "libc.so* libc-* libpthread* librt* libdl* ld-* libgcc_s* libstdc++* libc++* libgomp* "
				"lib?san.so* [[]vdso* ";
static const char c_functions[] = "__* _IO_* _start pthread_* start_thread clone clone3 syscall std::* void?std::* ";
static const char runtime_modules[] =
	"libjvm.so libjava.so libnio.so libnet.so libpython* python3* *.cpython-3* libuv.so* node node:* libnode.so* ";
static const char runtime_functions[] =
	"runtime.* runtime/* syscall.* internal/* sync.* os.* net.* time.* core::* "
	"java.* jdk.* sun.* StubRoutines* Interpreter alloc::* <std::* <core::* <alloc::* <&std::* ";

/* The code that a JVM generates beside that of methods, as Java 8 to 25 name it. */
static const char jvm_stubs[] =
	"*Runtime1?stub C[12]?Runtime?* Shared?Runtime?* Stub?Generator?* _*_Java *?adapters [iv]table?* "
	"InlineCacheBuffer resolve_*_call wrong_method*_stub ic_miss_stub SafepointBlob DeoptimizationBlob "
	"ExceptionBlob UncommonTrapBlob ";

static bool matches(const char *patterns, const char *name)
{
	char pattern[64];

	for (const char *end; name && (end = strchr(patterns, ' ')); patterns = end + 1) {
		/* Most patterns fail at their first letter, which saves copying them. */
		if (*patterns != *name && *patterns != '*' && *patterns != '[')
			continue;
		snprintf(pattern, sizeof pattern, "%.*s", (int)(end - patterns), patterns);
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	}
	return false;
}

static const struct wait_rule *find_rule(const struct wait_rule *rules, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (matches(rules[i].names, name))
			return &rules[i];
	return NULL;
}

const struct wait_rule *wait_rules_for_call(const char *system_call)
{
	return find_rule(calls, COUNT_OF(calls), system_call);
}

const struct wait_rule *wait_rules_for_kernel_function(const char *function)
{
	return find_rule(kernel_functions, COUNT_OF(kernel_functions), function);
}

static bool has_function(const struct wait_stack *stack, size_t depth, const char *patterns)
{
	for (size_t i = 0; stack && i < stack->depth && i < depth; i++)
		if (matches(patterns, stack->frames[i].function))
			return true;
	return false;
}

const struct wait_rule *wait_rules_for_stack(const struct wait_stack *stack)
{
	for (size_t i = 0; i < COUNT_OF(stack_functions); i++)
		if (has_function(stack, LOCK_FRAMES, stack_functions[i].names))
			return &stack_functions[i];
	return NULL;
}

bool wait_rules_is_in_mutex(const struct wait_stack *stack)
{
	return has_function(stack, MUTEX_FRAMES, "*pthread_mutex_*lock* mtx_*lock ") &&
	       !matches("ld-musl* ", stack->frames[0].module);
}

static bool is_of_c_library(const struct wait_frame *frame, size_t position)
{
	/* In a static program, the wrapper of a system call has the call's name, or that of a function like sleep(). */
	bool is_wrapper =
		position < WRAPPER_FRAMES && (wait_rules_for_call(frame->function) ||
	                                      matches("sleep usleep waitpid wait recv send sem_* ", frame->function));

	return is_wrapper || matches(c_modules, frame->module) || matches(c_functions, frame->function) ||
	       (!frame->address && matches("/usr/include/* ", frame->file));
}

static bool is_of_python(const struct wait_frame *frame)
{
	return matches("*.py <string> <stdin> <frozen* ", frame->file);
}

enum frame_owner wait_rules_frame_owner(const struct wait_frame *frame, size_t position)
{
	/* A Python function may have any name, so its file decides. */
	if (is_of_python(frame))
		return matches("*/lib*/python3.*/* <frozen* ", frame->file) && !matches("*-packages/* ", frame->file)
		               ? OWNER_RUNTIME
		               : OWNER_USER;
	if (is_of_c_library(frame, position))
		return OWNER_C_LIBRARY;
	if (matches("[[]jit] ", frame->module) && matches(jvm_stubs, frame->function))
		return OWNER_RUNTIME;
	return matches(runtime_modules, frame->module) || matches(runtime_functions, frame->function) ? OWNER_RUNTIME
	                                                                                              : OWNER_USER;
}

int wait_rules_own_frame(const struct wait_frame *frames, size_t depth)
{
	int in_runtime = -1;

	/* Beyond unknown callers, no frame is known to be the innermost. */
	for (size_t i = 0; i < depth && frames[i].module; i++) {
		enum frame_owner owner = wait_rules_frame_owner(&frames[i], i);

		if (owner == OWNER_USER)
			return (int)i;
		in_runtime = owner == OWNER_RUNTIME && in_runtime < 0 ? (int)i : in_runtime;
	}
	return in_runtime;
}

/* Python's queues, events and joins wait on the same kind of lock, but in the standard library or in a C module. */
const struct wait_rule *wait_rules_for_futex(const struct wait_stack *stack)
{
	static const struct wait_rule python_lock = { .kind = WAIT_LOCK, .object = "a Python lock" };

	for (size_t i = 0; stack && i < stack->depth && stack->frames[i].module; i++) {
		const struct wait_frame *frame = &stack->frames[i];

		if (is_of_python(frame))
			return wait_rules_frame_owner(frame, i) == OWNER_USER ||
			                       matches("Handler.acquire Handler.handle ", frame->function) /* logging */
			               ? &python_lock
			               : NULL;
		if (!is_of_c_library(frame, i))
			break;
	}
	return NULL;
}
