// The device's functions and intrinsics, against values from their definitions.
#include "check.cuh"

__device__ float approximate(float x) {
  float root, both = x;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  asm("ex2.approx.f32 %0, %0;\n\trcp.approx.ftz.f32 %0, %0;" : "+f"(both));
  return root + both;
}

// An expression of `one`, which the compiler cannot fold, its value, and the tolerance.
#define CASES(X)                                                                                  \
  X(sqrtf(2.f * one), 1.41421353816986083984375, 0) X(1.f / (3.f * one), 0.3333333432674407958984375, 0) \
  X(sin(0.5 * one), 0.479425538604203, 1e-15) X(pow(2.0 * one, 0.5), 1.4142135623730951, 1e-15)   \
  X(std::pow(1.5f * one, 3), 3.375, 1e-6) X(fmod(7.5 * one, 2.0), 1.5, 0) X(rsqrt(4.0 * one), 0.5, 1e-15) \
  X(__expf(one), 2.718281828, 1e-6) X(__fdividef(one, 4), 0.25, 1e-6) X(approximate(4 * one), 0.5625, 1e-6) \
  X(sinpi(1001.0 * one), 0, 0) X(cospi(1.0 / 3 * one), 0.5, 1e-15) X(norm3d(2.0 * one, 3., 6.), 7, 1e-15) \
  X(erfinv(0.3 * one), 0.2724627147267544, 1e-14) X(erfinv(-0.9 * one), -1.1630871536766743, 1e-14) \
  X(normcdfinv(1e-20 * one), -9.262340089798408, 1e-14) X(normcdf(1.0 * one), 0.8413447460685429, 1e-15) \
  X(erfcx(30.0 * one), 0.018795888861416751, 1e-15) X(cyl_bessel_i0(2.0 * one), 2.2795853023360673, 1e-14) \
  X(j1(2.0 * one), 0.5767248077568734, 1e-12) X(tgamma(5.0 * one), 24, 1e-14) X(lround(-2.5 * one), -3, 0) \
  X(__fadd_ru(one, 1e-10f), 1 + 0x1p-23, 0) X(__fadd_rn(one, 1e-10f), 1, 0) X(__dadd_rd(one, -1e-30), 1 - 0x1p-53, 0) \
  X(__fdiv_rz(one, 3), 0.333333313465118408203125, 0) X(__fmaf_ru(one, 1, 1e-10f), 1 + 0x1p-23, 0) \
  X(__int2float_ru(one + (1 << 24)), (1 << 24) + 2, 0) X(__double2float_rd(0.1 * one), 0.0999999940395355224609375, 0) \
  X(__float2int_rn(2.5f * one), 2, 0) X(__float2int_rd(-2.5f * one), -3, 0) X(__double2uint_ru(-4.0 * one), 0, 0) \
  X(__saturatef(1.5f * one), 1, 0) X(__float_as_int(one), 0x3f800000, 0) X(__double2hiint(one), 0x3ff00000, 0) \
  X(__popc(0xf0f * one), 8, 0) X(__clz(one - 1), 32, 0) X(__ffsll((long long)one << 40), 41, 0)   \
  X(__brev(one), 0x80000000, 0) X(__mul24(0xffffff * one, 5), -5, 0) X(__umulhi(one << 31, 6), 3, 0) \
  X(__mul64hi(-one, 5), -1, 0) X(__byte_perm(0x33221100 * one, 0x77665544, 0x7052), 0x77005522, 0) \
  X(__sad(-3 * one, 4, 1), 8, 0) X(__rhadd(one, 4), 3, 0) X(__funnelshift_l(0x80000000, one, 1), 3, 0) \
  X(__dp4a(0x01ff0203 * one, 0x02020202, 5), 15, 0) X(min(-one, 2u), 2, 0) X(max(1.5f, 2.0 * one), 2, 0) \
  X(abs(-2.5f * one), 2.5, 0) X(isnan(sqrt(-1.0 * one)), 1, 0) X(isinf(1e30f * one * 1e30f), 1, 0)

__global__ void evaluate(int one, double *out) {
#define EVALUATE(expression, want, tolerance) *out++ = expression;
  CASES(EVALUATE)
}

int main() {
  Array<double> results(100);
  evaluate<<<1, 1>>>(1, results);
  const double *got = results.fetch();
#define COMPARE(expression, want, tolerance) check_close(*got++, want, tolerance, #expression, __FILE__, __LINE__);
  CASES(COMPARE)
}
