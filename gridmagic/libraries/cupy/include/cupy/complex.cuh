// Stands in for CuPy's header where CuPy is not installed. Its complex<T> is CUDA's own.
#pragma once
#include <cuda/std/complex>

namespace thrust {
using cuda::std::complex, cuda::std::real, cuda::std::imag, cuda::std::conj;
using cuda::std::abs, cuda::std::arg, cuda::std::norm, cuda::std::polar, cuda::std::proj;
using cuda::std::exp, cuda::std::log, cuda::std::log10, cuda::std::pow, cuda::std::sqrt;
using cuda::std::sin, cuda::std::cos, cuda::std::tan;
using cuda::std::asin, cuda::std::acos, cuda::std::atan;
using cuda::std::sinh, cuda::std::cosh, cuda::std::tanh;
using cuda::std::asinh, cuda::std::acosh, cuda::std::atanh;
}

// Its functions are found by their arguments' type.
using thrust::complex;
