// Put at the top of a C++ file that has directives; types.rs fills in the words in capitals.
// It is compiled as preprocessed C++11 or later, so it includes nothing.
namespace __gangway {

template <int N> struct Code { static constexpr int value = N; };

// Enumerations and character types count as the integers of their size and sign.
template <class T, bool = __is_enum(T) || (__is_integral(T) && !__is_same(T, bool))>
struct Plain { typedef T type; };
template <class T, bool = __is_enum(T)> struct Integer { typedef T type; };
template <class T> struct Integer<T, true> { typedef __underlying_type(T) type; };
template <class T, bool = __is_signed(T)> struct Standard { typedef __make_unsigned(T) type; };
template <class T> struct Standard<T, true> { typedef __make_signed(T) type; };
template <> struct Standard<bool, false> { typedef bool type; };
template <class T> struct Plain<T, true> : Standard<typename Integer<T>::type> {};

template <class T>
struct Scalar : Code<_Generic(typename Plain<T>::type, NUMBER_CODES,
                              default: __is_pointer(T) ? POINTER_CODE : OTHER_CODE)> {};

// std::complex is known by its shape: libraries declare it in namespaces of their own.
template <class T, class Part = typename T::value_type, class = decltype(((T *)0)->imag())>
Code<__is_floating_point(Part) && sizeof(T) == 2 * sizeof(Part)
         ? Scalar<Part>::value + COMPLEX_OFFSET
         : OTHER_CODE>
classify(int);
template <class T> Scalar<T> classify(long);

template <class T> decltype(classify<T>(0)) code(const volatile T *);
// No template can take a pointer to a variable-length array.
Code<POINTER_CODE> code(...);

// Two bytes for a class that holds its elements itself, as std::array does.
template <template <class, __typeof__(sizeof 0)> class A, class T, __typeof__(sizeof 0) N>
char (&in_place(const A<T, N> *))[1 + __is_aggregate(A<T, N>)];
char in_place(...);

// Whether a class keeps its elements on the heap, as std::vector does.
template <class C, class = decltype(((const C *)0)->data())>
Code<!__is_trivially_destructible(C)> owns_elements(const volatile C *);
Code<0> owns_elements(...);

// `Maker::value` is whether a new object needs `Maker::construct`.
template <class T> struct Holder {
  T object;
  static void *operator new(__typeof__(sizeof 0), void *place) { return place; }
};
template <class T, bool = __is_constructible(T) && !__is_trivially_constructible(T)>
struct Maker : Code<0> { static void construct(void *) {} };
template <class T> struct Maker<T, true> : Code<1> {
  static void construct(void *place) { new (place) Holder<T>; }
};
template <class T> Maker<T> maker(const volatile T *);
Maker<int> maker(...);

// A cast to First<is_class> gives the address of element 0, with no call for a pointer or array.
struct ContainerWithData {
  const volatile void *first;
  template <class C>
  __attribute__((always_inline)) ContainerWithData(C &&container) : first(data(container, 0)) {}
  template <class C>
  __attribute__((always_inline)) static auto data(C &container, int) -> decltype(container.data()) {
    return container.data();
  }
  // A smart pointer, a std::valarray, or a class of the user's that has a subscript.
  template <class C>
  __attribute__((always_inline)) static const volatile void *data(C &container, long) {
    return __builtin_addressof(container[0]);
  }
  __attribute__((always_inline)) operator const volatile void *() const { return first; }
};
template <bool> struct FirstOf { typedef const volatile void *type; };
template <> struct FirstOf<true> { typedef ContainerWithData type; };
template <bool is_class> using First = typename FirstOf<is_class>::type;

template <class C>
__attribute__((always_inline)) inline auto length(const C *container)
    -> decltype((long long)container->size()) {
  return container->size();
}
// Stands only in branches that are never taken.
long long length(...);

}
