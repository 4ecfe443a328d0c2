/* omp.h for a program that is built without OpenMP: the clock, and the answers of a single thread.
 * It needs no library. */
#ifndef GANGWAY_SERIAL_OMP_H
#define GANGWAY_SERIAL_OMP_H

#ifdef __cplusplus
extern "C" {
#endif

/* <time.h> hides clock_gettime under a strict -std, so it is declared under a name of our own. */
struct gangway_timespec {
  long gangway_seconds, gangway_nanoseconds;
};
extern int gangway_clock_gettime(int, struct gangway_timespec *) __asm__("clock_gettime");
extern int gangway_get_nprocs(void) __asm__("get_nprocs");

#ifdef __cplusplus
}
#endif

#define GANGWAY_SERIAL static __inline__ __attribute__((__unused__))

GANGWAY_SERIAL double omp_get_wtime(void) {
  struct gangway_timespec omp_now;
  gangway_clock_gettime(/* CLOCK_MONOTONIC */ 1, &omp_now);
  return (double)omp_now.gangway_seconds + 1e-9 * (double)omp_now.gangway_nanoseconds;
}
GANGWAY_SERIAL double omp_get_wtick(void) { return 1e-9; }

GANGWAY_SERIAL int omp_get_num_procs(void) { return gangway_get_nprocs(); }
GANGWAY_SERIAL int omp_get_thread_num(void) { return 0; }
GANGWAY_SERIAL int omp_get_num_threads(void) { return 1; }
GANGWAY_SERIAL int omp_get_max_threads(void) { return 1; }
GANGWAY_SERIAL int omp_get_thread_limit(void) { return 1; }
GANGWAY_SERIAL int omp_in_parallel(void) { return 0; }
GANGWAY_SERIAL int omp_get_level(void) { return 0; }
GANGWAY_SERIAL int omp_get_active_level(void) { return 0; }
GANGWAY_SERIAL int omp_get_dynamic(void) { return 0; }
GANGWAY_SERIAL int omp_get_nested(void) { return 0; }
GANGWAY_SERIAL int omp_get_max_active_levels(void) { return 1; }
GANGWAY_SERIAL int omp_get_team_num(void) { return 0; }
GANGWAY_SERIAL int omp_get_num_teams(void) { return 1; }
GANGWAY_SERIAL int omp_get_num_devices(void) { return 0; }
GANGWAY_SERIAL int omp_get_default_device(void) { return 0; }
GANGWAY_SERIAL int omp_get_initial_device(void) { return 0; }
GANGWAY_SERIAL int omp_is_initial_device(void) { return 1; }

GANGWAY_SERIAL void omp_set_num_threads(int omp_value) { (void)omp_value; }
GANGWAY_SERIAL void omp_set_dynamic(int omp_value) { (void)omp_value; }
GANGWAY_SERIAL void omp_set_nested(int omp_value) { (void)omp_value; }
GANGWAY_SERIAL void omp_set_max_active_levels(int omp_value) { (void)omp_value; }
GANGWAY_SERIAL void omp_set_default_device(int omp_value) { (void)omp_value; }

/* With one thread a lock only counts how often it is held. */
typedef struct { int omp_depth; } omp_lock_t;
typedef struct { int omp_depth; } omp_nest_lock_t;

GANGWAY_SERIAL void omp_init_lock(omp_lock_t *omp_lock) { omp_lock->omp_depth = 0; }
GANGWAY_SERIAL void omp_destroy_lock(omp_lock_t *omp_lock) { omp_lock->omp_depth = 0; }
GANGWAY_SERIAL void omp_set_lock(omp_lock_t *omp_lock) { omp_lock->omp_depth = 1; }
GANGWAY_SERIAL void omp_unset_lock(omp_lock_t *omp_lock) { omp_lock->omp_depth = 0; }
GANGWAY_SERIAL int omp_test_lock(omp_lock_t *omp_lock) {
  return omp_lock->omp_depth ? 0 : ++omp_lock->omp_depth;
}

GANGWAY_SERIAL void omp_init_nest_lock(omp_nest_lock_t *omp_lock) { omp_lock->omp_depth = 0; }
GANGWAY_SERIAL void omp_destroy_nest_lock(omp_nest_lock_t *omp_lock) { omp_lock->omp_depth = 0; }
GANGWAY_SERIAL void omp_set_nest_lock(omp_nest_lock_t *omp_lock) { ++omp_lock->omp_depth; }
GANGWAY_SERIAL void omp_unset_nest_lock(omp_nest_lock_t *omp_lock) { --omp_lock->omp_depth; }
GANGWAY_SERIAL int omp_test_nest_lock(omp_nest_lock_t *omp_lock) { return ++omp_lock->omp_depth; }

#undef GANGWAY_SERIAL

#endif
