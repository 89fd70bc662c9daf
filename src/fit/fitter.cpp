#include "core/fitter.hpp"

#include <map>

#include "core/principal_axes.hpp"
#include "fit/assemble.hpp"
#include "fit/checks.hpp"
#include "fit/registry.hpp"

namespace viewfold {
namespace {

/// The views on their leading principal axes.
struct Reduced {
  std::vector<Matrix> bases;
  std::unique_ptr<TrainingSet> data;
};

Reduced reduce(TrainingSet& data, Index count) {
  Reduced reduced;
  Views scores;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    reduced.bases.push_back(view_axes(data, m, count));
    scores.emplace_back(data.view(m).project(reduced.bases.back()), data.name(m));
  }
  reduced.data = std::make_unique<TrainingSet>(std::move(scores), data.labels(), Scale::none);
  return reduced;
}

}  // namespace

struct Fitter::State {
  Views views;
  Labels labels;
  std::map<Scale, TrainingSet> scaled;

  // The last solution, which answers any request for fewer components of the same fit.
  const Method* last_method = nullptr;
  Settings last_settings;
  Solution last_solution;

  Solution solve(const Method& method, TrainingSet& data, const Settings& settings) {
    Settings others = settings;
    others.erase("n_components");
    others.erase("fusion");
    const auto given = settings.find("n_components");
    const auto* asked =
        given == settings.end() ? nullptr : std::get_if<std::int64_t>(&given->second);
    if (asked != nullptr && method.nested && last_method == &method && last_settings == others &&
        *asked <= last_solution.weights.front().cols()) {
      Solution cut = last_solution;
      for (Matrix& weights : cut.weights) {
        weights.conservativeResize(Eigen::NoChange, *asked);
      }
      return cut;
    }
    last_solution = method.solve(data, settings);
    last_method = &method;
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
  TrainingSet& data =
      state_->scaled.try_emplace(common.scale, state_->views, state_->labels, common.scale)
          .first->second;
  check_suits(method.info, data);
  data.set_seed(common.seed);
  if (!common.pca) {
    return assemble_model(method, settings, data, state_->solve(method, data, settings), {},
                          detail);
  }
  const auto& reduced = data.cached<Reduced>("pca", {static_cast<double>(*common.pca)},
                                             [&] { return reduce(data, *common.pca); });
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
