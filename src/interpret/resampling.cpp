#include "interpret/resampling.hpp"

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "fit/fitter.hpp"
#include "linalg/products.hpp"
#include "model/correlation_terms.hpp"
#include "model/factors.hpp"

namespace viewfold {
namespace {

/// Centred columns of length 1, with zeros for a row that lacks the view.
Matrix standardised_scores(Matrix scores) {
  scores = scores.array().isNaN().select(0, scores);
  scores.rowwise() -= column_sums<double>(scores) / static_cast<double>(scores.rows());
  for (Index col = 0; col < scores.cols(); ++col) {
    scores.col(col).normalize();
  }
  return scores;
}

/// Per view; or for GFA, whose components are those of all the views together, just one matrix.
std::vector<Matrix> component_scores(const Model& model, const Views& views) {
  return has_joint_factors(model) ? std::vector{model.transform(views)}
                                  : model.transform_views(views);
}

}  // namespace

Resampler::Resampler(const Model& model, Dataset data, Index components)
    : model_(&model), data_(std::move(data)), components_(components), settings_(model.settings) {
  for (const Matrix& own : component_scores(model, data_.views)) {
    scores_.push_back(standardised_scores(own.leftCols(components)));
  }
  // Every resample would copy the names.
  data_.sample_names.clear();
  for (View& view : data_.views) {
    view.feature_names.clear();
  }
  const MethodInfo& method = method_info(model.method);
  const bool has_classes = !model.classes().empty();
  if (method.needs_labels && !model.head.empty()) {
    settings_["target"] = has_classes ? "classes" : "numbers";  // repeated numbers look like codes
  }
  if (const auto kernel = model.summary.chosen.find("kernel");
      kernel != model.summary.chosen.end()) {
    settings_["kernel"] = kernel->second;  // another one would have no weights to compare
  }
  resample_settings_ = settings_;
  if (method.selects_features) {
    // Resamples differ from each other by far more.
    constexpr double kCloseEnough = 1e-3;
    resample_settings_["tol"] = kCloseEnough;
  }
  if (data_.groups.empty() && method.needs_labels && has_classes && !data_.labels.empty()) {
    strata_ = data_.labels.members();
    strata_.push_back(all_but(data_.labels.labelled_rows(), data_.rows()));
    std::erase_if(strata_, [](const std::vector<Index>& rows) { return rows.empty(); });
  }
  if (data_.groups.empty()) {
    // The copies of a row stay together wherever a method holds rows out.
    const std::vector<Index> rows = index_run(0, data_.rows());
    data_.groups = Labels::from_numbers(std::vector<double>(rows.begin(), rows.end()));
  }
  units_ = data_.groups.members();
  // Classes of one or two rows would hardly vary if each kept its size.
  constexpr Index kLeastPerStratum = 3;
  if (strata_.empty() || unit_count() < kLeastPerStratum * stratum_count()) {
    strata_ = {index_run(0, unit_count())};
  }
}

AlignedFit Resampler::whole() const {
  return aligned(refit(data_, settings_), index_run(0, data_.rows()));
}

AlignedFit Resampler::resample(Index seed, Index number) const {
  Random random(seed, number);
  std::vector<Index> drawn;
  std::vector<Index> rows;
  for (const std::vector<Index>& stratum : strata_) {
    for (std::size_t draw = 0; draw < stratum.size(); ++draw) {
      const std::vector<Index>& unit =
          units_[drawn.emplace_back(stratum[random.below(std::ssize(stratum))])];
      rows.insert(rows.end(), unit.begin(), unit.end());
    }
  }
  std::ranges::sort(rows);
  AlignedFit fit =
      aligned(refit(data_.take_rows(rows), resample_settings_), all_but(rows, data_.rows()));
  fit.left_out =
      static_cast<double>(all_but(drawn, unit_count()).size()) / static_cast<double>(unit_count());
  return fit;
}

Model Resampler::refit(const Dataset& rows, const Settings& settings) const {
  Fitter fitter(rows);
  try {
    return fitter.fit(model_->method, settings, Fitter::Detail::described);
  } catch (const InputError&) {
    // A resample has fewer distinct rows, and may allow fewer components.
    Settings fewer = settings;
    if (fewer.erase("n_components") == 0) {
      throw;
    }
    return fitter.fit(model_->method, fewer, Fitter::Detail::described);
  }
}

// Each of the model's components takes the fit's whose scores are most like its own, the clearest
// pair first.
AlignedFit Resampler::aligned(const Model& fit, const std::vector<Index>& rows) const {
  constexpr Index kLeastRows = 4;
  if (!std::ranges::all_of(fit.views, &ViewModel::is_linear)) {
    fail("the method chose a nonlinear map; set its kernel to linear");
  }
  const std::vector<Matrix> scores = component_scores(fit, data_.views);
  Matrix likeness = Matrix::Zero(scores.front().cols(), components_);
  for (std::size_t m = 0; m < scores.size(); ++m) {
    likeness += product_tn(standardised_scores(scores[m]), scores_[m]);
  }
  AlignedFit found{.has = std::vector<bool>(components_)};
  Matrix turn = Matrix::Zero(likeness.rows(), components_);  // a signed permutation
  Matrix open = likeness.cwiseAbs();
  for (Index pair = 0; pair < std::min(open.rows(), open.cols()); ++pair) {
    Index theirs = 0;
    Index ours = 0;
    open.maxCoeff(&theirs, &ours);
    turn(theirs, ours) = likeness(theirs, ours) < 0 ? -1 : 1;
    found.has[ours] = true;
    open.row(theirs).setConstant(-1);
    open.col(ours).setConstant(-1);
  }
  for (const ViewModel& view : fit.views) {
    found.weights.push_back(product(view.weights, turn));
    found.loadings.push_back(product(view.loadings, turn));
  }
  std::vector<Matrix> measured;
  for (const Matrix& own : scores) {
    measured.push_back(product(Matrix(own(rows, Eigen::all)), turn));
  }
  if (std::ssize(rows) >= kLeastRows && measured.size() > 1) {
    found.correlations = correlation_terms(measured).colwise().mean();
  }
  return found;
}

}  // namespace viewfold
