#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "viewfold/dataset.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

enum class Provenance : std::uint8_t {
  published,     ///< the method's usual definition
  reconstructed  ///< built from a description; it may differ from the publication
};

struct MethodInfo {
  std::string name;             ///< as typed on the command line
  std::string class_name;       ///< in Python
  std::string summary;          ///< one line
  bool needs_labels = false;    ///< whether it is supervised
  bool two_views_only = false;  ///< whether it refuses a third view
  bool yardstick = false;  ///< works on the concatenation: views are not aligned, and one will do
  bool from_moments = false;  ///< needs no rows, only their moments, so it can be fitted in pieces
  bool predicts_numbers = false;  ///< learns from measurements too, and not from classes alone
  bool selects_features = false;  ///< gives most columns a weight of 0, and has `n_features`
  Provenance provenance = Provenance::published;  ///< of its formula
  std::string source;               ///< the publication, and what is ours where reconstructed
  std::vector<OptionInfo> options;  ///< the method's own, then the common ones
};

/// Every method, in the order of the manual.
const std::vector<MethodInfo>& methods();

/// Throws InputError, listing the names, for an unknown one.
const MethodInfo& method_info(std::string_view name);

/// Every option of the method, checked and in its own type. Throws InputError for an unknown name
/// or a bad value.
Settings resolve_settings(std::string_view method, const Settings& settings);

/// Fits a method by name. Unsupervised methods use labels only to be able to predict.
Model fit(const Dataset& data, std::string_view method, const Settings& settings = {},
          const Control& control = {});

inline Model fit(const Views& views, const Labels& labels, std::string_view method,
                 const Settings& settings = {}, const Control& control = {}) {
  return fit(Dataset{.views = views, .labels = labels}, method, settings, control);
}

/// A method's entry in the registry; internal.
struct Method;

template <class Options>
concept MethodOptions = std::convertible_to<decltype(Options::kMethod), std::string_view>;

/// Fits the method that the options belong to: `fit(views, {}, CcaOptions{.n_components = 2})`.
template <MethodOptions Options>
Model fit(const Views& views, const Labels& labels, const Options& options,
          const CommonOptions& common = {}, const Control& control = {}) {
  Settings settings = to_settings(options);
  settings.merge(to_settings(common));
  return fit(views, labels, Options::kMethod, settings, control);
}

/// What `viewfold inspect --json` prints.
std::string to_json(const Model& model, bool loadings = false);

}  // namespace viewfold
