#pragma once

#include <string_view>
#include <vector>

#include "viewfold/options.hpp"

// The options n_features and design: tables of numbers, written as "8:25,14:5".
namespace viewfold {

void add_sparse_options(OptionTable& table, std::string& n_features, std::string& design,
                        std::string design_help, Index& max_iter, double& tol);

/// Per view and component, how many columns to keep.
class FeatureCounts {
 public:
  /// Throws InputError unless there is one entry, or one per view.
  FeatureCounts(std::string_view n_features, std::size_t views);

  /// The components that some view lists one by one; nothing if each has a single number.
  [[nodiscard]] std::optional<Index> listed_components() const;

  /// A view's last number holds for any further components.
  [[nodiscard]] Index operator()(std::size_t view, Index component) const;

 private:
  std::vector<std::vector<double>> counts_;
};

/// The weight of each pair of blocks, with a zero diagonal. The labels are the last block. Throws
/// InputError for a table of the wrong shape, or one that leaves a block alone.
Matrix design_matrix(std::string_view design, Index views, bool with_labels);

}  // namespace viewfold
