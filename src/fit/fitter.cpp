#include "fit/fitter.hpp"

#include <map>

#include "fit/assemble.hpp"
#include "fit/checks.hpp"
#include "fit/registry.hpp"
#include "training/outliers.hpp"
#include "training/principal_axes.hpp"
#include "training/target.hpp"

namespace viewfold {

struct Fitter::State {
  Dataset data;
  std::map<Scaling, TrainingSet> scaled;

  TrainingSet& training_set(const Scaling& scaling) {
    return scaled.try_emplace(scaling, data.views, data.labels, scaling).first->second;
  }

  // The last solution, which also answers for another fusion, or for fewer components.
  const Method* last_method = nullptr;
  Settings last_settings;
  Value last_components;
  Solution last_solution;

  Solution solve(const Method& method, TrainingSet& rows, const Settings& settings) {
    Settings others = settings;
    others.erase("n_components");
    others.erase("fusion");
    others.erase("unit_rows");
    const auto given = settings.find("n_components");
    const Value components = given == settings.end() ? Value() : given->second;
    const auto* asked = std::get_if<std::int64_t>(&components);
    const bool same_fit = last_method == &method && last_settings == others;
    if (same_fit && components == last_components) {
      return last_solution;
    }
    if (same_fit && asked != nullptr && method.nested &&
        *asked <= last_solution.weights.front().cols()) {
      Solution cut = last_solution;
      for (Matrix& weights : cut.weights) {
        weights.conservativeResize(Eigen::NoChange, *asked);
      }
      return cut;
    }
    last_solution = method.solve(rows, settings);
    last_method = &method;
    last_components = components;
    last_settings = std::move(others);
    return last_solution;
  }
};

Fitter::Fitter(Dataset data) : state_(std::make_unique<State>()) {
  check_shapes(data);
  state_->data = std::move(data);
}

Fitter::~Fitter() = default;
Fitter::Fitter(Fitter&&) noexcept = default;
Fitter& Fitter::operator=(Fitter&&) noexcept = default;

Model Fitter::fit(std::string_view method_name, const Settings& given, Detail detail) {
  const RunScope scope({});
  const Method& method = find_method(method_name);
  const Settings settings = resolve_settings(method_name, given);
  const CommonOptions common = common_options(method, settings);
  const Dataset& given_data = state_->data;
  const auto varying_columns = [&](std::size_t m) {
    TrainingSet& plain = state_->training_set({});
    parallel_for(std::ssize(given_data.views), [&](Index view) { plain.stats(view); });
    return plain.stats(m).varies(given_data.views[m].is_float32()).count();
  };
  TrainingSet& data = state_->training_set(
      scaling_for(method, settings, given_data.views, given_data.rows(), varying_columns));
  check_suits(method.info, data);
  data.set_seed(common.seed);
  const Reduced none;
  const Reduced& reduced =
      common.pca ? data.cached<Reduced>("pca", {static_cast<double>(*common.pca)},
                                        [&] { return reduce_by_pca(data, *common.pca); })
                 : none;
  TrainingSet& seen = reduced.data ? *reduced.data : data;
  seen.set_seed(common.seed);
  Model model = assemble_model(method, settings, data, state_->solve(method, seen, settings),
                               reduced.bases, detail);
  if (detail == Detail::full) {
    model.summary.warnings = outlier_warnings(data, given_data.sample_names);
  }
  return model;
}

std::vector<std::string> Fitter::check() {
  fit("raw", {}, Detail::embedding_only);
  return outlier_warnings(state_->training_set({}), state_->data.sample_names);
}

bool Fitter::labels_are_ambiguous() {
  TrainingSet& data = state_->training_set({});
  return !are_measurements(data.labels(), data.rows()) &&
         (has_trend(data) || !look_like_codes(data));
}

Model fit(const Dataset& data, std::string_view method, const Settings& settings,
          const Control& control) {
  const RunScope scope(control);
  return Fitter(data).fit(method, settings);
}

}  // namespace viewfold
