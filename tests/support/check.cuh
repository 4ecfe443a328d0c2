// Helpers for CUDA test programs.
#pragma once
#include "check.h"

#define OK(call) CHECK_EQUAL(call, cudaSuccess)
// The call fails with this code, which is also the last error.
#define FAILS(call, code) (CHECK_EQUAL(call, code), CHECK_EQUAL(cudaGetLastError(), code))

// An array on the device, with a copy on the host that `fetch` brings up to date.
template <class T> struct Array {
  T *host, *device;
  size_t count;
  template <class F> Array(size_t n, F element) : host(new T[n]), count(n) {
    for (size_t i = 0; i < n; i++) host[i] = element(i);
    OK(cudaMalloc(&device, n * sizeof(T)));
    OK(cudaMemcpy(device, host, n * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit Array(size_t n) : Array(n, [](size_t) { return T(); }) {}
  Array(const Array &) = delete;
  ~Array() { cudaFree(device), delete[] host; }
  operator T *() const { return device; }
  const T *fetch() {
    OK(cudaGetLastError());
    OK(cudaMemcpy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
  }
};

// Checks every element against an expression of `i`.
#define CHECK_ALL(array, want)                                                  \
  do {                                                                          \
    (array).fetch();                                                            \
    for (int i = 0; i < (int)(array).count; i++) CHECK_EQUAL((array).host[i], want); \
  } while (0)
