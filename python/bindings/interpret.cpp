// Selected features, the variance explained and the bootstrap.
#include "viewfold/interpret.hpp"

#include "archive/csv_field.hpp"
#include "bindings.hpp"

namespace viewfold::python {

void bind_interpret(nb::module_& module) {
  nb::class_<Intervals>(module, "Intervals")
      .def_ro("estimate", &Intervals::estimate)
      .def_ro("lower", &Intervals::lower)
      .def_ro("upper", &Intervals::upper);
  nb::class_<ViewBootstrap>(module, "ViewBootstrap")
      .def_ro("weights", &ViewBootstrap::weights)
      .def_ro("loadings", &ViewBootstrap::loadings)
      .def_ro("frequency", &ViewBootstrap::frequency)
      .def_ro("any_frequency", &ViewBootstrap::any_frequency);
  nb::class_<Bootstrap>(module, "Bootstrap")
      .def_ro("views", &Bootstrap::views)
      .def_ro("correlations", &Bootstrap::correlations)
      .def_ro("resamples", &Bootstrap::resamples);
  module.def(
      "bootstrap",
      [](const Model& model, const Dataset& data, Index resamples, double level,
         std::optional<Index> components, Index seed, std::optional<double> max_seconds,
         const Run& run) {
        const BootstrapOptions options{resamples, level, components, seed, max_seconds};
        return released(
            run, [&](const Control& control) { return bootstrap(model, data, options, control); });
      },
      nb::arg("model"), nb::arg("data"), nb::arg("resamples"), nb::arg("level"),
      nb::arg("components").none(), nb::arg("seed"), nb::arg("max_seconds").none(), nb::arg("run"));
  module.def("selected_features", selected_features);
  module.def("explained_variance_ratio",
             [](const Model& model) { return explained_variance_ratio(model); });
  module.def("held_out_variance_ratio", [](const Model& model, const Views& views, const Run& run) {
    return released(run, [&](const Control& control) {
      return explained_variance_ratio(model, views, control);
    });
  });
  module.def("preprocessed_columns", preprocessed_columns);
  module.def("csv_field", csv_field);
}

}  // namespace viewfold::python
