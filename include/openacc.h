/* The OpenACC 3.3 runtime routines, for C and C++.
 *
 * Parameters have no names, so that no macro of the program can disturb them. */
#ifndef GANGWAY_OPENACC_H
#define GANGWAY_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No routine throws or calls back into the program. */
#define GANGWAY_ROUTINE __attribute__((__nothrow__))

typedef enum acc_device_t {
  acc_device_none = 0,
  acc_device_default = 1,
  acc_device_host = 2,
  acc_device_not_host = 3,
  acc_device_nvidia = 4,
  acc_device_multicore = 5,
  acc_device_emulator = 6,
  /* Other vendors' devices, of which there are always none. */
  acc_device_radeon = 7,
  acc_device_xeonphi = 8,
  acc_device_opencl = 9,
  acc_device_current = 10
} acc_device_t;

typedef enum acc_device_property_t {
  /* For acc_get_property. */
  acc_property_memory = 1,
  acc_property_free_memory = 2,
  acc_property_shared_memory_support = 3,
  /* For acc_get_property_string. */
  acc_property_name = 0x10001,
  acc_property_vendor = 0x10002,
  acc_property_driver = 0x10003
} acc_device_property_t;

/* Queues that have a name. The others are numbered from 0. */
enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

/* Devices. An int parameter is a device number. */
GANGWAY_ROUTINE int acc_get_num_devices(acc_device_t);
GANGWAY_ROUTINE void acc_set_device_type(acc_device_t);
GANGWAY_ROUTINE acc_device_t acc_get_device_type(void);
GANGWAY_ROUTINE void acc_set_device_num(int, acc_device_t);
GANGWAY_ROUTINE int acc_get_device_num(acc_device_t);
GANGWAY_ROUTINE size_t acc_get_property(int, acc_device_t, acc_device_property_t);
GANGWAY_ROUTINE const char *acc_get_property_string(int, acc_device_t, acc_device_property_t);
GANGWAY_ROUTINE void acc_init(acc_device_t);
GANGWAY_ROUTINE void acc_init_device(int, acc_device_t);
GANGWAY_ROUTINE void acc_shutdown(acc_device_t);
GANGWAY_ROUTINE void acc_shutdown_device(int, acc_device_t);
GANGWAY_ROUTINE int acc_on_device(acc_device_t);

/* Queues. The parameters come in the order: awaited queue, waiting queue, device number. */
GANGWAY_ROUTINE int acc_async_test(int);
GANGWAY_ROUTINE int acc_async_test_device(int, int);
GANGWAY_ROUTINE int acc_async_test_all(void);
GANGWAY_ROUTINE int acc_async_test_all_device(int);
GANGWAY_ROUTINE void acc_wait(int);
GANGWAY_ROUTINE void acc_wait_device(int, int);
GANGWAY_ROUTINE void acc_wait_async(int, int);
GANGWAY_ROUTINE void acc_wait_device_async(int, int, int);
GANGWAY_ROUTINE void acc_wait_all(void);
GANGWAY_ROUTINE void acc_wait_all_device(int);
GANGWAY_ROUTINE void acc_wait_all_async(int);
GANGWAY_ROUTINE void acc_wait_all_device_async(int, int);
GANGWAY_ROUTINE int acc_get_default_async(void);
GANGWAY_ROUTINE void acc_set_default_async(int);

/* The index of a queue that has ended, among a count of queues; -1 if all are acc_async_sync. */
GANGWAY_ROUTINE int acc_wait_any(int, int[]);
GANGWAY_ROUTINE int acc_wait_any_device(int, int[], int);

/* Mappings: a host address, its bytes, and for the async forms a queue. */
GANGWAY_ROUTINE void *acc_copyin(const void *, size_t);
GANGWAY_ROUTINE void acc_copyin_async(const void *, size_t, int);
GANGWAY_ROUTINE void *acc_create(const void *, size_t);
GANGWAY_ROUTINE void acc_create_async(const void *, size_t, int);
GANGWAY_ROUTINE void acc_copyout(void *, size_t);
GANGWAY_ROUTINE void acc_copyout_async(void *, size_t, int);
GANGWAY_ROUTINE void acc_copyout_finalize(void *, size_t);
GANGWAY_ROUTINE void acc_copyout_finalize_async(void *, size_t, int);
GANGWAY_ROUTINE void acc_delete(const void *, size_t);
GANGWAY_ROUTINE void acc_delete_async(const void *, size_t, int);
GANGWAY_ROUTINE void acc_delete_finalize(const void *, size_t);
GANGWAY_ROUTINE void acc_delete_finalize_async(const void *, size_t, int);
GANGWAY_ROUTINE void acc_update_device(const void *, size_t);
GANGWAY_ROUTINE void acc_update_device_async(const void *, size_t, int);
GANGWAY_ROUTINE void acc_update_self(void *, size_t);
GANGWAY_ROUTINE void acc_update_self_async(void *, size_t, int);
GANGWAY_ROUTINE int acc_is_present(const void *, size_t);
GANGWAY_ROUTINE void *acc_deviceptr(const void *);
GANGWAY_ROUTINE void *acc_hostptr(const void *);

/* The address of a pointer. It is void * and not void ** so that any pointer's will do. */
GANGWAY_ROUTINE void acc_attach(void *);
GANGWAY_ROUTINE void acc_attach_async(void *, int);
GANGWAY_ROUTINE void acc_detach(void *);
GANGWAY_ROUTINE void acc_detach_async(void *, int);
GANGWAY_ROUTINE void acc_detach_finalize(void *);
GANGWAY_ROUTINE void acc_detach_finalize_async(void *, int);

/* Device memory that the program manages. acc_map_data takes the host address first. */
GANGWAY_ROUTINE void *acc_malloc(size_t);
GANGWAY_ROUTINE void acc_free(void *);
GANGWAY_ROUTINE void acc_map_data(const void *, void *, size_t);
GANGWAY_ROUTINE void acc_unmap_data(const void *);

/* Copies, with the destination first. */
GANGWAY_ROUTINE void acc_memcpy_to_device(void *, const void *, size_t);
GANGWAY_ROUTINE void acc_memcpy_to_device_async(void *, const void *, size_t, int);
GANGWAY_ROUTINE void acc_memcpy_from_device(void *, const void *, size_t);
GANGWAY_ROUTINE void acc_memcpy_from_device_async(void *, const void *, size_t, int);
GANGWAY_ROUTINE void acc_memcpy_device(void *, const void *, size_t);
GANGWAY_ROUTINE void acc_memcpy_device_async(void *, const void *, size_t, int);

/* Between two devices' copies: host addresses, bytes, then the destination's and the source's
 * device number, and a queue of the source. */
GANGWAY_ROUTINE void acc_memcpy_d2d(void *, const void *, size_t, int, int);
GANGWAY_ROUTINE void acc_memcpy_d2d_async(void *, const void *, size_t, int, int, int);

/* Spellings from before OpenACC 2.5. */
GANGWAY_ROUTINE void acc_async_wait(int);
GANGWAY_ROUTINE void acc_async_wait_all(void);
GANGWAY_ROUTINE void *acc_pcopyin(const void *, size_t);
GANGWAY_ROUTINE void *acc_present_or_copyin(const void *, size_t);
GANGWAY_ROUTINE void *acc_pcreate(const void *, size_t);
GANGWAY_ROUTINE void *acc_present_or_create(const void *, size_t);

/* For NVIDIA's libraries: the address of the CUdevice, the CUcontext, and a queue's CUstream. On
 * other devices they give null or 0. */
GANGWAY_ROUTINE void *acc_get_current_cuda_device(void);
GANGWAY_ROUTINE void *acc_get_current_cuda_context(void);
GANGWAY_ROUTINE void *acc_get_cuda_stream(int);
GANGWAY_ROUTINE int acc_set_cuda_stream(int, void *);

#undef GANGWAY_ROUTINE

#ifdef __cplusplus
}

/* Programs that began as C keep a device type in an int, which C++ does not convert. */
extern "C++" {
inline int acc_on_device(int acc_type) {
  return acc_on_device(static_cast<acc_device_t>(acc_type));
}
inline void acc_set_device_type(int acc_type) {
  acc_set_device_type(static_cast<acc_device_t>(acc_type));
}
}
#endif

#endif
