/* Preloaded into a process, this sets its wall clock from a file while it runs. The file holds an
 * int64 of seconds for each process id; the one at 0 counts for every process.
 *
 * As with the kernel's clock, a wait for a wall-clock time lasts longer if the clock is set back
 * meanwhile. Unlike it, such a wait does not end early if the clock is set forward. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define YEAR_2001 1000000000 /* No monotonic clock has run for this long. */

static const volatile int64_t *offsets;
static pid_t own;

__attribute__((constructor)) static void map_offsets(void) {
  const char *path = getenv("HRC_CLOCK_OFFSETS");
  int file = path ? open(path, O_RDONLY) : -1;
  if (file < 0) abort();
  void *memory = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) abort();
  close(file);
  own = getpid();
  offsets = memory;
}

static int64_t offset(void) { return offsets ? offsets[0] + offsets[own] : 0; }

static int true_time(clockid_t clock, struct timespec *now) {
  static int (*next)(clockid_t, struct timespec *);
  if (!next) next = dlsym(RTLD_NEXT, "clock_gettime");
  return next(clock, now);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  int status = true_time(clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += offset();
  return status;
}

int gettimeofday(struct timeval *now, void *zone) {
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

time_t time(time_t *copy) {
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  if (copy) *copy = exact.tv_sec;
  return exact.tv_sec;
}

static struct timespec truly(const struct timespec *until) {
  return (struct timespec){until->tv_sec - offset(), until->tv_nsec};
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *until) {
  if (until->tv_sec < YEAR_2001)
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, until);
  for (;;) {
    int64_t before = offset();
    struct timespec end = truly(until);
    int status = pthread_cond_clockwait(condition, mutex, CLOCK_REALTIME, &end);
    if (status != ETIMEDOUT || offset() >= before) return status;
  }
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until) {
  struct timespec end = truly(until);
  return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, &end);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *until) {
  struct timespec end = truly(until);
  return sem_clockwait(semaphore, CLOCK_REALTIME, &end);
}
