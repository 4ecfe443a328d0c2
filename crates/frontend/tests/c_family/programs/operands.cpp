#include <array>
#include <complex>
#include <cstdio>
#include <vector>

enum class Small : unsigned char { one };
struct Odd {
  int n;
  void operator&() const = delete;
};
struct Opaque;
extern double later[];

namespace outer {
template <class T, int N> struct Table { static T values[N]; };
template <class T, int N> T Table<T, N>::values[N];
}

template <class T, int Depth> class Field {
public:
  explicit Field(T *cells) : cells_{cells}, n_{2} {
#pragma acc enter data copyin(this) create(cells_[0:n_]) copyin(n_, this->sizes_[1:], count_)
  }
  T sum() const {
    T total{};
#pragma acc parallel loop collapse(Depth) present(this[0:1], this->cells_[:n_]) reduction(+ : total)
    for (int i = 0; i < n_; ++i)
      total += cells_[i];
    return total;
  }

private:
  T *__restrict cells_;
  int n_;
  short sizes_[2];
  static long count_;
};

template <class T, int Depth> long Field<T, Depth>::count_;

template <class Body> void call(Body body) { body(); }

static void containers(const std::vector<float> &v, std::array<short, 4> &fixed) {
  std::vector<std::array<int, 3>> points(2);
#pragma acc enter data copyin(v[1:2], v[:], fixed[1:], points[0:2][:], v.data()[0:1] )
}

int main() {
  std::complex<double> cells[2];
  std::puts("-- members of a template");
  Field<std::complex<double>, 1>(cells).sum();

  std::puts("-- types");
  Small small = Small::one;
  Odd odd{1};
  Opaque *handle = nullptr;
  wchar_t letter = L'a';
  bool flag = true;
  const std::complex<float> z;
  std::complex<double>(&alias)[2] = cells;
#pragma acc enter data copyin(small, odd, handle, letter, flag, z, alias, later[0:1])
#pragma acc enter data copyin(outer::Table<long, 3>::values[0:std::min<int>(2, 3)])

  std::puts("-- containers");
  std::array<short, 4> fixed = {{1, 2, 3, 4}};
  containers(std::vector<float>(5), fixed);

  std::puts("-- lambdas and range-for");
  call([&]() -> void {
#pragma acc parallel loop copy(fixed)
    for (short &value : fixed)
      value = [value] { return value; }();
  });
  try {
#pragma acc wait
  } catch (...) {
#pragma acc wait
  }
}

double later[2];
