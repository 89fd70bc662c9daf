#pragma once

#include <cstddef>

// Matrix products for the two shapes that OpenBLAS runs far below its gemm rate: a result of few
// columns, where it spends as long copying the large operand as multiplying it, and a triangle.
// Here the left operand is read where it lies, and only the right one is copied, into strips. A row
// of the result does not depend on which other rows come with it.
namespace viewfold::strips {

using Size = std::ptrdiff_t;

/// Entry (i, j) is values[i * row_step + j * col_step].
template <class T>
struct Operand {
  const T* values;
  Size row_step;
  Size col_step;
};

/// out += factor * left right
template <class T>
struct Product {
  Operand<T> left;
  Operand<T> right;
  T* out;
  Size out_stride;
  Size rows;
  Size cols;
  Size depth;
  T factor;
  bool lower_only;  ///< leaves what lies above the diagonal unspecified
};

/// Whether the processor's vectors are wide enough for this to beat OpenBLAS.
bool are_fast();

void add(const Product<float>& product);
void add(const Product<double>& product);

}  // namespace viewfold::strips
