#include <cmath>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "contrastive/batch.hpp"
#include "contrastive/softmax.hpp"
#include "linalg/factor.hpp"
#include "viewfold/methods/mfedch.hpp"

namespace viewfold {

MfedchDiagnostics mfedch_diagnostics(const Model& model, const Views& views,
                                     const Control& control) {
  const RunScope scope(control);
  if (model.method != MfedchOptions::kMethod) {
    fail("these diagnostics are for mfedch, but the model is {}", model.method);
  }
  const auto options = from_settings<MfedchOptions>(model.settings);
  std::vector<Matrix> embeddings = model.transform_views(views);
  const Index count = std::ssize(embeddings);
  MfedchDiagnostics result{.information_bound = Matrix::Zero(count, count)};
  std::vector<Matrix> unit_rows;
  for (Matrix& z : embeddings) {
    const auto n = static_cast<double>(z.rows());
    if (z.rows() == 0) {
      fail("the diagnostics need every view of the model, with at least one row");
    }
    if (!z.allFinite()) {
      fail("the diagnostics need every view in every row; give only the rows that have all");
    }
    require_memory(5 * 8 * n * n * static_cast<double>(count),
                   fmt::format("W for {} rows", z.rows()));
    to_unit_rows(z);
    Matrix ridged = gram(z);
    ridged.diagonal().array() += options.beta / options.alpha;
    const Matrix& w =
        result.reconstruction.emplace_back(product_nt(product(z, inverse_positive(ridged)), z));
    result.affinity.emplace_back(w + w.transpose() - outer_gram(w));
    to_unit_rows(unit_rows.emplace_back(w));
  }
  for (Index m = 0; m < count; ++m) {
    for (Index v = m + 1; v < count; ++v) {
      const auto sums =
          Softmax<double>(unit_rows[m], unit_rows[v], {options.tau_structure}).log_sums();
      const auto n = static_cast<double>(sums.rows.size());
      const double ceiling = std::log(n) + (unit_rows[m].cwiseProduct(unit_rows[v]).sum() /
                                            (n * options.tau_structure));
      result.information_bound(m, v) = ceiling - sums.rows.mean();
      result.information_bound(v, m) = ceiling - sums.cols.mean();
    }
  }
  return result;
}

}  // namespace viewfold
