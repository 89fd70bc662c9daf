#include <algorithm>

#include "contrastive/stochastic_solver.hpp"
#include "evaluate/search.hpp"
#include "evaluate/usage.hpp"

namespace viewfold {

namespace {

// Choices that share a solution stand next to each other, since a Fitter keeps only its last.

std::vector<Choice> for_accuracy() {
  std::vector<Choice> choices;
  for (const double damping : {0.1, 0.0}) {
    for (const Value& shrinkage : {Value(0.5), Value(), Value(0.85)}) {
      Settings settings{{"damping", damping}, {"shrinkage", shrinkage}, {"unit_rows", "fused"}};
      choices.push_back({"lda", settings});
      choices.push_back({"lda", settings});
      choices.back().settings.emplace("fusion", "concat");
      settings.erase("unit_rows");
      choices.push_back({"lda", settings});
    }
  }
  choices.push_back({"cdclmp", {{"damping", 0.1}, {"prior", 0.02}, {"unit_rows", "fused"}}});
  choices.push_back({"raw"});
  return choices;
}

/// A number varies along few directions. Labels that never repeat leave only the later choices.
std::vector<Choice> for_mae() {
  std::vector<Choice> choices;
  const auto add_narrowing = [&](const std::string& method, Settings settings) {
    for (const std::int64_t components : {10, 5, 3, 2, 1}) {
      settings["n_components"] = components;
      choices.push_back({method, settings});
    }
  };
  choices.push_back({"lda", {{"shrinkage", 0.3}, {"n_components", std::int64_t{3}}}});
  for (const Value& shrinkage : {Value(0.3), Value(), Value(0.85)}) {
    add_narrowing("lda", {{"shrinkage", shrinkage}});
  }
  choices.push_back({"raw"});
  add_narrowing("cca", {});
  add_narrowing("pca", {});
  return choices;
}

std::vector<Choice> for_recall() {
  std::vector<Choice> choices{
      {"mfedch", {{"smoothing", 0.0}, {"anchor", 2.0}, {"tau_sample", 0.5}}},
      {"mfedch", {{"smoothing", 0.0}, {"anchor", 0.3}}},
      {"mfedch", {{"solver", "stochastic"}}},
      {"mfedch", {{"solver", "stochastic"}, {"max_iter", std::int64_t{0}}}},
      {"pls"}};
  for (const Value& shrinkage : {Value(), Value(0.1), Value(0.5)}) {
    for (const Value& components : {Value(), Value(std::int64_t{20}), Value(std::int64_t{5})}) {
      choices.push_back({"cca", {{"shrinkage", shrinkage}, {"n_components", components}}});
    }
  }
  return choices;
}

}  // namespace

std::vector<Choice> auto_choices(Metric metric) {
  if (needs_of(metric) == Needs::classes) {
    return for_accuracy();
  }
  return needs_of(metric) == Needs::numbers ? for_mae() : for_recall();
}

std::vector<Choice> stochastic_choices(const Dataset& data, const Choice& fixed) {
  const std::string method(MfedchOptions::kMethod);
  Settings own = known_to(method, fixed.settings);
  if ((fixed.method != kAuto && fixed.method != method) ||
      !is_stochastic(data.views, data.rows(), from_settings<MfedchOptions>(own))) {
    return {};
  }
  own["solver"] = "stochastic";  // also on a fold, which has fewer rows
  const Index most =
      std::min(std::ranges::min(data.views, {}, &View::cols).cols(), data.rows() / 2);
  const Index width =
      most > kStochasticComponents ? std::min(most, 2 * kStochasticComponents) : ceil_div(most, 2);
  std::vector<Choice> choices;
  // With no step, the solver returns its start: correlation-weighted CCA.
  for (const Settings& varied : std::vector<Settings>{{},
                                                      {{"max_iter", std::int64_t{0}}},
                                                      {{"tau_sample", 0.05}},
                                                      {{"tau_sample", 0.12}},
                                                      {{"n_components", width}}}) {
    choices.push_back({method, own});
    choices.back().settings.insert(varied.begin(), varied.end());
  }
  return choices;
}

std::vector<std::string> methods_behind(std::string_view method) {
  if (method != kAuto) {
    return {std::string(method)};
  }
  std::vector<std::string> methods{"multikernel"};
  for (const Metric metric : {Metric::accuracy, Metric::mae, Metric::recall}) {
    for (const Choice& choice : auto_choices(metric)) {
      if (!contains(methods, choice.method)) {
        methods.push_back(choice.method);
      }
    }
  }
  return methods;
}

}  // namespace viewfold
