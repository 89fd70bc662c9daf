#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "viewfold/control.hpp"
#include "viewfold/labels.hpp"
#include "viewfold/options.hpp"
#include "viewfold/preprocessor.hpp"
#include "viewfold/view.hpp"

namespace viewfold {

/// How GFA explains one view by a row's factors f. With eta = f weights^T + intercepts, z is normal
/// about eta, or in a binary view the given value is 1 with log odds eta.
struct FactorView {
  Matrix weights;       ///< a row per column of the view; empty for other methods
  Vector intercepts;    ///< per column
  Vector precisions;    ///< per column, of the noise; 1/4 in a binary view, and 0 where constant
  Matrix uncertainty;   ///< the sum over columns of precision times the covariance of their weights
  bool binary = false;  ///< whether the likelihood is Bernoulli's
};

/// The map from one view to its embedding. With z the preprocessed row, that is
///   z                                                            for raw (no weights),
///   z weights                                                    for linear methods,
///   (exp(-|z basis - landmarks|^2 / bandwidth) - offset) weights on landmarks,
///   [cos(z frequencies), sin(z frequencies)] weights             on random features.
struct ViewModel {
  std::string name;                        ///< unique in the model
  std::vector<std::string> feature_names;  ///< empty, or one per column
  /// Empty, or each column's position, from 0, in the one matrix that the views were cut from.
  std::vector<Index> source_columns;
  Preprocessor preprocessor;  ///< takes a row to z
  Matrix weights;             ///< a column per component

  Matrix basis;          ///< principal axes before landmarks; empty stands for the identity
  Matrix landmarks;      ///< preprocessed training rows
  double bandwidth = 0;  ///< of the Gaussian kernel on the landmarks
  Vector offset;         ///< per landmark, the training mean of its kernel values
  Matrix frequencies;    ///< a row per column of the view

  /// Embedded training rows for a vote of neighbours, in the order of Model::reference_labels.
  Matrix reference;

  /// Per column and component, the correlation of the two on the training rows. Empty for raw.
  Matrix loadings;
  /// Between the components, on the training rows. Empty for raw, and in older files.
  Matrix score_correlations;

  // For predict_view and the variance explained. They are empty for raw, and in older files.
  Vector deviations;        ///< per column of z, its standard deviation on the training rows
  Vector score_deviations;  ///< per component, likewise
  Matrix decoder;           ///< on landmarks, the regression of z on the others' mean embedding

  FactorView factors;  ///< for GFA, whose `weights` are exact only for whole, Gaussian rows

  [[nodiscard]] Index feature_count() const { return preprocessor.mean.size(); }
  [[nodiscard]] Index component_count() const {
    return weights.size() == 0 ? feature_count() : weights.cols();
  }
  [[nodiscard]] bool is_linear() const { return landmarks.size() == 0 && frequencies.size() == 0; }
};

/// Takes an embedded row e, before any scaling to length 1, to gain (e weights + bias).
struct LinearHead {
  Matrix weights;   ///< a column per output; empty stands for the identity
  Vector bias;      ///< per output
  double gain = 1;  ///< fitted on held-out rows: the inverse of a temperature
};

/// Predicts from the embedding, and holds no rows. The outputs are `baseline` plus those of `fused`
/// when every view is present, and for k of them plus the sum of their own over
/// 1 + (k - 1) redundancy. For classes the outputs are logits.
struct Head {
  Labels classes;                 ///< one "sample" per class; empty where it predicts numbers
  Vector baseline;                ///< per output: the log of a class's share, or a mean
  LinearHead fused;               ///< for all the views together
  std::vector<LinearHead> views;  ///< for each alone; empty if there is only one
  double redundancy = 1;          ///< from 0, for independent evidence, to 1
  /// Empty if one output is the number itself. Otherwise output k is the chance that it lies above
  /// levels(k), and the prediction is the median.
  Vector levels;
  double shrinkage = 1;    ///< of the covariance that `fused` was solved with
  Index lone_classes = 0;  ///< how many classes had a single training row
  /// Empty unless training rows lacked views. Then `fused` also serves rows with two or more, on
  /// their embedding over the root of their views' shares, which sum to 1.
  Vector shares;

  [[nodiscard]] bool empty() const { return baseline.size() == 0; }
};

/// Why a solver stopped.
enum class Termination : std::uint8_t {
  closed_form,     ///< there was nothing to iterate
  converged,       ///< it met its tolerance, or the limit of its precision
  fixed_schedule,  ///< it is meant to take a set number of steps, and did
  no_convergence   ///< it reached its iteration limit; the model is usable, but not the optimum
};

/// How a fit went.
struct Summary {
  Index n_samples = 0;           ///< the training rows
  Index n_unlabelled = 0;        ///< of the rows given beside labelled ones
  std::vector<Missing> missing;  ///< per view, in the training rows; empty if they were complete
  /// Per component, the Pearson correlation of two views' training scores, averaged over the
  /// pairs of views. Empty for raw.
  Vector correlations;
  /// The same on rows that a refit did not see, where `held_out_correlations` was run.
  Vector held_out_correlations;
  Vector view_weights;  ///< per view, summing to 1, where the method learns them
  Settings chosen;      ///< what the method made of options that were left to it
  /// What in the training data looks wrong, a line each. A model file does not keep them.
  std::vector<std::string> warnings;
  std::vector<double> shrinkage;     ///< per view, as used; empty where the method has none
  std::vector<double> loss_history;  ///< from the start on; empty for closed-form methods
  Index evaluations = 0;             ///< of the loss
  Termination termination = Termination::closed_form;
  std::string message = "closed form";  ///< the termination in words

  /// What to tell the user if the solver did not converge; otherwise empty.
  [[nodiscard]] std::string convergence_warning() const;
};

struct Predictions {
  /// Per row, the likeliest class, as an index into Model::classes. Empty for numbers.
  std::vector<std::int32_t> codes;
  Vector means;          ///< per row, the predicted or expected number; empty for text labels
  Matrix probabilities;  ///< a column per class; only from predict_proba
};

/// What every method returns.
///
/// Views are matched to the model's by the first of these that is clear: their names, their feature
/// names, their positions when all are given (an absent View holds a place), their widths. An order
/// that the views' means and spreads contradict is refused. Columns are matched by feature name
/// where both sides have them.
class Model {
 public:
  /// The fused embedding of the views that are present. Where a row lacks one of them, the mean of
  /// its others stands in, or for a yardstick zero.
  [[nodiscard]] Matrix transform(const Views& data, const Control& control = {}) const;

  /// An embedding for each of the model's views, in its order; empty for an absent view, and NaN
  /// in a row that lacks the view.
  [[nodiscard]] std::vector<Matrix> transform_views(const Views& data,
                                                    const Control& control = {}) const;

  /// What transform gives, from what transform_views gave.
  [[nodiscard]] Matrix fuse(const std::vector<Matrix>& embeddings) const;

  /// By the head, from the views that are present. With `neighbours`, or if there is no head, by a
  /// vote of that many reference rows, or `voters`, fused over the same views.
  [[nodiscard]] Predictions predict(const Views& data, std::optional<Index> neighbours = {},
                                    const Control& control = {}) const;

  /// The same with each class's probability, or its share of the vote.
  [[nodiscard]] Predictions predict_proba(const Views& data, std::optional<Index> neighbours = {},
                                          const Control& control = {}) const;

  /// Each of the model's views, in its own units, with an estimate in place of all that is missing.
  [[nodiscard]] std::vector<Matrix> impute(const Views& data, const Control& control = {}) const;

  /// The classes that predict and predict_proba index.
  [[nodiscard]] const Labels& classes(std::optional<Index> neighbours = {}) const {
    return neighbours || head.empty() ? reference_labels : head.classes;
  }

  /// What a file of this model gives away of single training rows, a line each; usually nothing.
  [[nodiscard]] std::vector<std::string> disclosures() const;

  /// `data` in the order and under the names of `views`, with absent views in the gaps. Throws on
  /// any mismatch.
  [[nodiscard]] Views match(const Views& data) const;

  /// Replaces `path` atomically. docs/model-file.md describes the format. Refuses an extension that
  /// promises another one, such as .onnx.
  void save(const std::filesystem::path& path) const;
  static Model load(const std::filesystem::path& path);

  /// The bytes of the model file.
  [[nodiscard]] std::string to_bytes() const;
  static Model from_bytes(std::string_view bytes);

  std::string method;                   ///< as on the command line
  Settings settings;                    ///< every option, as given or by default
  Fusion fusion = Fusion::sum;          ///< of the views' embeddings
  UnitRows unit_rows = UnitRows::none;  ///< which embedded rows are scaled to length 1
  double zero_length = 0;               ///< a row no longer than this becomes zero instead
  std::vector<ViewModel> views;         ///< in the order of the fit
  Head head;                            ///< empty without labels, and for head=knn
  Index voters = 1;                     ///< the reference rows that vote where there is no head
  /// Of the views' reference rows. Beside a head they are saved only if `reference_rows` was set.
  Labels reference_labels;
  /// What the classes' numbers or text stand for: "boolean", "integer", "date", or empty.
  std::string label_type;
  Summary summary;  ///< how the fit went
};

}  // namespace viewfold
