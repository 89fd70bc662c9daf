// evaluate and tune.
#include "bindings.hpp"
#include "viewfold/tune.hpp"

namespace viewfold::python {
namespace {

/// `embed` takes (data set, train rows, test rows), and returns a (views, fused) pair for each.
void set_embed(Candidate& candidate, nb::handle embed) {
  candidate.embed = [embed](std::size_t data_set, const Split& split) {
    using Side = std::pair<std::vector<Matrix>, Matrix>;
    const nb::gil_scoped_acquire gil;
    auto [train, test] = nb::cast<std::pair<Side, Side>>(
        embed(data_set, to_numpy(split.train), to_numpy(split.test)));
    return SplitEmbedding{{std::move(train.first), std::move(train.second)},
                          {std::move(test.first), std::move(test.second)}};
  };
}

void bind_inputs(nb::module_& module) {
  nb::class_<Candidate>(module, "Candidate")
      .def(nb::init<std::string, Settings, std::string>())
      .def("set_embed", set_embed, nb::keep_alive<1, 2>());
}

void bind_options(nb::module_& module) {
  using Options = EvaluateOptions;
  const auto nullable = nb::for_setter(nb::arg("value").none());
  nb::class_<Options>(module, "EvaluateOptions")
      .def(nb::init<>())
      .def("add_metric",
           [](Options& self, std::string_view name) { self.metrics.push_back(metric_named(name)); })
      .def_rw("train_per_class", &Options::train_per_class)
      .def_rw("train_fraction", &Options::train_fraction, nullable)
      .def_rw("folds", &Options::folds, nullable)
      .def_rw("repeats", &Options::repeats, nullable)
      .def_rw("knn", &Options::knn, nullable)
      .def_rw("recall_at", &Options::recall_at)
      .def_rw("unlabelled", &Options::unlabelled)
      .def_rw("settings", &Options::settings)
      .def_rw("tune", &Options::tune)
      .def_rw("seed", &Options::seed)
      .def_rw("curves", &Options::curves)
      .def_rw("dimensions", &Options::dimensions)
      .def_rw("best_on_test", &Options::best_on_test)
      .def_rw("sample_rows", &Options::sample_rows);
  nb::class_<TuneOptions>(module, "TuneOptions")
      .def(nb::init<>())
      .def("set_metric",
           [](TuneOptions& self, std::string_view name) { self.metric = metric_named(name); })
      .def_rw("folds", &TuneOptions::folds)
      .def_rw("repeats", &TuneOptions::repeats, nullable)
      .def_rw("knn", &TuneOptions::knn, nullable)
      .def_rw("recall_at", &TuneOptions::recall_at)
      .def_rw("seed", &TuneOptions::seed)
      .def_rw("scored", &TuneOptions::scored)
      .def_rw("grid", &TuneOptions::grid);
}

/// The results in every format, by its file extension.
std::map<std::string, std::string> evaluate_as_text(const std::vector<Dataset>& data_sets,
                                                    const std::vector<Candidate>& candidates,
                                                    const EvaluateOptions& options,
                                                    const Run& run) {
  const Evaluation found = released(run, [&](const Control& control) {
    return evaluate(data_sets, candidates, options, control);
  });
  return {{".md", to_markdown(found)},
          {".tex", to_latex(found)},
          {".csv", to_csv(found)},
          {".json", to_json(found)}};
}

/// The model, and the search as JSON.
std::pair<Model, std::string> tune_model(const Dataset& data, const std::string& method,
                                         const Settings& fixed, const TuneOptions& options,
                                         const Run& run) {
  Tuned tuned = released(
      run, [&](const Control& control) { return tune(data, method, fixed, options, control); });
  return {std::move(tuned.model), to_json(tuned.search)};
}

}  // namespace

void bind_evaluation(nb::module_& module) {
  bind_inputs(module);
  bind_options(module);
  module.def("evaluate", evaluate_as_text);
  module.def("tune", tune_model);
  nb::class_<FigureStyle>(module, "FigureStyle")
      .def_static("of", FigureStyle::of)
      .def_ro("name", &FigureStyle::name)
      .def_ro("is_share", &FigureStyle::is_share)
      .def_ro("is_prediction", &FigureStyle::is_prediction)
      .def_prop_ro("heading", &FigureStyle::heading)
      .def("show", &FigureStyle::show);
}

}  // namespace viewfold::python
