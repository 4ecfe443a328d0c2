// Complex arithmetic and <complex.h>, on top of the real functions that libdevice supplies.

typedef double _Complex Complex;
typedef float _Complex ComplexFloat;

static Complex make(double real, double imaginary) { return __builtin_complex(real, imaginary); }

static int is_infinite(double real, double imaginary) {
  return __builtin_isinf(real) || __builtin_isinf(imaginary);
}

// An infinity becomes one, and anything else zero, with its sign.
static double direction(double part) { return __builtin_copysign(__builtin_isinf(part) ? 1 : 0, part); }

static double without_nan(double part) { return __builtin_isnan(part) ? __builtin_copysign(0, part) : part; }

// Compilers call this when the plain product is NaN, which may stand for an infinity.
Complex __muldc3(double a, double b, double c, double d) {
  double real = a * c - b * d, imaginary = a * d + b * c;
  int left = is_infinite(a, b), right = is_infinite(c, d);
  if (!__builtin_isnan(real) || !__builtin_isnan(imaginary) || !(left || right))
    return make(real, imaginary);
  a = left ? direction(a) : without_nan(a), b = left ? direction(b) : without_nan(b);
  c = right ? direction(c) : without_nan(c), d = right ? direction(d) : without_nan(d);
  return make(__builtin_inf() * (a * c - b * d), __builtin_inf() * (a * d + b * c));
}

// Divides through by the divisor's larger part, so that no square overflows.
Complex __divdc3(double a, double b, double c, double d) {
  if (c == 0 && d == 0)
    return make(a / c, b / c);
  if (is_infinite(c, d) && !is_infinite(a, b))
    return make(0 * (a * direction(c) + b * direction(d)), 0 * (b * direction(c) - a * direction(d)));
  if (__builtin_fabs(c) >= __builtin_fabs(d)) {
    double ratio = d / c, scale = c + d * ratio;
    return make((a + b * ratio) / scale, (b - a * ratio) / scale);
  }
  double ratio = c / d, scale = c * ratio + d;
  return make((a * ratio + b) / scale, (b * ratio - a) / scale);
}

ComplexFloat __mulsc3(float a, float b, float c, float d) { return (ComplexFloat)__muldc3(a, b, c, d); }
ComplexFloat __divsc3(float a, float b, float c, float d) { return (ComplexFloat)__divdc3(a, b, c, d); }

double cabs(Complex z) { return __builtin_hypot(__real__ z, __imag__ z); }
double carg(Complex z) { return __builtin_atan2(__imag__ z, __real__ z); }
float cabsf(ComplexFloat z) { return __builtin_hypotf(__real__ z, __imag__ z); }
float cargf(ComplexFloat z) { return __builtin_atan2f(__imag__ z, __real__ z); }

Complex cexp(Complex z) {
  double size = __builtin_exp(__real__ z), angle = __imag__ z;
  return make(size * __builtin_cos(angle), angle == 0 ? angle : size * __builtin_sin(angle));
}

Complex clog(Complex z) { return make(__builtin_log(cabs(z)), carg(z)); }

Complex csqrt(Complex z) {
  double x = __real__ z, y = __imag__ z;
  if (x == 0 && y == 0)
    return make(0, y);
  double larger = __builtin_sqrt(0.5 * cabs(z) + 0.5 * __builtin_fabs(x));
  double smaller = 0.5 * __builtin_fabs(y) / larger;
  return x >= 0 ? make(larger, __builtin_copysign(smaller, y)) : make(smaller, __builtin_copysign(larger, y));
}

Complex cpow(Complex base, Complex exponent) {
  if (base == 0)
    return exponent == 0 ? 1 : 0;
  return cexp(exponent * clog(base));
}

Complex csinh(Complex z) {
  double x = __real__ z, y = __imag__ z;
  return make(__builtin_sinh(x) * __builtin_cos(y), __builtin_cosh(x) * __builtin_sin(y));
}

Complex ccosh(Complex z) {
  double x = __real__ z, y = __imag__ z;
  return make(__builtin_cosh(x) * __builtin_cos(y), __builtin_sinh(x) * __builtin_sin(y));
}

Complex ctanh(Complex z) {
  // Past this, the real part is one to double precision and the quotient would overflow.
  if (__builtin_fabs(__real__ z) > 20)
    return make(__builtin_copysign(1, __real__ z),
                2 * __builtin_sin(2 * __imag__ z) * __builtin_exp(-2 * __builtin_fabs(__real__ z)));
  return csinh(z) / ccosh(z);
}

static Complex times_i(Complex z) { return make(-__imag__ z, __real__ z); }
static Complex over_i(Complex z) { return make(__imag__ z, -__real__ z); }

Complex csin(Complex z) { return over_i(csinh(times_i(z))); }
Complex ccos(Complex z) { return ccosh(times_i(z)); }
Complex ctan(Complex z) { return over_i(ctanh(times_i(z))); }

// Kahan's forms, which keep their precision near zero and take the right side of each cut.
Complex casin(Complex z) {
  Complex a = csqrt(make(1 - __real__ z, -__imag__ z)), b = csqrt(make(1 + __real__ z, __imag__ z));
  return make(__builtin_atan2(__real__ z, __real__ a * __real__ b - __imag__ a * __imag__ b),
              __builtin_asinh(__real__ a * __imag__ b - __imag__ a * __real__ b));
}

Complex cacos(Complex z) {
  Complex a = csqrt(make(1 - __real__ z, -__imag__ z)), b = csqrt(make(1 + __real__ z, __imag__ z));
  return make(2 * __builtin_atan2(__real__ a, __real__ b), -__imag__ casin(z));
}

Complex cacosh(Complex z) {
  Complex angle = cacos(z);
  return make(__builtin_fabs(__imag__ angle), __builtin_copysign(__real__ angle, __imag__ z));
}

Complex catanh(Complex z) {
  double x = __builtin_fabs(__real__ z), y = __imag__ z;
  return make(__builtin_copysign(__builtin_log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, __real__ z),
              __builtin_atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

Complex casinh(Complex z) { return over_i(casin(times_i(z))); }
Complex catan(Complex z) { return over_i(catanh(times_i(z))); }

#define IN_FLOAT(name) \
  ComplexFloat name##f(ComplexFloat z) { return (ComplexFloat)name(z); }
IN_FLOAT(cexp)
IN_FLOAT(clog)
IN_FLOAT(csqrt)
IN_FLOAT(csin)
IN_FLOAT(ccos)
IN_FLOAT(ctan)
IN_FLOAT(csinh)
IN_FLOAT(ccosh)
IN_FLOAT(ctanh)
IN_FLOAT(casin)
IN_FLOAT(cacos)
IN_FLOAT(catan)
IN_FLOAT(casinh)
IN_FLOAT(cacosh)
IN_FLOAT(catanh)
ComplexFloat cpowf(ComplexFloat base, ComplexFloat exponent) { return (ComplexFloat)cpow(base, exponent); }
