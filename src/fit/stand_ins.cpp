#include "fit/stand_ins.hpp"

#include <algorithm>
#include <array>

#include "base/random.hpp"
#include "data/preprocess.hpp"
#include "fit/assemble.hpp"
#include "fit/registry.hpp"

namespace viewfold {
namespace {

constexpr Index kSampledColumns = 5000;

bool is_very_wide(const View& view) {
  constexpr Index kLeastNumbers = Index{1} << 23;
  return !view.is_sparse() && view.stand_in.kind == StandIn::Kind::none &&
         view.cols() >= std::max(kSampledColumns, 8 * view.rows()) &&
         view.rows() * view.cols() > kLeastNumbers;
}

bool is_huge(const View& view) {
  constexpr Index kLeastNumbers = Index{1} << 25;
  return is_very_wide(view) && view.rows() * view.cols() > kLeastNumbers;
}

/// Whether rotating a view's columns leaves the embedding as it is. test_scale.py tries each.
bool ignores_rotation(std::string_view method) {
  constexpr std::array kMethods = std::to_array<std::string_view>(
      {"mfedch", "dclmp", "cdclmp",      "cca",   "pls",   "lpcca", "alpcca",
       "gdmcca", "slcr",  "dcca",        "ldcca", "cecca", "dca",   "cdca",
       "gmlda",  "mvda",  "multikernel", "raw",   "pca",   "lda"});
  return std::ranges::find(kMethods, method) != kMethods.end();
}

/// Absent if the rank is so low that the coordinates would not count as wide in a fold, or if they
/// would carry what one row's values say of another's holes or covariates.
View coordinates_of(TrainingSet& rows, std::size_t m) {
  if (rows.holes(m).missing.any() || !rows.preprocessor(m).covariates.empty()) {
    return {};
  }
  // The factor is triangular, so a fold could find a column constant. A reflection mixes them.
  Matrix mixed = rows.compact(m).source().to_dense();
  mixed.colwise() -= 2 * Vector(mixed.rowwise().mean());
  View view(std::move(mixed), rows.name(m));
  view.stand_in = {StandIn::Kind::coordinates, rows.feature_count(m)};
  return 2 * view.cols() >= view.rows() ? view : View();
}

bool is_scaled_evenly(TrainingSet& rows, Scale scale) {
  const Vector factors =
      column_factors(rows.stats(0), scale, 0, rows.views()[0].is_float32(), rows.name(0));
  return (factors.array() == 0 || factors.array() == factors.maxCoeff()).all();
}

}  // namespace

const View& StandIns::coordinates(std::size_t m, Step step, Scale scale) {
  const auto [entry, fresh] = views_.try_emplace({m, step, scale});
  if (fresh) {
    View named = data_.views[m];
    named.name = view_name(data_.views, m);
    TrainingSet alone({named}, {}, {.scale = scale, .steps = {step}});
    if (is_scaled_evenly(alone, scale)) {
      entry->second = coordinates_of(alone, 0);
    }
  }
  return entry->second;
}

const Dataset& StandIns::to_fit(std::string_view method_name, const Settings& given) {
  if (std::ranges::none_of(data_.views, is_very_wide) || !data_.covariates.empty() ||
      !ignores_rotation(method_name)) {
    return data_;
  }
  const Settings settings = resolve_settings(method_name, given);
  const CommonOptions common = common_options(find_method(method_name), settings);
  const auto draws = settings.find("random_features");
  if (common.damping.value_or(0) > 0 || common.scale == Scale::feature ||
      common.scale == Scale::soft || (draws != settings.end() && draws->second != Value())) {
    return data_;
  }
  std::vector<Step> steps = steps_for(common.preprocess, data_.views);
  steps.resize(data_.views.size());
  std::vector<const View*> views;
  for (std::size_t m = 0; m < steps.size(); ++m) {
    const View& own = data_.views[m];
    const View& other =
        is_very_wide(own) && !is_learned(steps[m]) ? coordinates(m, steps[m], common.scale) : own;
    views.push_back(other.absent() ? &own : &other);
  }
  Dataset narrow = data_;
  for (std::size_t m = 0; m < views.size(); ++m) {
    narrow.views[m] = *views[m];
  }
  const bool same = std::ranges::count_if(narrow.views, is_very_wide) ==
                    std::ranges::count_if(data_.views, is_very_wide);
  return same ? data_ : data_sets_.try_emplace(views, std::move(narrow)).first->second;
}

const Dataset& StandIns::to_choose() {
  if (std::ranges::none_of(data_.views, is_huge)) {
    return data_;
  }
  return sample_ ? *sample_ : sample_.emplace(column_sample(data_));
}

Dataset column_sample(Dataset data) {
  for (View& view : data.views) {
    if (is_huge(view)) {
      view = view.take_columns(Random(0).sample(view.cols(), kSampledColumns));
      view.stand_in.kind = StandIn::Kind::sample;
    }
  }
  return data;
}

std::optional<Dataset> on_coordinates(const Dataset& data, TrainingSet& rows,
                                      std::string_view method) {
  if (std::ranges::none_of(data.views, is_very_wide) || !ignores_rotation(method) ||
      rows.rows() != data.rows()) {
    return std::nullopt;
  }
  Dataset narrow = data;
  for (std::size_t m = 0; m < narrow.views.size(); ++m) {
    if (View own = is_very_wide(data.views[m]) ? coordinates_of(rows, m) : View(); !own.absent()) {
      narrow.views[m] = std::move(own);
    }
  }
  return narrow;
}

}  // namespace viewfold
