#pragma once

#include <any>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/holes.hpp"
#include "data/moments.hpp"
#include "data/scaled_view.hpp"
#include "viewfold/labels.hpp"

namespace viewfold {

class Subspace;

/// The size and the mean row of each class, in the data's own units.
struct ClassMeans {
  Labels classes;  ///< one "sample" per class
  Vector counts;
  Matrix means;  ///< over the concatenated views
};

/// What the fit in progress is to predict, besides the labels themselves.
struct Supervision {
  bool numbers = false;  ///< whether the labels are measurements
  Labels groups;         ///< empty, or per row
  Vector weights;        ///< empty, or per row
  Vector class_weights;  ///< empty, or per class
  Vector confidence;     ///< empty, or per row the chance that a guessed label is right
};

/// The rows that a method learns from, centred and scaled, and whatever has been derived from them
/// so far. Everything is computed on first use, so a method pays only for what it reads.
class TrainingSet {
 public:
  TrainingSet(Views views, Labels labels, Scaling scaling);

  /// From moments alone. `views` give the names and widths; their rows are never read.
  TrainingSet(Views views, Moments moments, ClassMeans class_means, Scaling scaling,
              std::vector<Holes> holes = {});

  /// Some rows of `whole`, about their own mean. All the rest of the preprocessing is the whole's.
  TrainingSet(TrainingSet& whole, const std::vector<Index>& rows, Labels labels);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] std::size_t view_count() const { return views_.size(); }
  /// After their steps and without their covariates' effects. Missing values are still NaN.
  [[nodiscard]] const Views& views() const { return views_; }
  [[nodiscard]] const Labels& labels() const { return labels_; }
  [[nodiscard]] std::string name(std::size_t m) const { return view_name(views_, m); }
  [[nodiscard]] const Scaling& scaling() const { return scaling_; }
  [[nodiscard]] bool has_rows() const { return !class_means_; }
  [[nodiscard]] const std::optional<ClassMeans>& class_means() const { return class_means_; }

  /// What view m lacks.
  const Holes& holes(std::size_t m);
  /// The rows that have view m, rising.
  std::vector<Index> present_rows(std::size_t m);
  /// Whether some row lacks a whole view.
  bool lacks_views();
  /// As `presence_of` the views; empty without rows.
  Matrix presence();
  /// Something with a row per row of view m, as a view that lacks the same rows.
  View derived(std::size_t m, Matrix rows);

  /// After the view's step and filling, and before scaling.
  const ColumnStats& stats(std::size_t m);
  /// A missing value is 0 here, and so is a row that lacks the view.
  const ScaledView& view(std::size_t m);
  /// What takes the given rows of a view to view(m).
  const Preprocessor& preprocessor(std::size_t m);
  /// The scaling of one view, for a training set of its own.
  [[nodiscard]] Scaling scaling_of(std::size_t m) const;
  /// view(m), or if there are no rows the class means, scaled likewise.
  ScaledView rows_or_means(std::size_t m);
  /// Per scaled column, the sum of squares.
  Vector column_squares(std::size_t m);
  /// The columns that are not constant.
  Index feature_count(std::size_t m);
  double mean_squared_distance(std::size_t m);

  /// The view itself if it is tall. If it is wide, its coordinates in an orthonormal basis of its
  /// rows: fewer than n columns with the same distances and inner products.
  const ScaledView& compact(std::size_t m);
  [[nodiscard]] bool is_wide(std::size_t m) const {
    return has_rows() && (views_[m].cols() >= rows_ || is_truncated(m));
  }
  /// Whether the view is so large that compact(m) holds only its leading subspace.
  [[nodiscard]] bool is_truncated(std::size_t m) const;
  /// Weights on the columns of compact(m) as weights on those of view(m).
  Matrix expand(std::size_t m, Matrix weights);

  /// The moments of the compact views, and Z^T Z from them. The blocks between views are NaN if
  /// they are unused and leaving them out saves time.
  const Moments& moments(Cross cross = Cross::used);
  const Matrix& gram(Cross cross = Cross::used) { return *shared_gram(cross); }
  const std::shared_ptr<const Matrix>& shared_gram(Cross cross = Cross::used);
  [[nodiscard]] bool has_whole_gram() const {
    return gram_ && moments_ && moments_->cross == Cross::used;
  }
  std::vector<Range> compact_columns();
  /// Takes the moments again if they came from float32 products. Returns whether it did.
  bool promote_moments();

  [[nodiscard]] Vector class_counts() const;
  /// Row k is the sum of the rows of class k, in `rows`, which stands for view m.
  Matrix class_sums(std::size_t m, const ScaledView& rows);

  /// The seed of the fit in progress.
  [[nodiscard]] Index seed() const { return seed_; }
  void set_seed(Index seed) { seed_ = seed; }

  Supervision supervision;
  /// Lets an iterative method start from its last solution on these rows, as along a tuning path.
  bool warm_start = false;

  /// Whether a head may fit the method again while this set is held, which takes more memory.
  bool awaits_refit = false;

  /// What `make` returns, kept under `name` until it is asked for with another `key`. This is how
  /// a tuning grid shares graphs and factorisations. Name and key must hold every option that
  /// `make` reads; registry_test.cpp tries each against a fresh fit.
  template <class T, class Make>
  const T& cached(const std::string& name, const std::vector<double>& key, Make make) {
    Cached& slot = cache_[name];
    if (!slot.value.has_value() || slot.key != key) {
      slot.value.reset();
      slot.value = std::make_shared<const T>(make());
      slot.key = key;
    }
    return *std::any_cast<const std::shared_ptr<const T>&>(slot.value);
  }

 private:
  struct WideBasis {
    ScaledView coordinates;
    std::vector<Index> pivots;  ///< the basis is Z[pivots]^T lower^-T
    Matrix lower;
    std::shared_ptr<const Subspace> subspace;  ///< in place of those two, for a truncated view
  };
  struct Cached {
    std::vector<double> key;
    std::any value;
  };

  void fill(std::size_t m);
  const WideBasis& wide_basis(std::size_t m);
  const Moments& take_moments(Moments::Precision precision, Cross cross);

  Views views_;
  Labels labels_;
  Scaling scaling_;
  Index rows_;
  Index seed_ = 0;
  std::optional<ClassMeans> class_means_;
  std::vector<Preprocessor> preprocessors_;
  Views filled_ = views_;
  std::vector<Holes> holes_ = std::vector<Holes>(views_.size());
  std::vector<std::optional<ColumnStats>> stats_;
  std::vector<std::optional<ScaledView>> scaled_;
  std::vector<std::optional<WideBasis>> wide_;
  std::optional<Moments> moments_;
  std::shared_ptr<const Matrix> gram_;
  std::map<std::string, Cached> cache_;
};

/// Whether some view is shrunk too little to hide the digits that its moments have lost.
bool needs_exact_moments(const PerView& shrinkage);

/// Where each view lies when they stand side by side.
std::vector<Range> columns_of(const std::vector<ScaledView>& views);

/// The factors of several scaled views, end to end.
Vector joined_scales(const std::vector<ScaledView>& views);

}  // namespace viewfold
