#pragma once

#include <cstddef>

// A gemm for the two shapes that OpenBLAS's AVX2 kernels run far below their rate: a result of few
// columns, where packing the large operand takes as long as multiplying it, and a triangle. Only
// the right operand is packed, into strips (micro-panels, in BLIS's terms). A row of the result
// does not depend on which other rows come with it.
namespace viewfold::strips {

using Size = std::ptrdiff_t;

/// Entry (i, j) is values[i * row_step + j * col_step].
template <class T>
struct Operand {
  const T* values;
  Size row_step;
  Size col_step;
};

/// out += alpha * left right
template <class T>
struct Product {
  Operand<T> left;
  Operand<T> right;
  T* out;
  Size out_stride;
  Size rows;
  Size cols;
  Size depth;
  T alpha;
  bool lower_only;  ///< leaves what lies above the diagonal unspecified
};

/// Whether the processor's vectors are wide enough for this to beat OpenBLAS.
bool are_fast();

void add(const Product<float>& product);
void add(const Product<double>& product);

}  // namespace viewfold::strips
