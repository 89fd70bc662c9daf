#include "viewfold/cluster.hpp"

#include "bindings.hpp"

namespace viewfold::python {

void bind_cluster(nb::module_& module) {
  nb::class_<Clusters>(module, "Clusters")
      .def("labels", [](const Clusters& found) { return to_numpy(found.labels); })
      .def_ro("n_clusters", &Clusters::n_clusters)
      .def_ro("stability", &Clusters::stability)
      .def_ro("objective", &Clusters::objective)
      .def_ro("warnings", &Clusters::warnings);
  module.def("clusterers", clusterers);
  module.def("cluster", [](const Dataset& data, const std::string& clusterer,
                           const Settings& settings, const Run& run) {
    return released(
        run, [&](const Control& control) { return cluster(data, clusterer, settings, control); });
  });
  module.def("assignment_model", [](const Dataset& data, const Clusters& found,
                                    const Settings& settings, const Run& run) {
    return released(run, [&](const Control& control) {
      return assignment_model(data, found.labels, settings, control);
    });
  });
}

}  // namespace viewfold::python
