// Fitting in pieces, the permutation test and MFEDCH's diagnostics.
#include "bindings.hpp"
#include "viewfold/correlations.hpp"
#include "viewfold/methods/mfedch.hpp"
#include "viewfold/partial.hpp"
#include "viewfold/permutation_test.hpp"

namespace viewfold::python {
namespace {

void bind_partial_fit(nb::module_& module) {
  // Each step returns a new object, so threads that share one cannot race.
  nb::class_<PartialFit> type(module, "PartialFit");
  type.def(nb::init<std::string, Index>())
      .def("added",
           [](PartialFit moments, const Views& views, const Labels& labels, const Run& run) {
             without_gil(run, [&](const Control& control) { moments.add(views, labels, control); });
             return moments;
           })
      .def(
          "merged",
          [](PartialFit moments, const PartialFit& other) {
            moments.merge(other);
            return moments;
          },
          nb::call_guard<NativeCall>())
      .def("fit",
           [](const PartialFit& moments, const std::string& method, const Settings& settings,
              const Run& run) {
             return released(run, [&](const Control& control) {
               return moments.fit(method, settings, control);
             });
           })
      .def("match", &PartialFit::match)
      .def_prop_ro("rows", &PartialFit::rows);
  add_pickling(type);
}

/// `common` holds pca, scale, preprocess and seed.
std::pair<Vector, Vector> test_by_permutation(const Dataset& data, Index permutations,
                                              std::optional<double> shrinkage, bool whole_groups,
                                              const Settings& common, const Run& run) {
  const auto given = from_settings<CommonOptions>(common);
  const PermutationTestOptions options{permutations, given.pca,        given.scale, given.seed,
                                       shrinkage,    given.preprocess, whole_groups};
  PermutationTest test = released(
      run, [&](const Control& control) { return permutation_test(data, options, control); });
  return {std::move(test.correlations), std::move(test.p_values)};
}

}  // namespace

void bind_analysis(nb::module_& module) {
  bind_partial_fit(module);
  module.def("correlations", [](const Model& model, const Views& views, const Run& run) {
    return released(run,
                    [&](const Control& control) { return correlations(model, views, control); });
  });
  module.def("held_out_correlations", [](const Dataset& data, const std::string& method,
                                         const Settings& settings, const Run& run) {
    return released(run, [&](const Control& control) {
      return held_out_correlations(data, method, settings, control);
    });
  });
  module.def("is_training_set", is_training_set);
  module.def("permutation_test", test_by_permutation, nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg());
  nb::class_<MfedchDiagnostics>(module, "MfedchDiagnostics")
      .def_ro("reconstruction", &MfedchDiagnostics::reconstruction)
      .def_ro("affinity", &MfedchDiagnostics::affinity)
      .def_ro("information_bound", &MfedchDiagnostics::information_bound);
  module.def("mfedch_diagnostics", [](const Model& model, const Views& views, const Run& run) {
    return released(
        run, [&](const Control& control) { return mfedch_diagnostics(model, views, control); });
  });
}

}  // namespace viewfold::python
