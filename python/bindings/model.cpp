// The registry, fit and the fitted model.
#include "bindings.hpp"
#include "data/preprocess.hpp"
#include "viewfold/fit.hpp"

namespace viewfold::python {
namespace {

void bind_registry(nb::module_& module) {
  nb::class_<OptionInfo>(module, "OptionInfo")
      .def_ro("name", &OptionInfo::name)
      .def_ro("help", &OptionInfo::help)
      .def_ro("default", &OptionInfo::default_value)
      .def_ro("optional", &OptionInfo::optional)
      .def_ro("choices", &OptionInfo::choices)
      .def_prop_ro("accepted", &OptionInfo::accepted);
  nb::class_<MethodInfo>(module, "MethodInfo")
      .def_ro("name", &MethodInfo::name)
      .def_ro("class_name", &MethodInfo::class_name)
      .def_ro("summary", &MethodInfo::summary)
      .def_ro("needs_labels", &MethodInfo::needs_labels)
      .def_ro("two_views_only", &MethodInfo::two_views_only)
      .def_ro("yardstick", &MethodInfo::yardstick)
      .def_ro("predicts_numbers", &MethodInfo::predicts_numbers)
      .def_ro("from_moments", &MethodInfo::from_moments)
      .def_prop_ro(
          "reconstructed",
          [](const MethodInfo& info) { return info.provenance == Provenance::reconstructed; })
      .def_ro("source", &MethodInfo::source)
      .def_ro("options", &MethodInfo::options);
  module.def("methods", methods);
  module.def("method_info", method_info);
  module.def("resolve_settings", resolve_settings);
}

void bind_parts(nb::module_& module) {
  nb::class_<Split>(module, "Split").def(nb::init<std::vector<Index>, std::vector<Index>>());
  module.def("splits_from_roles", splits_from_roles);
  nb::class_<Dataset>(module, "Dataset")
      .def(nb::init<std::string, Views, Labels, Labels, std::vector<Split>,
                    std::vector<std::string>, Vector, Covariates>());
  nb::class_<Preprocessor>(module, "Preprocessor")
      .def_ro("mean", &Preprocessor::mean)
      .def_prop_ro(
          "step",
          [](const Preprocessor& own) { return kStepNames.at(static_cast<std::size_t>(own.step)); })
      .def_ro("pseudocount", &Preprocessor::pseudocount)
      .def_ro("idf", &Preprocessor::idf)
      .def_prop_ro("covariates",
                   [](const Preprocessor& own) {
                     std::vector<std::string> names;
                     for (const CovariateCoding& coding : own.covariates) {
                       names.push_back(coding.name);
                     }
                     return names;
                   })
      .def_ro("scale", &Preprocessor::scale);
  nb::class_<FactorView>(module, "FactorView")
      .def_ro("weights", &FactorView::weights)
      .def_ro("precisions", &FactorView::precisions)
      .def_ro("binary", &FactorView::binary);
  nb::class_<ViewModel>(module, "ViewModel")
      .def_ro("name", &ViewModel::name)
      .def_ro("feature_names", &ViewModel::feature_names)
      .def_ro("source_columns", &ViewModel::source_columns)
      .def_ro("preprocessor", &ViewModel::preprocessor)
      .def_ro("weights", &ViewModel::weights)
      .def_ro("basis", &ViewModel::basis)
      .def_ro("landmarks", &ViewModel::landmarks)
      .def_ro("bandwidth", &ViewModel::bandwidth)
      .def_ro("offset", &ViewModel::offset)
      .def_ro("frequencies", &ViewModel::frequencies)
      .def_ro("factors", &ViewModel::factors)
      .def_ro("loadings", &ViewModel::loadings)
      .def_prop_ro("feature_count", &ViewModel::feature_count)
      .def_prop_ro("component_count", &ViewModel::component_count);
  nb::class_<Summary>(module, "Summary")
      .def_ro("n_samples", &Summary::n_samples)
      .def_ro("missing", &Summary::missing)
      .def_ro("n_unlabelled", &Summary::n_unlabelled)
      .def_ro("correlations", &Summary::correlations)
      .def_ro("view_weights", &Summary::view_weights)
      .def_ro("chosen", &Summary::chosen)
      .def_ro("warnings", &Summary::warnings)
      .def_ro("shrinkage", &Summary::shrinkage)
      .def_ro("loss_history", &Summary::loss_history)
      .def_ro("message", &Summary::message)
      .def("convergence_warning", &Summary::convergence_warning);
}

auto predict(const Model& model, const Views& views, std::optional<Index> neighbours,
             const Run& run) {
  Predictions predicted = released(
      run, [&](const Control& control) { return model.predict(views, neighbours, control); });
  return std::pair(to_numpy(std::move(predicted.codes)), std::move(predicted.means));
}

}  // namespace

void bind_model(nb::module_& module) {
  bind_registry(module);
  bind_parts(module);
  nb::class_<Model> type(module, "Model");
  type.def("transform",
           [](const Model& model, const Views& views, const Run& run) {
             return released(
                 run, [&](const Control& control) { return model.transform(views, control); });
           })
      .def("transform_views",
           [](const Model& model, const Views& views, const Run& run) {
             return released(run, [&](const Control& control) {
               return model.transform_views(views, control);
             });
           })
      .def("impute",
           [](const Model& model, const Views& views, const Run& run) {
             return released(run,
                             [&](const Control& control) { return model.impute(views, control); });
           })
      .def("predict", predict, nb::arg("views"), nb::arg("neighbours").none(), nb::arg("run"))
      .def(
          "predict_proba",
          [](const Model& model, const Views& views, std::optional<Index> neighbours,
             const Run& run) {
            return released(run, [&](const Control& control) {
              return model.predict_proba(views, neighbours, control).probabilities;
            });
          },
          nb::arg("views"), nb::arg("neighbours").none(), nb::arg("run"))
      .def("classes", &Model::classes, nb::arg("neighbours") = nb::none())
      .def("disclosures", &Model::disclosures)
      .def_ro("voters", &Model::voters)
      .def_prop_ro("has_head", [](const Model& model) { return !model.head.empty(); })
      .def("match", &Model::match)
      .def("save", &Model::save, nb::call_guard<NativeCall>())
      .def_static("load", &Model::load, nb::call_guard<NativeCall>())
      .def_prop_ro("concatenates",
                   [](const Model& model) { return model.fusion == Fusion::concat; })
      .def_prop_ro("unit_rows",
                   [](const Model& model) {
                     return std::array{"none", "none", "views", "fused"}.at(
                         static_cast<std::size_t>(model.unit_rows));
                   })
      .def_ro("zero_length", &Model::zero_length)
      .def_ro("method", &Model::method)
      .def_ro("settings", &Model::settings)
      .def_ro("views", &Model::views)
      .def_ro("reference_labels", &Model::reference_labels)
      .def_rw("label_type", &Model::label_type)
      .def_ro("summary", &Model::summary);
  add_pickling(type);

  module.def("fit", [](const Dataset& data, const std::string& method, const Settings& settings,
                       const Run& run) {
    return released(run,
                    [&](const Control& control) { return fit(data, method, settings, control); });
  });
}

}  // namespace viewfold::python
