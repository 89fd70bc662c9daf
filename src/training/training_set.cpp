#include "training/training_set.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "data/presence.hpp"
#include "linalg/factor.hpp"
#include "training/estimates.hpp"
#include "training/subspace.hpp"

namespace viewfold {
namespace {

/// Z Z^T = F F^T for a centred view, whose rank is therefore below n.
RankFactor factor_rows(const ScaledView& view, bool unscaled) {
  const auto rows = static_cast<double>(view.rows());
  require_memory(3 * 8 * rows * rows, fmt::format("the row space of {} rows", view.rows()));
  const auto factor = [&](bool single, double tolerance) {
    Matrix products = view.outer_gram(single);
    const double largest = products.diagonal().maxCoeff();
    return pivoted_cholesky(std::move(products), tolerance * largest);
  };
  RankFactor result;
  // float32 products can confirm that the rank is full, but cannot find a lower one, and could
  // overflow on unscaled data.
  if (!unscaled && use_float32(view.source(), rows * rows * static_cast<double>(view.cols()))) {
    result = factor(true, 1e-4);
  }
  if (std::ssize(result.pivots) < view.rows() - 1) {
    result = factor(false, 1e-12);
  }
  if (std::ssize(result.pivots) == view.rows()) {
    result.pivots.pop_back();
    result.factor.conservativeResize(view.rows(), view.rows() - 1);
  }
  return result;
}

/// Such a view has had its step, and its columns mean nothing one by one.
bool is_coordinates(const View& view) { return view.stand_in.kind == StandIn::Kind::coordinates; }

/// Without the products between views, a model's correlations take another pass over the rows,
/// which costs about as much as this many multiply-adds a column.
bool cross_is_costly(const Views& views) {
  constexpr Index kPassCost = 100;
  Index width = 0;
  Index pairs = 0;
  for (const View& view : views) {
    const Index own = std::min(view.cols(), view.rows());
    pairs += width * own;
    width += own;
  }
  return pairs > kPassCost * width;
}

}  // namespace

TrainingSet::TrainingSet(Views views, Labels labels, Scaling scaling)
    : views_(std::move(views)),
      labels_(std::move(labels)),
      scaling_(std::move(scaling)),
      rows_(views_.front().rows()),
      preprocessors_(views_.size()),
      stats_(views_.size()),
      scaled_(views_.size()),
      wide_(views_.size()) {
  for (std::size_t m = 0; m < views_.size(); ++m) {
    if (!scaling_.steps.empty() || views_[m].covariates) {
      views_[m].name = name(m);
      preprocessors_[m] = learn_step(
          scaling_.steps.empty() || is_coordinates(views_[m]) ? Step::none : scaling_.steps[m],
          views_[m]);
      filled_[m] = views_[m] = after_step(preprocessors_[m], views_[m]);
    }
  }
}

TrainingSet::TrainingSet(TrainingSet& whole, const std::vector<Index>& rows, Labels labels)
    : TrainingSet(take_rows(whole.views_, rows), std::move(labels), {}) {
  scaling_ = whole.scaling_;
  for (std::size_t m = 0; m < views_.size(); ++m) {
    Preprocessor& own = preprocessors_[m] = whole.preprocessor(m);
    own.scale = stats(m).varies(views_[m].is_float32()).select(own.scale, 0);
    if (own.scale.isZero(0)) {
      fail("view '{}' is constant among the {} labelled rows; leave the view out", name(m), rows_);
    }
    own.mean = holes_[m].missing.any() ? holes_[m].means : stats(m).mean;
    scaled_[m].emplace(filled_[m], own.mean, own.scale);
  }
}

TrainingSet::TrainingSet(Views views, Moments moments, ClassMeans class_means, Scaling scaling,
                         std::vector<Holes> holes)
    : TrainingSet(std::move(views), class_means.classes, std::move(scaling)) {
  rows_ = moments.count();
  class_means_ = std::move(class_means);
  stats_.assign(moments.views.begin(), moments.views.end());
  moments_ = std::move(moments);
  holes_ = std::move(holes);
  holes_.resize(views_.size());
}

const Holes& TrainingSet::holes(std::size_t m) {
  stats(m);
  return holes_[m];
}

std::vector<Index> TrainingSet::present_rows(std::size_t m) {
  return all_but(holes(m).absent, rows_);
}

bool TrainingSet::lacks_views() {
  return std::ranges::any_of(index_run(0, std::ssize(views_)),
                             [&](Index m) { return holes(m).missing.rows > 0; });
}

Matrix TrainingSet::presence() {
  return has_rows() && lacks_views() ? presence_of(views_) : Matrix();
}

View TrainingSet::derived(std::size_t m, Matrix rows) {
  for (const Index row : holes(m).absent) {
    rows.row(row).setConstant(std::nan(""));
  }
  return {std::move(rows), name(m)};
}

void TrainingSet::fill(std::size_t m) {
  const Holes& holes = holes_[m] = Holes::of(views_[m], name(m));
  if (holes.missing.rows == rows_) {
    fail("view '{}' has no value in any of the {} rows to fit on; leave the view out", name(m),
         rows_);
  }
  if (holes.missing.any()) {
    filled_[m] = filled(views_[m], holes.means);
  }
  stats_[m] = ColumnStats::of(filled_[m]);
}

// Complete data is never searched for holes: they show in its statistics.
const ColumnStats& TrainingSet::stats(std::size_t m) {
  std::optional<ColumnStats>& stats = stats_[m];
  if (!stats && !stats.emplace(ColumnStats::of(views_[m])).finite()) {
    fill(m);
  }
  return *stats;  // NOLINT(bugprone-unchecked-optional-access)
}

const ScaledView& TrainingSet::view(std::size_t m) {
  std::optional<ScaledView>& scaled = scaled_[m];
  if (scaled) {
    return *scaled;
  }
  ColumnStats known = stats(m);
  Preprocessor& own = preprocessors_[m];
  if (const Holes& holes = holes_[m]; holes.missing.any()) {
    known.mean = holes.means;
    known.squares.array() *= static_cast<double>(rows_) / holes.counts.array().max(1);
  }
  if (own.scale.size() > 0) {  // all that covariates leave of some columns is rounding
    known.least = (own.scale.array() > 0).select(known.least, known.greatest);
  }
  own.mean = known.mean;
  Scaling scaling = scaling_of(m);
  if (scaling.scale == Scale::automatic && (is_large(views_[m]) || is_truncated(m))) {
    scaling.scale = scale_for_large(filled_[m], known);
  }
  own.scale =
      column_factors(known, scaling.scale, scaling.damping, views_[m].is_float32(), name(m));
  return scaled.emplace(filled_[m], own.mean, own.scale);
}

const Preprocessor& TrainingSet::preprocessor(std::size_t m) {
  view(m);
  return preprocessors_[m];
}

Scaling TrainingSet::scaling_of(std::size_t m) const {
  if (is_coordinates(views_[m])) {
    return {scaling_.scale == Scale::none ? Scale::none : Scale::view};
  }
  Scaling own{scaling_.scale, scaling_.damping};
  if (own.scale == Scale::automatic && scaling_.is_textbook(m)) {
    own.scale = Scale::feature;
  }
  // tf-idf has weighed the columns already, and scaling them would undo it.
  if (preprocessors_[m].idf.size() > 0 &&
      (own.scale == Scale::automatic || own.scale == Scale::soft)) {
    own.scale = Scale::view;
  }
  return own;
}

ScaledView TrainingSet::rows_or_means(std::size_t m) {
  if (!class_means_) {
    return view(m);
  }
  const Matrix& means = class_means_->means;
  const Range own = compact_columns()[m];
  return {Matrix(means.middleCols(own.first, own.count)), view(m).mean(), view(m).scale()};
}

Vector TrainingSet::column_squares(std::size_t m) {
  return view(m).scale().cwiseAbs2().cwiseProduct(stats(m).squares);
}

Index TrainingSet::feature_count(std::size_t m) {
  return is_coordinates(views_[m]) ? views_[m].stand_in.features
                                   : (view(m).scale().array() > 0).count();
}

double TrainingSet::mean_squared_distance(std::size_t m) {
  return 2 * column_squares(m).sum() / static_cast<double>(rows_ - holes(m).missing.rows - 1);
}

const TrainingSet::WideBasis& TrainingSet::wide_basis(std::size_t m) {
  std::optional<WideBasis>& basis = wide_[m];
  if (basis) {
    return *basis;
  }
  if (is_truncated(m)) {
    Matrix coordinates;
    auto subspace = std::make_shared<const Subspace>(*this, m, coordinates);
    return basis.emplace(WideBasis{.coordinates = ScaledView(View(std::move(coordinates))),
                                   .subspace = std::move(subspace)});
  }
  RankFactor rows = factor_rows(view(m), scaling_.scale == Scale::none);
  Matrix lower = rows.factor(rows.pivots, Eigen::all);
  return basis.emplace(WideBasis{ScaledView(View(std::move(rows.factor))), std::move(rows.pivots),
                                 std::move(lower)});
}

bool TrainingSet::is_truncated(std::size_t m) const {
  // A little under the limit still counts, so that a fold takes the route of the whole.
  return scaling_.subspace > 0 && is_large(views_[m], scaling_.subspace, kLargestExact * 3 / 4);
}

const ScaledView& TrainingSet::compact(std::size_t m) {
  return is_wide(m) ? wide_basis(m).coordinates : view(m);
}

Matrix TrainingSet::expand(std::size_t m, Matrix weights) {
  if (m == 0) {
    require_weights(*this, weights.cols());
  }
  if (!is_wide(m)) {
    return weights;
  }
  const WideBasis& basis = wide_basis(m);
  if (basis.subspace) {
    return basis.subspace->expand(weights);
  }
  solve_left(basis.lower, Op::transpose, weights);
  return view(m).back_projection(basis.pivots, weights);
}

const Moments& TrainingSet::take_moments(Moments::Precision precision, Cross cross) {
  Views sources = filled_;
  parallel_for(std::ssize(views_), [&](Index m) {
    if (is_wide(m)) {
      sources[m] = compact(m).source();
    }
  });
  const Moments& moments =
      moments_.emplace((cross == Cross::used ? Moments::of : Moments::within)(sources, precision));
  gram_.reset();
  bool had_holes = false;
  for (std::size_t m = 0; m < views_.size(); ++m) {
    if (!stats_[m] && moments.views[m].finite()) {
      stats_[m] = moments.views[m];  // saves a pass over the rows
    } else if (!stats_[m]) {
      fill(m);
      had_holes = true;
    }
  }
  return had_holes ? take_moments(precision, cross) : moments;
}

const Moments& TrainingSet::moments(Cross cross) {
  if (moments_ && (moments_->cross == Cross::used || cross == Cross::unused)) {
    return *moments_;
  }
  return take_moments(Moments::Precision::as_stored, cross_is_costly(views_) ? cross : Cross::used);
}

bool TrainingSet::promote_moments() {
  const Moments& held = moments(Cross::unused);
  if (!has_rows() || !held.single) {
    return false;
  }
  take_moments(Moments::Precision::float64, held.cross);
  return true;
}

Vector TrainingSet::class_counts() const {
  if (class_means_) {
    return class_means_->counts;
  }
  Vector counts = Vector::Zero(labels_.class_count());
  for (const Index row : labels_.labelled_rows()) {
    ++counts(labels_.codes[row]);
  }
  return counts;
}

Matrix TrainingSet::class_sums(std::size_t m, const ScaledView& rows) {
  Matrix sums;
  if (class_means_) {
    const Vector& counts = class_means_->counts;
    const ScaledView means = rows_or_means(m);
    sums = counts.asDiagonal() * means.load(means.all_rows());
  } else {
    sums = rows.combine(class_membership(labels_), {0, labels_.class_count()});
  }
  // Where the classes have one mean, what is left is rounding, which a method would scale up.
  constexpr double kNullShare = 1e-18;
  const double between = sums.rowwise().squaredNorm().dot(class_counts().cwiseInverse());
  if (between <= kNullShare * column_squares(m).sum()) {
    sums.setZero();
  }
  return sums;
}

const std::shared_ptr<const Matrix>& TrainingSet::shared_gram(Cross cross) {
  const Moments& raw = moments(cross);
  if (gram_) {
    return gram_;
  }

  std::vector<ScaledView> compacts;
  for (std::size_t m = 0; m < views_.size(); ++m) {
    compacts.push_back(compact(m));
  }
  return gram_ = std::make_shared<const Matrix>(raw.gram(joined_scales(compacts)));
}

std::vector<Range> TrainingSet::compact_columns() {
  std::vector<Index> widths;
  for (std::size_t m = 0; m < views_.size(); ++m) {
    widths.push_back(compact(m).cols());
  }
  return side_by_side(widths);
}

bool needs_exact_moments(const PerView& shrinkage) {
  return std::any_of(shrinkage.begin(), shrinkage.end(),
                     [](double amount) { return amount < 1e-6; });
}

std::vector<Range> columns_of(const std::vector<ScaledView>& views) {
  std::vector<Index> widths;
  widths.reserve(views.size());
  for (const ScaledView& view : views) {
    widths.push_back(view.cols());
  }
  return side_by_side(widths);
}

Vector joined_scales(const std::vector<ScaledView>& views) {
  Vector joined;
  for (const ScaledView& view : views) {
    joined.conservativeResize(joined.size() + view.cols());
    joined.tail(view.cols()) = view.scale();
  }
  return joined;
}

}  // namespace viewfold
