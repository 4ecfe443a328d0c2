// std::complex products and quotients in a target loop, summed with a declared
// reduction, in single and double precision from one template.
#include <complex>
#include <cstdio>
#include <vector>

#pragma omp declare reduction(csum : std::complex<float>, std::complex<double> : omp_out += omp_in) \
    initializer(omp_priv = {})

template <class T>
static void correlate(const char *label, int n)
{
    std::vector<std::complex<T>> samples(n);
    for (int i = 0; i < n; i++)
        samples[i] = std::complex<T>(T(i % 5 + 1), T(i % 3));
    const std::complex<T> *z = samples.data();

    std::complex<T> lagged(1, 1), turned(0, 0);
#pragma omp target teams distribute parallel for map(to: z[0:n]) reduction(csum: lagged, turned)
    for (int i = 1; i < n; i++) {
        lagged += z[i] * std::conj(z[i - 1]);
        turned += T(2) * z[i] / std::complex<T>(1, 1);
    }

    std::printf("%s lagged %.0f %.0f turned %.0f %.0f\n", label, double(lagged.real()),
                double(lagged.imag()), double(turned.real()), double(turned.imag()));
}

int main()
{
    correlate<float>("float", 200);
    correlate<double>("double", 1001);
}
//~ flags: -mp=gpu
