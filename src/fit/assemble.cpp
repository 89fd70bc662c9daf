#include "fit/assemble.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
#include "fit/describe.hpp"
#include "fit/usable_rows.hpp"
#include "linalg/factor.hpp"
#include "training/subspace.hpp"

namespace viewfold {
namespace {

ViewModel view_model(TrainingSet& data, std::size_t m, Solution& solution, Matrix basis) {
  ViewModel view{.name = data.name(m),
                 .feature_names = data.views()[m].feature_names,
                 .source_columns = data.views()[m].source_columns,
                 .preprocessor = data.preprocessor(m),
                 .weights = std::move(solution.weights[m])};
  if (!view.weights.allFinite()) {
    fail("the fit did not stay finite; the data or an option is too extreme in scale");
  }
  if (!solution.kernels.empty()) {
    view.basis = std::move(basis);
    view.landmarks = solution.kernels[m].view.load(solution.kernels[m].landmarks);
    view.bandwidth = solution.kernels[m].bandwidth;
    view.offset = std::move(solution.kernels[m].offset);
    return view;
  }
  if (!solution.frequencies.empty() && solution.frequencies[m].size() > 0) {
    const Matrix& own = solution.frequencies[m];
    view.frequencies = basis.size() > 0 ? product(basis, own) : own;
    return view;
  }
  if (!solution.factors.empty() && basis.size() == 0) {
    view.factors = std::move(solution.factors[m]);
  }
  if (basis.size() > 0) {
    view.weights = view.weights.size() > 0 ? product(basis, view.weights) : std::move(basis);
  }
  for (Index col = 0; col < view.weights.rows(); ++col) {
    if (view.preprocessor.scale(col) == 0) {
      view.weights.row(col).setZero();
    }
  }
  return view;
}

/// Far above the rounding of an embedded row, and far below its usual length in any view.
double zero_length(const Model& model, TrainingSet& data) {
  constexpr double kZeroShare = 1e-11;
  double least = std::numeric_limits<double>::max();
  for (std::size_t m = 0; m < model.views.size(); ++m) {
    const ViewModel& view = model.views[m];
    const double input =
        !view.is_linear()
            ? 1
            : std::sqrt(data.column_squares(m).sum() / static_cast<double>(data.rows()));
    const double gain =
        view.weights.size() > 0 ? view.weights.norm() / std::sqrt(view.weights.rows()) : 1;
    least = std::min(least, input * gain);
  }
  return kZeroShare * least;
}

}  // namespace

CommonOptions common_options(const Method& method, const Settings& settings) {
  auto common = from_settings<CommonOptions>(settings);
  if (method.adjust) {
    method.adjust(settings, common);
  }
  return common;
}

Scaling scaling_for(const Method& method, const Settings& settings, const Views& views, Index rows,
                    const std::function<Index(std::size_t)>& varying_columns) {
  const CommonOptions common = common_options(method, settings);
  Scaling scaling{.scale = common.scale,
                  .damping = common.damping.value_or(0),
                  .steps = steps_for(common.preprocess, views)};
  if (const auto asked = settings.find("n_components"); asked != settings.end() && !common.pca) {
    const auto* count = std::get_if<std::int64_t>(&asked->second);
    const Index width = std::max(kSubspaceAxes, count != nullptr ? 2 * std::min(*count, rows) : 0);
    if (std::ranges::any_of(views, [&](const View& view) { return is_large(view, width); })) {
      scaling.subspace = width;
      scaling.guided = method.info.needs_labels;
    }
  }
  const auto shrinkage = settings.find("shrinkage");
  if (shrinkage == settings.end() || shrinkage->second != Value() || common.pca ||
      !method.shrinks_columns(settings)) {
    return scaling;
  }
  constexpr Index kRowsPerColumn = 10;
  const auto has_rows_for = [&](Range chosen) {
    Index columns = 0;
    for (Index m = chosen.first; m < chosen.end(); ++m) {
      if (scaling.subspace > 0 && is_large(views[m], scaling.subspace)) {
        return false;  // unit variances would fill its subspace with the rarest columns
      }
      columns += views[m].cols();
    }
    // Counting takes a pass over the rows, which tall views are spared.
    if (kRowsPerColumn * columns > rows) {
      for (Index m = chosen.first; m < chosen.end(); ++m) {
        columns -= views[m].cols() - varying_columns(m);
      }
    }
    return kRowsPerColumn * columns <= rows;
  };
  std::vector<bool> textbook;
  for (Index m = 0; m < std::ssize(views); ++m) {
    // A yardstick has one constraint, on all the columns.
    textbook.push_back(
        has_rows_for(method.info.yardstick ? Range{0, std::ssize(views)} : Range{m, 1}));
  }
  if (std::find(textbook.begin(), textbook.end(), true) != textbook.end()) {
    scaling.textbook = std::move(textbook);
  }
  return scaling;
}

Projection assemble_projection(const Method& method, const Settings& settings,
                               std::shared_ptr<TrainingSet> rows, Solution solution,
                               const std::vector<Matrix>& bases) {
  TrainingSet& data = *rows;
  const CommonOptions common = common_options(method, settings);
  const bool learned = solution.weights.front().size() > 0;
  Model model{
      .method = method.info.name,
      .settings = settings,
      .fusion = common.fusion,
      .unit_rows = common.unit_rows == UnitRows::automatic ? UnitRows::none : common.unit_rows,
      .head = std::move(solution.head),
      .summary = std::move(solution.summary)};
  model.summary.n_samples = data.rows();
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    model.views.push_back(view_model(data, m, solution, bases.empty() ? Matrix() : bases[m]));
  }
  model.summary.missing = missing_by_view(data);
  model.zero_length = zero_length(model, data);
  if (learned && model.head.empty() && solution.factors.empty()) {
    std::vector<Matrix*> weights;
    weights.reserve(model.views.size());
    for (ViewModel& view : model.views) {
      weights.push_back(&view.weights);
    }
    const Vector signs = fix_signs(weights);
    for (auto& [m, shortcut] : solution.shortcuts) {
      shortcut.weights = (shortcut.weights.leftCols(signs.size()) * signs.asDiagonal()).eval();
    }
  }
  if (is_barely_shrunk(model)) {
    solution.shortcuts.clear();  // weights this large would magnify the difference in rounding
  }
  return {std::move(model), std::move(rows), std::move(solution.shortcuts),
          std::move(solution.held_out)};
}

void complete_model(Projection& projection, const Method& method, const HeldOutSource& source,
                    Fitter::Detail detail) {
  using Detail = Fitter::Detail;
  Model& model = projection.model;
  const CommonOptions common = common_options(method, model.settings);
  if (detail == Detail::full) {
    keep_reference(projection, common);
  }
  if ((detail == Detail::full || detail == Detail::described) && model.method != "raw") {
    describe_scores(projection);
    if (method.ordered_by_correlation) {
      order_by_correlation(projection);
    }
  }
  if (common.head == HeadKind::knn) {
    model.head = {};
  } else if (detail >= Detail::fused_head && !source.rows.labels.empty() && model.head.empty()) {
    add_head(projection, source, detail > Detail::fused_head);
  }
}

}  // namespace viewfold
