#include "check.h"
#include <stdexcept>
#include <string>

struct Counted {
  int &count;
  ~Counted() { count += 1; }
};

static int count_scopes(const std::string &name) {
  static int counts[50];
#pragma acc parallel loop copy(counts)
  for (int i = 0; i < 50; i++) {
    Counted scope{counts[i]};
    if (i % 2) continue;
    counts[i] += 10;
  }
  if (name.empty()) throw std::invalid_argument("no name");
  return counts[0] + counts[1];
}

int main() {
  try {
    count_scopes("");
    CHECK(false);
  } catch (const std::invalid_argument &) {
    CHECK_EQUAL(count_scopes("again"), 24);
  }
}
