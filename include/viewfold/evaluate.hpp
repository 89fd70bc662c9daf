#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "viewfold/fit.hpp"

// Compares methods on held-out rows. docs/evaluation.md defines each figure.
namespace viewfold {

enum class Metric : std::uint8_t {
  accuracy,           ///< of the predicted classes
  mae,                ///< mean absolute error of the predicted numbers
  recall,             ///< how often a test row's partner in another view is among its nearest
  clustering,         ///< accuracy and NMI of the test rows' clusters
  time,               ///< of the fit; fits then run one at a time and share nothing
  correlation,        ///< of the views' test scores, averaged over components and pairs of views
  balanced_accuracy,  ///< the mean of the classes' own accuracies
  auc,                ///< area under the ROC curve of each class against the rest, averaged
  log_loss,           ///< minus the mean logarithm of the true class's probability
  r2                  ///< the share of the test labels' variance that the predicted numbers explain
};

std::string_view to_string(Metric metric);

/// Throws InputError, listing the names, for an unknown one.
Metric metric_named(std::string_view name);

/// One embedding per view and the fused one. Either may be left empty: the fused embedding is then
/// the sum of the views, or there are no figures per view.
struct Embedding {
  std::vector<Matrix> views;  ///< a row per sample in each
  Matrix fused;               ///< a row per sample
};

struct SplitEmbedding {
  Embedding train;  ///< in the order of Split::train
  Embedding test;   ///< in the order of Split::test
};

/// A row of the table: a method with its settings, or the user's own.
struct Candidate {
  std::string method;  ///< a method's or a clusterer's name, or "auto"; unused with `embed`
  Settings settings;   ///< of that method
  std::string name;    ///< by default the method, with its settings where it occurs twice

  /// Fits on the split's training rows of data set number `data_set`, and embeds both sides. Runs
  /// on the calling thread. An InputError is reported in the row; other exceptions pass through.
  std::function<SplitEmbedding(std::size_t data_set, const Split& split)> embed;
};

struct EvaluateOptions {
  // At most one of these three; with none, five folds.
  std::vector<Index> train_per_class;    ///< training rows of each class; a table for each count
  std::optional<double> train_fraction;  ///< the share of the rows, or groups, that trains
  std::optional<Index> folds;            ///< of cross-validation
  std::optional<Index> repeats;          ///< 5 draws, or 1 round of folds
  /// Offers each split's spare rows to the methods, without their labels. A drawn split then keeps
  /// half of the rows that do not train as spare, and tests the other half.
  bool unlabelled = false;

  /// By default recall, with accuracy for classes or mae for labels that are measurements.
  std::vector<Metric> metrics;
  /// Predicts by a vote of this many training rows, as the papers do, and not by each model's head.
  std::optional<Index> knn;
  std::vector<Index> recall_at{1};  ///< the k of each recall@k

  Settings settings;  ///< for every method that has the option, raw included
  bool tune = false;  ///< tunes each method but raw inside each training set, for the first metric
  Index seed = 0;     ///< of the splits, and of the methods unless they are given one

  bool curves = false;            ///< also scores the leading columns of each embedding
  std::vector<Index> dimensions;  ///< how many; by default 1, 2, 3, 5, 10, 20, ... 100, 150, ...
  bool best_on_test = false;      ///< puts the best point of the curve in the tables, as papers do
  Index sample_rows = 0;          ///< test rows of the first split to keep in two dimensions
};

/// The splits that `evaluate` would use.
std::vector<Split> make_splits(const Dataset& data, const EvaluateOptions& options);

/// Whether the labels stand for classes, given the metrics that were asked for.
bool has_classes(const Dataset& data, const std::vector<Metric>& asked);

enum class Verdict : std::uint8_t {
  none,    ///< one split allows no test
  noise,   ///< the difference from raw is within the noise
  better,  ///< than raw and than the constant guess
  chance,  ///< better than raw, but not than the constant guess
  worse    ///< than raw
};

/// The enumerator's name, or nothing for `none`.
std::string_view to_string(Verdict verdict);

/// A score minus a yardstick's on the same splits.
struct Difference {
  double mean = 0;                ///< over the splits
  std::optional<double> noise;    ///< half the width of its 95% interval; none for one split
  std::optional<double> p_value;  ///< two-sided; likewise
  bool exceeds_noise = false;  ///< a lead over raw counts only if the constant guess is beaten too
};

struct Score {
  enum class Of : std::uint8_t { fused, mean, view };

  /// A Metric's name, or recall@K, kmeans_accuracy, nmi, cluster_accuracy, cluster_nmi or
  /// fit_seconds. Shares run from 0 to 1.
  std::string metric;
  Of of = Of::fused;           ///< `mean` is over the views, or for recall over their ordered pairs
  std::string view;            ///< its name, for Of::view
  std::vector<double> values;  ///< per split
  double mean = 0;             ///< of those
  std::optional<double> deviation;            ///< the sample's; none for one split
  std::optional<Difference> versus_raw;       ///< where raw has this figure
  std::optional<Difference> versus_constant;  ///< likewise
  Verdict verdict = Verdict::none;            ///< at the 5% level
  std::vector<double> curve;                  ///< the mean at each of Result::dimensions, or empty
};

/// How the figures of one Score::metric are read and shown.
struct FigureStyle {
  std::string name;              ///< for people
  bool is_share = false;         ///< runs from 0 to 1, and is shown as a percentage
  bool lower_is_better = false;  ///< as for an error
  bool is_prediction = false;    ///< judges predicted labels, for each view and fused
  std::optional<int> decimals;   ///< by default one for a share, and else by its size

  static FigureStyle of(std::string_view figure);

  /// The name with its unit.
  [[nodiscard]] std::string heading() const;

  /// `value` in that unit, with the decimals that give `typical` three digits.
  [[nodiscard]] std::string show(double value, double typical, bool sign = false) const;
};

/// Test rows on the two leading principal axes of their fused embedding.
struct Sample {
  std::vector<Index> rows;          ///< in the data set
  std::vector<std::string> labels;  ///< empty without labels
  Matrix points;                    ///< two columns
};

/// A closer look at the fused predictions of classes, over the test rows of all splits.
struct Diagnostics {
  std::vector<std::string> classes;  ///< empty where there are none, or more than 100
  Matrix confusion;  ///< test rows, with a row per true class and a column per predicted one
  /// Rows of (false, true) positive rates: of the second class if there are two, and otherwise of
  /// every class against the rest, pooled.
  Matrix roc;
  /// Rows of (mean probability of the predicted class, accuracy, test rows), by that probability.
  Matrix calibration;
};

struct Choice {
  std::string method;  ///< as on the command line
  Settings settings;   ///< the options that were fixed or moved from their defaults
};

struct Result {
  std::string name;               ///< of its row in the tables
  std::string method;             ///< empty for the user's own
  Settings settings;              ///< as given
  std::string error;              ///< why there are no scores
  std::vector<Score> scores;      ///< in the order of the metrics
  std::vector<Index> dimensions;  ///< of the scores' curves
  std::vector<Choice> tuned;      ///< per split, when tuned
  Sample sample;                  ///< empty unless asked for
  Diagnostics diagnostics;        ///< likewise, of classes
};

/// All candidates on one data set under one protocol. Raw comes first.
struct Comparison {
  std::string data_set;                 ///< its name
  std::string protocol;                 ///< as in Split
  std::vector<std::string> view_names;  ///< in the data set's order
  std::vector<Split> splits;            ///< that every candidate ran on
  std::vector<Result> results;          ///< one per candidate
  Result constant;                      ///< of a guess that never looks at the views
  std::vector<std::string> warnings;    ///< about the data
};

struct Evaluation {
  EvaluateOptions options;              ///< as they were used
  std::vector<Comparison> comparisons;  ///< one per data set and protocol
};

/// Throws InputError for bad data or usage. A method that refuses one data set gets an `error`.
Evaluation evaluate(const std::vector<Dataset>& data_sets, const std::vector<Candidate>& candidates,
                    const EvaluateOptions& options = {}, const Control& control = {});

/// Sentences on one comparison: its warnings, failures and tuned choices.
std::vector<std::string> notes_on(const Comparison& comparison);

/// Sentences that explain the tables.
std::vector<std::string> legend(const Evaluation& evaluation);

std::string to_markdown(const Evaluation& evaluation);
std::string to_latex(const Evaluation& evaluation);
std::string to_csv(const Evaluation& evaluation);
std::string to_json(const Evaluation& evaluation);

}  // namespace viewfold
