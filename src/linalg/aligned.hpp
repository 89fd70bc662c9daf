#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <new>

namespace viewfold {

template <class T>
using Aligned = hwy::AlignedFreeUniquePtr<T[]>;  // NOLINT(modernize-avoid-c-arrays): Highway's type

/// Unset numbers that start on the boundary of the widest vector.
template <class T>
Aligned<T> allocate_aligned(std::ptrdiff_t count) {
  Aligned<T> numbers = hwy::AllocateAligned<T>(count);
  if (!numbers) {
    throw std::bad_alloc();
  }
  return numbers;
}

}  // namespace viewfold
