// What NVRTC has built in, for clang: qualifiers, variables, vector types, intrinsics and maths.
// Intrinsics are PTX. Most maths functions are calls of C's, which the engine finds on the host.
#pragma clang system_header

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
// Every function is a device function here, and clang's `global` does not go with that.
#define __global__ __attribute__((device, nvptx_kernel))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __grid_constant__
#define NULL 0

// With no debug information of their own, these functions count as their caller's line.
#define GM_INLINE __device__ __forceinline__ __attribute__((nodebug))
#define GM_BOTH __host__ GM_INLINE

typedef decltype(sizeof(0)) size_t;
typedef long ptrdiff_t, clock_t;
typedef unsigned long long gm_u64;

// Vector types

#define GM_VECTORS(N, T)                                                                  \
    struct N##1 { T x; };                                                                 \
    struct __align__(2 * sizeof(T)) N##2 { T x, y; };                                     \
    struct N##3 { T x, y, z; };                                                           \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) N##4 { T x, y, z, w; };          \
    GM_BOTH N##1 make_##N##1(T x) { return {x}; }                                         \
    GM_BOTH N##2 make_##N##2(T x, T y) { return {x, y}; }                                 \
    GM_BOTH N##3 make_##N##3(T x, T y, T z) { return {x, y, z}; }                         \
    GM_BOTH N##4 make_##N##4(T x, T y, T z, T w) { return {x, y, z, w}; }
GM_VECTORS(char, signed char) GM_VECTORS(uchar, unsigned char)
GM_VECTORS(short, short) GM_VECTORS(ushort, unsigned short)
GM_VECTORS(int, int) GM_VECTORS(uint, unsigned)
GM_VECTORS(long, long) GM_VECTORS(ulong, unsigned long)
GM_VECTORS(longlong, long long) GM_VECTORS(ulonglong, gm_u64)
GM_VECTORS(float, float) GM_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    GM_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    GM_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    GM_BOTH constexpr operator uint3() const { return {x, y, z}; }
};

// Built-in variables. Each member is a property that reads a special register.

#define GM_AXIS(R, A)                                                                     \
    __declspec(property(get = read_##A)) unsigned A;                                      \
    static GM_INLINE unsigned read_##A() { return __nvvm_read_ptx_sreg_##R##_##A(); }
#define GM_VARIABLE(NAME, R)                                                              \
    extern const __device__ __attribute__((weak)) struct gm_##NAME {                      \
        GM_AXIS(R, x) GM_AXIS(R, y) GM_AXIS(R, z)                                         \
        GM_INLINE operator uint3() const { return {x, y, z}; }                            \
        GM_INLINE operator dim3() const { return {x, y, z}; }                             \
    } NAME;
GM_VARIABLE(threadIdx, tid) GM_VARIABLE(blockIdx, ctaid)
GM_VARIABLE(blockDim, ntid) GM_VARIABLE(gridDim, nctaid)
constexpr int warpSize = 32;

// printf and assert

extern "C" {
__device__ int printf(const char*, ...);
__device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);
__device__ void* malloc(size_t);
__device__ void free(void*);
}
#ifdef NDEBUG
#define assert(x) ((void)0)
#else
#define assert(x) ((x) ? (void)0 : __assertfail(#x, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif
GM_INLINE void* memcpy(void* a, const void* b, size_t n) { return __builtin_memcpy(a, b, n); }
GM_INLINE void* memset(void* a, int v, size_t n) { return __builtin_memset(a, v, n); }
GM_INLINE void* operator new(size_t, void* place) noexcept { return place; }
GM_INLINE void __trap() { asm volatile("trap;"); }
GM_INLINE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
GM_INLINE clock_t clock() { return clock64(); }
GM_INLINE void __nanosleep(unsigned ns) { asm volatile("nanosleep.u32 %0;" : : "r"(ns)); }
#define GM_LOAD(NAME) template <class T> GM_INLINE T NAME(const T* p) { return *p; }
GM_LOAD(__ldg) GM_LOAD(__ldca) GM_LOAD(__ldcg) GM_LOAD(__ldcs)

// Barriers, votes and shuffles. Clang knows __syncthreads itself.

GM_INLINE int __syncthreads_count(int p) { return __nvvm_bar0_popc(p); }
GM_INLINE int __syncthreads_and(int p) { return __nvvm_bar0_and(p); }
GM_INLINE int __syncthreads_or(int p) { return __nvvm_bar0_or(p); }
GM_INLINE void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
GM_INLINE void __threadfence_block() { __nvvm_membar_cta(); }
GM_INLINE void __threadfence() { __nvvm_membar_gl(); }
GM_INLINE void __threadfence_system() { __nvvm_membar_sys(); }
GM_INLINE unsigned __activemask() { return __nvvm_activemask(); }
GM_INLINE int __all_sync(unsigned mask, int p) { return __nvvm_vote_all_sync(mask, p); }
GM_INLINE int __any_sync(unsigned mask, int p) { return __nvvm_vote_any_sync(mask, p); }
GM_INLINE int __uni_sync(unsigned mask, int p) { return __nvvm_vote_uni_sync(mask, p); }
GM_INLINE unsigned __ballot_sync(unsigned mask, int p) { return __nvvm_vote_ballot_sync(mask, p); }
GM_INLINE unsigned __match_any_sync(unsigned m, unsigned v) { return __nvvm_match_any_sync_i32(m, v); }

#define GM_SHUFFLE(NAME, MODE, LAST)                                                      \
    template <class T> GM_INLINE auto NAME(unsigned mask, T value, int lane, int width = 32) \
            -> decltype(+value) {                                                         \
        union { decltype(+value) whole; int part[2]; } bits = {value};                    \
        int range = (32 - width) << 8 | LAST;                                             \
        bits.part[0] = __nvvm_shfl_sync_##MODE##_i32(mask, bits.part[0], lane, range);    \
        if (sizeof(T) > 4)                                                                \
            bits.part[1] = __nvvm_shfl_sync_##MODE##_i32(mask, bits.part[1], lane, range); \
        return bits.whole;                                                                \
    }
GM_SHUFFLE(__shfl_sync, idx, 31) GM_SHUFFLE(__shfl_up_sync, up, 0)
GM_SHUFFLE(__shfl_down_sync, down, 31) GM_SHUFFLE(__shfl_xor_sync, bfly, 31)

// Atomics. The engine makes no difference between their scopes.

#define GM_SCOPES(NAME, T, PARAMETERS, BODY)                                              \
    GM_INLINE T NAME PARAMETERS BODY                                                      \
    GM_INLINE T NAME##_block PARAMETERS BODY                                              \
    GM_INLINE T NAME##_system PARAMETERS BODY
#define GM_ATOMIC(NAME, OP, T, C, SIGN)                                                   \
    GM_SCOPES(NAME, T, (T* p, T v), {                                                     \
        T old;                                                                            \
        asm volatile("atom." OP " %0, [%1], %2;" : "=" C(old) : "l"(p), C(SIGN v) : "memory"); \
        return old;                                                                       \
    })
#define GM_SWAP(T, BITS, C)                                                               \
    GM_SCOPES(atomicCAS, T, (T* p, T expected, T v), {                                    \
        T old;                                                                            \
        asm volatile("atom.cas.b" BITS " %0, [%1], %2, %3;"                               \
                     : "=" C(old) : "l"(p), C(expected), C(v) : "memory");                \
        return old;                                                                       \
    })
#define GM_EXTREMES(T, TYPE, C)                                                           \
    GM_ATOMIC(atomicMin, "min." TYPE, T, C, ) GM_ATOMIC(atomicMax, "max." TYPE, T, C, )
#define GM_INTEGER_ATOMICS(T, SIGN, BITS, C)                                              \
    GM_ATOMIC(atomicAdd, "add.u" BITS, T, C, ) GM_ATOMIC(atomicExch, "exch.b" BITS, T, C, ) \
    GM_ATOMIC(atomicAnd, "and.b" BITS, T, C, ) GM_ATOMIC(atomicOr, "or.b" BITS, T, C, )   \
    GM_ATOMIC(atomicXor, "xor.b" BITS, T, C, ) GM_EXTREMES(T, SIGN BITS, C) GM_SWAP(T, BITS, C)
GM_INTEGER_ATOMICS(int, "s", "32", "r")
GM_INTEGER_ATOMICS(unsigned, "u", "32", "r")
GM_INTEGER_ATOMICS(gm_u64, "u", "64", "l")
GM_EXTREMES(long long, "s64", "l") GM_SWAP(unsigned short, "16", "h")
GM_ATOMIC(atomicSub, "add.u32", int, "r", -) GM_ATOMIC(atomicSub, "add.u32", unsigned, "r", -)
GM_ATOMIC(atomicInc, "inc.u32", unsigned, "r", ) GM_ATOMIC(atomicDec, "dec.u32", unsigned, "r", )
GM_ATOMIC(atomicAdd, "add.f32", float, "f", ) GM_ATOMIC(atomicAdd, "add.f64", double, "d", )
GM_ATOMIC(atomicExch, "exch.b32", float, "f", )

// Bits and integers

#define GM_CAST(NAME, TO, FROM) GM_INLINE TO NAME(FROM x) { return __builtin_bit_cast(TO, x); }
GM_CAST(__float_as_int, int, float) GM_CAST(__int_as_float, float, int)
GM_CAST(__float_as_uint, unsigned, float) GM_CAST(__uint_as_float, float, unsigned)
GM_CAST(__double_as_longlong, long long, double) GM_CAST(__longlong_as_double, double, long long)
GM_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
GM_INLINE int __popcll(gm_u64 x) { return __builtin_popcountll(x); }
GM_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
GM_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
GM_INLINE int __ffs(int x) { return __builtin_ffs(x); }
GM_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
GM_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
GM_INLINE gm_u64 __brevll(gm_u64 x) { return __builtin_bitreverse64(x); }
GM_INLINE int __mul24(int a, int b) { return __nvvm_mul24_i(a, b); }
GM_INLINE unsigned __umul24(unsigned a, unsigned b) { return __nvvm_mul24_ui(a, b); }
GM_INLINE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
GM_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (gm_u64)a * b >> 32; }
GM_INLINE long long __mul64hi(long long a, long long b) { return __nvvm_mulhi_ll(a, b); }
GM_INLINE gm_u64 __umul64hi(gm_u64 a, gm_u64 b) { return __nvvm_mulhi_ull(a, b); }
GM_INLINE unsigned __byte_perm(unsigned a, unsigned b, unsigned s) { return __nvvm_prmt(a, b, s & 0x7777); }
GM_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) {
    return ((gm_u64)high << 32 | low) << n % 32 >> 32;
}
GM_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) {
    return ((gm_u64)high << 32 | low) >> n % 32;
}
GM_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
GM_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
GM_INLINE double __hiloint2double(int high, int low) {
    return __longlong_as_double((gm_u64)high << 32 | (unsigned)low);
}
GM_INLINE unsigned umin(unsigned a, unsigned b) { return a < b ? a : b; }
GM_INLINE unsigned umax(unsigned a, unsigned b) { return a < b ? b : a; }
GM_INLINE int abs(int x) { return __builtin_abs(x); }
GM_INLINE long abs(long x) { return __builtin_labs(x); }
GM_INLINE long labs(long x) { return __builtin_labs(x); }
GM_INLINE long long abs(long long x) { return __builtin_llabs(x); }
GM_INLINE long long llabs(long long x) { return __builtin_llabs(x); }

#define GM_ORDERED(R, A, B)                                                               \
    GM_INLINE R min(A a, B b) { return __builtin_elementwise_min((R)a, (R)b); }           \
    GM_INLINE R max(A a, B b) { return __builtin_elementwise_max((R)a, (R)b); }
#define GM_PAIRS(NARROW, WIDE)                                                            \
    GM_ORDERED(NARROW, NARROW, NARROW) GM_ORDERED(WIDE, WIDE, WIDE)                       \
    GM_ORDERED(WIDE, NARROW, WIDE) GM_ORDERED(WIDE, WIDE, NARROW)
GM_PAIRS(int, unsigned) GM_PAIRS(long, unsigned long) GM_PAIRS(long long, gm_u64)
GM_PAIRS(float, double)

// Conversions and arithmetic with a stated rounding

#define GM_CONVERT(NAME, OP, TO, T, FROM, F)                                              \
    GM_INLINE TO NAME(FROM x) { TO y; asm("cvt." OP " %0, %1;" : "=" T(y) : F(x)); return y; }
#define GM_BINARY(NAME, OP, T, C)                                                         \
    GM_INLINE T NAME(T a, T b) { T y; asm(OP " %0, %1, %2;" : "=" C(y) : C(a), C(b)); return y; }
#define GM_ARITHMETIC(OP, R, MODE)                                                        \
    GM_BINARY(__f##OP##_##R, #OP "." MODE ".f32", float, "f")                             \
    GM_BINARY(__d##OP##_##R, #OP "." MODE ".f64", double, "d")
#define GM_ROUNDED(R, MODE)                                                               \
    GM_CONVERT(__float2int_##R, MODE "i.s32.f32", int, "r", float, "f")                   \
    GM_CONVERT(__float2uint_##R, MODE "i.u32.f32", unsigned, "r", float, "f")             \
    GM_CONVERT(__float2ll_##R, MODE "i.s64.f32", long long, "l", float, "f")              \
    GM_CONVERT(__double2int_##R, MODE "i.s32.f64", int, "r", double, "d")                 \
    GM_CONVERT(__double2ll_##R, MODE "i.s64.f64", long long, "l", double, "d")            \
    GM_CONVERT(__double2float_##R, MODE ".f32.f64", float, "f", double, "d")              \
    GM_CONVERT(__int2float_##R, MODE ".f32.s32", float, "f", int, "r")                    \
    GM_CONVERT(__uint2float_##R, MODE ".f32.u32", float, "f", unsigned, "r")              \
    GM_ARITHMETIC(add, R, MODE) GM_ARITHMETIC(sub, R, MODE)                               \
    GM_ARITHMETIC(mul, R, MODE) GM_ARITHMETIC(div, R, MODE)
GM_ROUNDED(rn, "rn") GM_ROUNDED(rz, "rz") GM_ROUNDED(ru, "rp") GM_ROUNDED(rd, "rm")

// Maths: NAMEf, and NAME for floats and for doubles. As in NVRTC, an int is ambiguous.

#define GM_MATH1(N, FLOAT, DOUBLE)                                                        \
    GM_INLINE float N##f(float x) { return FLOAT; }                                       \
    GM_INLINE float N(float x) { return FLOAT; }                                          \
    GM_INLINE double N(double x) { return DOUBLE; }
#define GM_MATH2(N, FLOAT, DOUBLE)                                                        \
    GM_INLINE float N##f(float x, float y) { return FLOAT; }                              \
    GM_INLINE float N(float x, float y) { return FLOAT; }                                 \
    GM_INLINE double N(double x, double y) { return DOUBLE; }
#define GM_C(R, N, ...) __device__ __attribute__((const)) R gm_##N(__VA_ARGS__) asm(#N);
#define GM_LIBM1(N)                                                                       \
    GM_C(float, N##f, float) GM_C(double, N, double)                                      \
    GM_MATH1(N, gm_##N##f(x), gm_##N(x))
#define GM_LIBM2(N)                                                                       \
    GM_C(float, N##f, float, float) GM_C(double, N, double, double)                       \
    GM_MATH2(N, gm_##N##f(x, y), gm_##N(x, y))
#define GM_NATIVE1(N) GM_MATH1(N, __builtin_##N##f(x), __builtin_##N(x))
#define GM_NATIVE2(N) GM_MATH2(N, __builtin_##N##f(x, y), __builtin_##N(x, y))
GM_LIBM1(sin) GM_LIBM1(cos) GM_LIBM1(tan) GM_LIBM1(asin) GM_LIBM1(acos) GM_LIBM1(atan)
GM_LIBM1(sinh) GM_LIBM1(cosh) GM_LIBM1(tanh) GM_LIBM1(asinh) GM_LIBM1(acosh) GM_LIBM1(atanh)
GM_LIBM1(exp) GM_LIBM1(exp2) GM_LIBM1(expm1) GM_LIBM1(log) GM_LIBM1(log2) GM_LIBM1(log10)
GM_LIBM1(log1p) GM_LIBM1(logb) GM_LIBM1(cbrt) GM_LIBM1(erf) GM_LIBM1(erfc) GM_LIBM1(tgamma)
GM_LIBM1(lgamma) GM_LIBM1(round)
GM_LIBM2(pow) GM_LIBM2(atan2) GM_LIBM2(hypot) GM_LIBM2(fmod) GM_LIBM2(remainder) GM_LIBM2(fdim)
GM_LIBM2(nextafter)
GM_NATIVE1(fabs) GM_NATIVE1(floor) GM_NATIVE1(ceil) GM_NATIVE1(trunc) GM_NATIVE1(rint)
GM_NATIVE1(nearbyint) GM_NATIVE2(fmin) GM_NATIVE2(fmax) GM_NATIVE2(copysign)
GM_MATH1(sqrt, __nvvm_sqrt_rn_f(x), __nvvm_sqrt_rn_d(x))
GM_MATH1(rsqrt, 1 / sqrt(x), 1 / sqrt(x))
GM_MATH1(rcbrt, 1 / cbrt(x), 1 / cbrt(x))
GM_MATH1(exp10, pow(10.0f, x), pow(10.0, x))
GM_MATH1(normcdf, erfc(-x / sqrt(2.0)) / 2, erfc(-x / sqrt(2.0)) / 2)

// The sine of pi x. Reducing x first makes it exactly 0 at whole numbers.
GM_INLINE double gm_sinpi(double x) {
    return sin(3.141592653589793 * (x - rint(x))) * (fmod(rint(x), 2.0) ? -1 : 1);
}
GM_MATH1(sinpi, gm_sinpi(x), gm_sinpi(x))
GM_MATH1(cospi, gm_sinpi(fmodf(x, 2) + 0.5), gm_sinpi(fmod(x, 2.0) + 0.5))

GM_C(double, ldexp, double, int) GM_C(int, ilogb, double)
#define GM_FLOATING(T, F, BUILTIN)                                                        \
    GM_INLINE T fma##F(T x, T y, T z) { return BUILTIN(x, y, z); }                        \
    GM_INLINE T ldexp##F(T x, int n) { return gm_ldexp(x, n); }                           \
    GM_INLINE T scalbn##F(T x, int n) { return gm_ldexp(x, n); }                          \
    GM_INLINE int ilogb##F(T x) { return gm_ilogb(x); }                                   \
    GM_INLINE long lrint##F(T x) { return rint(x); }                                      \
    GM_INLINE long lround##F(T x) { return round(x); }                                    \
    GM_INLINE long long llrint##F(T x) { return rint(x); }                                \
    GM_INLINE long long llround##F(T x) { return round(x); }                              \
    GM_INLINE void sincos##F(T x, T* s, T* c) { *s = sin(x), *c = cos(x); }               \
    GM_INLINE void sincospi##F(T x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); }         \
    GM_INLINE T modf##F(T x, T* whole) {                                                  \
        *whole = trunc(x);                                                                \
        return copysign(__builtin_isinf(x) ? 0 : x - trunc(x), x);                        \
    }                                                                                     \
    GM_INLINE T frexp##F(T x, int* power) {                                               \
        int n = *power = x && __builtin_isfinite(x) ? gm_ilogb(x) + 1 : 0;                \
        return gm_ldexp(x, -n);                                                           \
    }
GM_FLOATING(float, f, __builtin_fmaf) GM_FLOATING(float, , __builtin_fmaf)
GM_FLOATING(double, , __builtin_fma)

#define GM_CLASSES(T)                                                                     \
    GM_INLINE T abs(T x) { return fabs(x); }                                              \
    GM_INLINE bool isnan(T x) { return __builtin_isnan(x); }                              \
    GM_INLINE bool isinf(T x) { return __builtin_isinf(x); }                              \
    GM_INLINE bool isfinite(T x) { return __builtin_isfinite(x); }                        \
    GM_INLINE bool signbit(T x) { return __builtin_signbit(x); }
GM_CLASSES(float) GM_CLASSES(double)
GM_INLINE float pow(float x, int n) { return powf(x, n); }
GM_INLINE double pow(double x, int n) { return pow(x, double(n)); }
GM_INLINE float norm3df(float x, float y, float z) { return hypot(hypot(x, y), z); }
GM_INLINE double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
GM_INLINE float nanf(const char*) { return __builtin_nanf(""); }
GM_INLINE double nan(const char*) { return __builtin_nan(""); }

// A GPU's quick approximations. Here they are the accurate functions.
#define GM_QUICK(N) GM_INLINE float __##N(float x) { return N(x); }
GM_QUICK(sinf) GM_QUICK(cosf) GM_QUICK(tanf) GM_QUICK(expf) GM_QUICK(exp10f)
GM_QUICK(logf) GM_QUICK(log2f) GM_QUICK(log10f)
GM_INLINE float __powf(float x, float y) { return powf(x, y); }
GM_INLINE void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }
GM_INLINE float __fdividef(float x, float y) { return x / y; }
GM_INLINE float fdividef(float x, float y) { return x / y; }
GM_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
GM_INLINE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
GM_INLINE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
GM_INLINE float __fsqrt_rn(float x) { return sqrtf(x); }
GM_INLINE double __dsqrt_rn(double x) { return sqrt(x); }
GM_INLINE float __frcp_rn(float x) { return 1 / x; }
GM_INLINE float __frsqrt_rn(float x) { return rsqrt(double(x)); }
