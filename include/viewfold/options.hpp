#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// An option's value. Empty means "let the method choose". Text is parsed by the option's type,
/// so "0.5", "true", "auto" and "0.1,0.3" all work where they make sense.
using Value =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<double>>;

/// Options by name.
using Settings = std::map<std::string, Value>;

/// Text that parses back to the same value.
std::string to_string(const Value& value);

/// Such as "t=0.5, gamma=0.1".
std::string describe(const Settings& settings);

enum class OptionType : std::uint8_t { flag, integer, real, choice, real_per_view, text };

struct OptionInfo {
  std::string name;                                          ///< as in Settings
  OptionType type = OptionType::real;                        ///< of its values
  std::string help;                                          ///< for the reference
  Value default_value;                                       ///< where it is not given
  bool optional = false;                                     ///< whether the empty value is allowed
  double lowest = -std::numeric_limits<double>::infinity();  ///< of a number
  double highest = std::numeric_limits<double>::infinity();  ///< of a number
  bool excludes_lowest = false;      ///< whether a number must lie above `lowest`
  std::vector<std::string> choices;  ///< of a choice
  std::vector<Value> grid;           ///< what tuning tries; empty when the option is not tuned

  std::string form;                              ///< of a text, in words
  bool (*has_form)(std::string_view) = nullptr;  ///< tests a text for that form

  /// What the option accepts, such as "a number from 0 to 1, or auto".
  [[nodiscard]] std::string accepted() const;

  /// `value` in this option's own type. Throws InputError if it does not fit.
  [[nodiscard]] Value checked(const Value& value) const;
};

/// One number for all views, one per view, or none for the automatic choice.
using PerView = std::vector<double>;

/// Ties the fields of an options struct to their names, ranges, help and tuning grids. Each struct
/// does that once, in `declare`; parsing, validation and the reference all come from it.
class OptionTable {
 public:
  OptionTable& add(std::string name, bool& field, std::string help);
  OptionTable& add(std::string name, Index& field, std::string help);
  OptionTable& add(std::string name, double& field, std::string help);
  OptionTable& add(std::string name, std::optional<Index>& field, std::string help);
  OptionTable& add(std::string name, std::optional<double>& field, std::string help);
  OptionTable& add(std::string name, PerView& field, std::string help);

  /// Text that `has_form` accepts and `form` describes.
  OptionTable& add(std::string name, std::string& field, std::string form,
                   bool (*has_form)(std::string_view), std::string help);

  /// `choices` names the enumerators in order.
  template <class Enum>
  OptionTable& add(std::string name, Enum& field, std::vector<std::string> choices,
                   std::string help) {
    return add_choice(std::move(name), static_cast<std::size_t>(field), std::move(choices),
                      std::move(help),
                      [&field](std::size_t choice) { field = static_cast<Enum>(choice); });
  }

  // These qualify the option added last.
  OptionTable& at_least(double lowest);
  OptionTable& above(double lowest);
  OptionTable& between(double lowest, double highest);
  OptionTable& grid(std::initializer_list<Value> values);

  /// The options, with each field's value when it was added as `default_value`.
  [[nodiscard]] const std::vector<OptionInfo>& infos() const { return infos_; }
  [[nodiscard]] Settings settings() const;

  /// Checks and stores the settings that this table knows, and ignores the others.
  void assign(const Settings& settings) const;

 private:
  OptionTable& add_choice(std::string name, std::size_t current, std::vector<std::string> choices,
                          std::string help, std::function<void(std::size_t)> store);
  OptionTable& append(OptionInfo info, std::function<void(const Value&)> store);

  std::vector<OptionInfo> infos_;
  std::vector<std::function<void(const Value&)>> stores_;
};

template <class Options>
Settings to_settings(Options options) {
  OptionTable table;
  options.declare(table);
  return table.settings();
}

template <class Options>
Options from_settings(const Settings& settings) {
  Options options;
  OptionTable table;
  options.declare(table);
  table.assign(settings);
  return options;
}

enum class Scale : std::uint8_t {
  automatic,  ///< `view`, or `feature` where a column's deviation is over 100 times the median
  view,       ///< divides a view by its root-mean-square row length
  feature,    ///< first gives each column unit variance
  none,       ///< only centres
  soft        ///< first divides each column by the root of its variance plus half the mean variance
};
enum class Fusion : std::uint8_t { sum, concat };
/// Which embedded rows are scaled to length 1. A fitted model never holds `automatic`.
enum class UnitRows : std::uint8_t { automatic, none, views, fused };

/// How a model that was fitted with labels predicts.
enum class HeadKind : std::uint8_t {
  linear,  ///< by a trained and calibrated linear map of the embedding
  knn      ///< by the nearest embedded training rows, which the model file then holds
};
/// What numeric labels stand for.
enum class Target : std::uint8_t { automatic, classes, numbers };

/// The options that every method has.
struct CommonOptions {
  /// How each view is scaled after centring.
  Scale scale = Scale::automatic;
  /// Divides each scaled column by 1 + this times its variance over the view's mean variance; from
  /// 0 to 1000. Empty is 0.1 for mfedch and 0 otherwise.
  std::optional<double> damping;
  /// How the embeddings of the views are joined.
  Fusion fusion = Fusion::sum;
  /// Makes distances act as cosines. `automatic` is `views` for mfedch and `none` otherwise.
  UnitRows unit_rows = UnitRows::automatic;
  /// First reduces each view to at most this many principal components. Empty skips that.
  std::optional<Index> pca;
  /// A Step's name for all views, one per view with commas between, or VIEW=STEP for some.
  std::string preprocess = "none";
  /// How the model predicts.
  HeadKind head = HeadKind::linear;
  /// `automatic` is `numbers` for fractions, and for whole numbers that look like measurements.
  Target target = Target::automatic;
  /// "none", "balanced", or CLASS=WEIGHT for some classes, with commas between.
  std::string class_weight = "none";
  /// The most embedded training rows, with their labels, that the model file holds for a vote of
  /// neighbours. Empty is all for the knn head, and otherwise none.
  std::optional<Index> reference_rows;
  /// Seed of every random choice; at least 0.
  Index seed = 0;

  void declare(OptionTable& table);
};

}  // namespace viewfold
