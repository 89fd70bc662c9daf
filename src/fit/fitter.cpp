#include "fit/fitter.hpp"

#include <map>

#include "fit/assemble.hpp"
#include "fit/checks.hpp"
#include "fit/registry.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {

struct Fitter::State {
  Views views;
  Labels labels;
  std::map<std::pair<Scale, double>, TrainingSet> scaled;

  // The last solution, which also answers for another fusion, or for fewer components.
  const Method* last_method = nullptr;
  Settings last_settings;
  Value last_components;
  Solution last_solution;

  Solution solve(const Method& method, TrainingSet& data, const Settings& settings) {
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
    last_solution = method.solve(data, settings);
    last_method = &method;
    last_components = components;
    last_settings = std::move(others);
    return last_solution;
  }
};

Fitter::Fitter(Views views, Labels labels) : state_(std::make_unique<State>()) {
  check_shapes(views, labels);
  state_->views = std::move(views);
  state_->labels = std::move(labels);
}

Fitter::~Fitter() = default;
Fitter::Fitter(Fitter&&) noexcept = default;
Fitter& Fitter::operator=(Fitter&&) noexcept = default;

Model Fitter::fit(std::string_view method_name, const Settings& given, Detail detail) {
  const RunScope scope({});
  const Method& method = find_method(method_name);
  const Settings settings = resolve_settings(method_name, given);
  const CommonOptions common = common_options(method, settings);
  const Scaling scaling = Scaling::of(common);
  TrainingSet& data =
      state_->scaled
          .try_emplace({scaling.scale, scaling.damping}, state_->views, state_->labels, scaling)
          .first->second;
  check_suits(method.info, data);
  data.set_seed(common.seed);
  if (!common.pca) {
    return assemble_model(method, settings, data, state_->solve(method, data, settings), {},
                          detail);
  }
  const auto& reduced = data.cached<Reduced>("pca", {static_cast<double>(*common.pca)},
                                             [&] { return reduce_by_pca(data, *common.pca); });
  reduced.data->set_seed(common.seed);
  return assemble_model(method, settings, data, state_->solve(method, *reduced.data, settings),
                        reduced.bases, detail);
}

Model fit(const Views& views, const Labels& labels, std::string_view method,
          const Settings& settings, const Control& control) {
  const RunScope scope(control);
  return Fitter(views, labels).fit(method, settings);
}

}  // namespace viewfold
