// The penalised matrix decomposition of the views' cross-products. Component k starts from the
// k-th dense one, and its rank-one part is then subtracted from each Z_m^T Z_v.
#include <algorithm>
#include <cmath>

#include "linalg/factor.hpp"
#include "sparse/dense_start.hpp"
#include "sparse/shared.hpp"
#include "viewfold/methods/sparse.hpp"

namespace viewfold {
namespace {

/// Dense views with many more rows than columns in all.
bool is_tall_enough(const TrainingSet& data) {
  constexpr Index kWidestGram = 2000;
  Index width = 0;
  for (const View& view : data.views()) {
    width += view.is_sparse() ? kWidestGram + 1 : view.cols();
  }
  return width <= kWidestGram && data.rows() >= 4 * width;
}

/// The method reads only the columns' inner products, so a Cholesky factor of those can stand in
/// for tall views. No sweep then reads the rows.
std::vector<Columns> factor_columns(TrainingSet& data, const Vector& gains) {
  constexpr double kNullPivot = 1e-13;
  const std::vector<Range> places = data.compact_columns();
  Vector sizes(places.back().end());
  for (Index m = 0; m < gains.size(); ++m) {
    sizes.segment(places[m].first, places[m].count).setConstant(gains(m));
  }
  const Matrix factor =
      pivoted_cholesky(sizes.asDiagonal() * data.gram() * sizes.asDiagonal(), kNullPivot).factor;
  std::vector<Columns> all;
  for (Index m = 0; m < gains.size(); ++m) {
    Matrix rows = factor.middleRows(places[m].first, places[m].count).transpose() / gains(m);
    all.emplace_back(ScaledView(View(std::move(rows))), data.column_squares(m));
  }
  return all;
}

/// Whether block m's selected columns correlate with the other views clearly more than the best
/// columns of noise would, whose root mean square is about sqrt((2 log(p / keep) + 2) / n).
bool exceeds_noise(const SparseProblem& problem, const SparseComponent& found, Index m) {
  constexpr double kClearly = 1.75;  // the sweeps themselves lift noise by up to 1.65
  const Columns& block = *problem.blocks[m].columns;
  const Vector pull = pull_on(problem.links, found.scores, m).normalized();
  const Vector correlations = block.products(pull, found.weights[m].columns) / block.longest();
  const auto kept = static_cast<double>(correlations.size());
  const double noise = ((2 * std::log(static_cast<double>(block.varying().size()) / kept)) + 2) /
                       static_cast<double>(pull.size());
  return kept > 0 && correlations.squaredNorm() / kept > kClearly * kClearly * noise;
}

/// With more columns than rows, noise can outweigh a sparse factor in the dense components, and the
/// sweeps may then never meet it. So if the k-th leads only to noise, the next few are tried too.
std::optional<SparseComponent> best_start(DenseStart& dense, const SparseProblem& problem,
                                          Index k) {
  constexpr Index kMostStarts = 8;
  constexpr SweepLimits kProbe{.max_iter = 4, .tol = 1e-2};
  const auto width = [](const SparseBlock& block) { return std::ssize(block.columns->varying()); };
  const auto widest = std::ranges::max_element(problem.blocks, {}, width);
  if (width(*widest) <= std::max(widest->keep, widest->columns->view().rows())) {
    return dense.component(k);
  }
  std::optional<SparseComponent> best;
  double least_loss = 0;
  for (Index next = k; next < k + kMostStarts; ++next) {
    std::optional<SparseComponent> start = dense.component(next);
    if (!start) {
      break;
    }
    Summary probe;
    SparseComponent found = sweep_from(std::move(*start), problem, kProbe, probe);
    if (best && probe.loss_history.back() >= least_loss) {
      continue;
    }
    least_loss = probe.loss_history.back();
    if (exceeds_noise(problem, best.emplace(std::move(found)), widest - problem.blocks.begin())) {
      break;
    }
  }
  return best;
}

Solution fit_sparse_cca(TrainingSet& data, const SparseCcaOptions& options) {
  const Matrix design = design_matrix(options.design, std::ssize(data.views()), false);
  const Vector gains = view_gains(data);
  const std::vector<Columns>& blocks =
      is_tall_enough(data) ? data.cached<std::vector<Columns>>(
                                 "factor columns", {}, [&] { return factor_columns(data, gains); })
                           : view_columns(data);
  SparseProblem problem{.links = gains.asDiagonal() * design * gains.asDiagonal(),
                        .limits = {options.max_iter, options.tol}};
  for (const Columns& block : blocks) {
    problem.blocks.push_back({.columns = &block});
  }
  const auto start = [&](Index k) {
    const auto make = [&] {
      return std::make_shared<DenseStart>(
          StartRows::of(blocks, data.scaling().scale != Scale::none), problem.links);
    };
    const std::vector key(design.data(), design.data() + design.size());
    return best_start(*data.cached<std::shared_ptr<DenseStart>>("dense start", key, make), problem,
                      k);
  };
  const auto deflate = [&](const SparseComponent& found) {
    problem.subtracted.push_back({.weights = found.weights, .products = found.products});
  };
  return extract_components(data, problem, FeatureCounts(options.n_features, data.view_count()),
                            {.asked = options.n_components,
                             .preferred = 2,
                             .bound = falling_widths(data)[1],
                             .reason = "the width of the second widest view"},
                            {start, deflate});
}

}  // namespace

void SparseCcaOptions::declare(OptionTable& table) {
  add_components(table, n_components, "2, or as many as n_features lists");
  table.grid({});
  add_sparse_options(table, n_features, design, "How much each pair of views counts.", max_iter,
                     tol);
}

Method SparseCcaOptions::method() {
  return as_sparse_method(make_method(
      fit_sparse_cca,
      {.class_name = "SparseCCA",
       .summary = "Sparse CCA: a few columns of each view that vary together.",
       .source = "Witten, Tibshirani and Hastie 2009; Witten and Tibshirani 2009 for more than two "
                 "views"}));
}

}  // namespace viewfold
