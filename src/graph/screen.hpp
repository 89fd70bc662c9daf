#pragma once

#include <cstddef>
#include <functional>

// The inner loop of the neighbour search. It bounds the distances between two runs of rows in
// registers, and only the few pairs that are within a limit ever reach memory.
namespace viewfold::screen {

using Size = std::ptrdiff_t;

/// How many queries are screened together.
inline constexpr Size kRows = 4;

/// How many reference rows make a strip on this processor.
Size strip_width();

struct Side {
  const float* values;
  const float* terms;   ///< each row's share of a bound
  const float* limits;  ///< read afresh as the search tightens them
  Size count;
};

/// The bound of a pair is the product of its rows plus their terms. The arrays can be read up to a
/// whole number of kRows queries and of strips.
struct Job {
  Side queries;     ///< row after row
  Side references;  ///< aligned, and transposed strip by strip; `limits` may be null
  Size depth;
  /// Query i is paired with references [first[i], end[i]). Neither may decrease with i.
  const Size* first;
  const Size* end;
};

using Report = std::function<void(Size query, Size reference, float bound)>;

/// Reports each pair whose bound is within the limit of either row.
void run(const Job& job, const Report& report);

}  // namespace viewfold::screen
