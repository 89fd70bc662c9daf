// Work that other processes share: MFEDCH on their blocks of rows, and a tuning grid.
#include "viewfold/distributed.hpp"

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "viewfold/tune.hpp"

namespace viewfold::python {
namespace {

// A request crosses as a tuple of plain values, which pickles without our help.
using Request = std::tuple<int, Settings, Index, Vector, Vector, Matrix>;
using Answer = std::pair<double, Matrix>;

Answer answer_request(Request request, const Views& rows, const std::vector<Index>& sizes,
                      const Run& run) {
  auto& [task, settings, total_rows, mean, scale, weights] = request;
  const BlockRequest asked{static_cast<BlockTask>(task),
                           std::move(settings),
                           total_rows,
                           std::move(mean),
                           std::move(scale),
                           std::move(weights)};
  BlockSum sum =
      released(run, [&](const Control& control) { return answer(asked, rows, sizes, control); });
  return {sum.loss, std::move(sum.matrix)};
}

Model drive(const PartialFit& moments, const Settings& settings, const nb::callable& ask,
            Index rows, const nb::callable& fetch, const Run& run) {
  const auto ask_python = [&](const BlockRequest& request) {
    const nb::gil_scoped_acquire gil;
    auto [loss, matrix] = nb::cast<Answer>(
        ask(Request{static_cast<int>(request.task), request.settings, request.total_rows,
                    request.mean, request.scale, request.weights}));
    return BlockSum{loss, std::move(matrix)};
  };
  const auto fetch_python = [&](const std::vector<Index>& chosen) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<Views>(fetch(to_numpy(chosen)));
  };
  return released(run, [&](const Control& control) {
    return fit_mfedch_remotely(moments, settings, ask_python, control, {rows, fetch_python});
  });
}

}  // namespace

void bind_distributed(nb::module_& module) {
  module.def(
      "plan_blocks",
      [](Index rows, std::optional<Index> batch_size, Index seed) {
        BlockPlan plan = plan_blocks(rows, batch_size, seed);
        return std::pair(to_numpy(std::move(plan.order)), std::move(plan.sizes));
      },
      nb::arg("rows"), nb::arg("batch_size").none(), nb::arg("seed"));
  module.def("answer_blocks", answer_request);
  module.def("fit_mfedch_remotely", drive);
  module.def("fit_mfedch_on_sample", [](const PartialFit& moments, const Settings& settings,
                                        const Views& sample, const Run& run) {
    return released(run, [&](const Control& control) {
      return fit_mfedch_on_sample(moments, settings, sample, control);
    });
  });
  module.def("score_trials",
             [](const Dataset& data, const std::string& method, const std::vector<Settings>& trials,
                const TuneOptions& options, const Run& run) {
               return released(run, [&](const Control& control) {
                 return score_trials(data, method, trials, options, control);
               });
             });
}

}  // namespace viewfold::python
