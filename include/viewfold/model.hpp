#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "viewfold/control.hpp"
#include "viewfold/labels.hpp"
#include "viewfold/options.hpp"
#include "viewfold/view.hpp"

namespace viewfold {

/// The map from one view to its embedding. With z = (x - mean) * scale, a row x becomes
///   z                                                            for raw (no weights),
///   z weights                                                    for linear methods,
///   (exp(-|z basis - landmarks|^2 / bandwidth) - offset) weights for kernel methods.
struct ViewModel {
  std::string name;
  std::vector<std::string> feature_names;  ///< empty, or one per column
  /// Empty, or each column's position, from 0, in the one matrix that the views were cut from.
  std::vector<Index> source_columns;
  Vector mean;
  Vector scale;  ///< a factor per column; 0 for a column that was constant
  Matrix weights;

  Matrix basis;  ///< kernel methods after `pca`; empty stands for the identity
  Matrix landmarks;
  double bandwidth = 0;
  Vector offset;

  /// Embedded training rows for `predict`, in the order of Model::reference_labels.
  Matrix reference;

  /// Per column and component, the correlation of the two on the training rows. Empty for raw and
  /// for kernel methods.
  Matrix loadings;

  [[nodiscard]] Index feature_count() const { return mean.size(); }
  [[nodiscard]] Index component_count() const {
    return weights.size() == 0 ? mean.size() : weights.cols();
  }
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
  Index n_samples = 0;
  /// Per component, the Pearson correlation of two views' training scores, averaged over the
  /// pairs of views. Empty for raw.
  Vector correlations;
  /// The same on rows that a refit did not see, where `held_out_correlations` was run.
  Vector held_out_correlations;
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
  std::vector<std::int32_t> codes;  ///< the winning class, an index into reference_labels.classes
  Vector means;                     ///< the neighbours' mean label, when labels are numbers
};

/// What every method returns.
///
/// Views are matched to the model's by the first of these that is clear: their names, their feature
/// names, their positions when all are given (an absent View holds a place), their widths. An order
/// that the views' means and spreads contradict is refused. Columns are matched by feature name
/// where both sides have them.
class Model {
 public:
  /// The fused embedding of the views that are present.
  [[nodiscard]] Matrix transform(const Views& data, const Control& control = {}) const;

  /// An embedding for each of the model's views, in its order; empty for an absent view.
  [[nodiscard]] std::vector<Matrix> transform_views(const Views& data,
                                                    const Control& control = {}) const;

  /// What transform gives, from what transform_views gave.
  [[nodiscard]] Matrix fuse(const std::vector<Matrix>& embeddings) const;

  /// Votes among the nearest reference rows, fused over the same views as `data`.
  [[nodiscard]] Predictions predict(const Views& data, Index neighbours = 1,
                                    const Control& control = {}) const;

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

  std::string method;
  Settings settings;  ///< every option, as given or by default
  Fusion fusion = Fusion::sum;
  UnitRows unit_rows = UnitRows::none;
  double zero_length = 0;  ///< a row no longer than this has no direction, and becomes zero
  std::vector<ViewModel> views;
  Labels reference_labels;  ///< empty when the model cannot predict
  /// What the classes' numbers or text stand for: "boolean", "integer", "date", or empty.
  std::string label_type;
  Summary summary;
};

}  // namespace viewfold
