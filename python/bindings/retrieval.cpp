// Search, and prediction of one view from others.
#include "viewfold/retrieval.hpp"

#include "bindings.hpp"

namespace viewfold::python {

void bind_retrieval(nb::module_& module) {
  module.def("search", [](const Model& model, const Views& queries, const Views& index, Index k,
                          double hubness, const Run& run) {
    SearchResult found = released(run, [&](const Control& control) {
      return search(model, queries, index, {k, hubness}, control);
    });
    return std::pair(std::move(found.rows), std::move(found.scores));
  });
  module.def("predict_view",
             [](const Model& model, const Views& views, const std::string& target, const Run& run) {
               return released(run, [&](const Control& control) {
                 return predict_view(model, views, target, control);
               });
             });
}

}  // namespace viewfold::python
