#include "training/estimates.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace viewfold {
namespace {

void check_squares(const TrainingSet& data, double squares) {
  constexpr double kHeldInRefit = 1.9;
  const auto rows = static_cast<double>(data.rows());
  double width = 0;
  double bases = 0;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const double own = data.is_truncated(m) ? static_cast<double>(data.scaling().subspace)
                       : data.is_wide(m)    ? rows
                                            : static_cast<double>(data.views()[m].cols());
    width += own;
    bases += data.is_wide(m) ? 2 * rows * own : 0;
  }
  require_memory(8 * ((squares * width * width) + bases) * (data.awaits_refit ? kHeldInRefit : 1),
                 fmt::format("solving in the {:.0f} dimensions of the views", width),
                 "reduce them first with the pca option, such as pca=256");
}

}  // namespace

void require_squares(TrainingSet& data, double squares) {
  data.cached<bool>(fmt::format("room for {} squares", squares), {}, [&] {
    check_squares(data, squares);
    return true;
  });
}

void require_weights(const TrainingSet& data, Index components, double copies) {
  constexpr double kModelCopies = 6;  // the solution, the model, the loadings and their sums
  constexpr double kRefitCopies = 7;
  Index columns = 0;
  for (const View& view : data.views()) {
    columns += view.cols();
  }
  copies = std::max(copies, kModelCopies) + (data.awaits_refit ? kRefitCopies : 0);
  require_memory(copies * 8 * static_cast<double>(columns) * static_cast<double>(components),
                 fmt::format("a model of {} components on {} columns", components, columns),
                 "lower n_components");
}

void require_regression(Index outputs, Index columns, Index rows) {
  require_memory(8.0 * static_cast<double>(outputs * ((8 * columns) + (3 * rows))),
                 fmt::format("regression of {} classes on {} columns", outputs, columns),
                 "use fewer classes, or reduce the views with the pca option");
}

}  // namespace viewfold
