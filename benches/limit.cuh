// For twins that tune themselves to the card and say how near its limit they come.
#pragma once
#include "bench.cuh"
#include <initializer_list>

template <class Launch> double seconds_of(Launch launch) {
  Timer t = {};
  while (again(&t)) {
    launch();
    finish();
  }
  return median(&t);
}

// The choice with which launch(choice) is fastest on this card.
template <class Launch> int fastest(std::initializer_list<int> choices, Launch launch) {
  int best = 0;
  double least = INFINITY;
  for (int choice : choices) {
    double seconds = seconds_of([&] { launch(choice); });
    if (seconds < least) least = seconds, best = choice;
  }
  return best;
}

// So that a check cannot pass on what an earlier launch wrote.
template <class T> void poison(T *device, size_t n) { ok(cudaMemset(device, 0xff, n * sizeof(T))); }

// `bytes` is the least that one run must move to and from device memory.
inline void report_with_share(const char *name, double seconds, double bytes) {
  int kilohertz, bus_bits;
  ok(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, 0));
  ok(cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, 0));
  double rate = bytes / seconds, limit = 2e3 * kilohertz * bus_bits / 8;  // two transfers a clock
  printf("moves %.4e bytes at %.0f of %.0f GB/s: %.1f%%\n", bytes, rate / 1e9, limit / 1e9,
         100 * rate / limit);
  report(name, seconds);
}
