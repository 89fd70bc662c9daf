#include "fit/fitter.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "base/system.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "fit/assemble.hpp"
#include "fit/checks.hpp"
#include "fit/registry.hpp"
#include "fit/stand_ins.hpp"
#include "multikernel/guess_labels.hpp"
#include "training/outliers.hpp"
#include "training/principal_axes.hpp"
#include "training/target.hpp"

namespace viewfold {

struct Fitter::State {
  explicit State(Dataset rows) : data(std::move(rows)) {
    data.views = with_covariates(std::move(data.views), data.covariates);
  }

  Dataset data;
  bool warm_start = false;
  Index subspace_of_whole = 0;  // of a fold, which may have too few rows to ask for one itself
  std::map<Scaling, std::shared_ptr<TrainingSet>> scaled;
  std::map<std::vector<Index>, std::unique_ptr<State>> folds;  // by the rows that they lack

  std::optional<Index> paired;
  std::string left_out;  // a warning

  // A supervised method sees only the rows with a label, given or guessed. They are a part of the
  // whole, from which they still take all the preprocessing.
  std::map<std::optional<Scaling>, std::unique_ptr<State>> parts;  // by what the guesses came from
  State* whole = nullptr;
  GuessedLabels part;

  State& rows_for(const Method& method, const Settings& settings) {
    if (!method.info.needs_labels || data.labels.unlabelled_count() == 0) {
      return *this;
    }
    const CommonOptions common = common_options(method, settings);
    const Scaling scaling{
        common.scale, common.damping.value_or(0), {}, steps_for(common.preprocess, data.views)};
    TrainingSet& all = *training_set(scaling);
    supervise(all, common, data.groups, data.weights);
    const bool guesses = method.self_trains && !all.supervision.numbers;
    std::unique_ptr<State>& own = parts[guesses ? std::optional(scaling) : std::nullopt];
    if (!own) {
      GuessedLabels rows = (guesses ? guess_labels(all) : std::nullopt)
                               .value_or(GuessedLabels{.rows = data.labels.labelled_rows()});
      own = std::make_unique<State>(data.take_rows(rows.rows));
      if (!rows.labels.empty()) {
        own->data.labels = rows.labels;
      }
      own->whole = this;
      own->part = std::move(rows);
    }
    return *own;
  }

  Reduced reduce(TrainingSet& rows, Index count) const {
    Reduced reduced =
        reduce_by_pca(whole != nullptr ? *whole->training_set(rows.scaling()) : rows, count);
    if (whole != nullptr) {
      reduced.data = std::make_unique<TrainingSet>(*reduced.data, part.rows, data.labels);
    }
    return reduced;
  }

  const std::shared_ptr<TrainingSet>& training_set(const Scaling& scaling) {
    std::shared_ptr<TrainingSet>& own = scaled[scaling];
    if (!own && whole != nullptr) {
      own = std::make_shared<TrainingSet>(*whole->training_set(scaling), part.rows, data.labels);
    }
    return own ? own : own = std::make_shared<TrainingSet>(data.views, data.labels, scaling);
  }

  std::map<Scaling, std::unique_ptr<State>> narrowed;  // on the coordinates of very wide views

  /// Where the refits for this projection's head are cheapest.
  State& for_refits(const Projection& projection) {
    std::unique_ptr<State>& own = narrowed[projection.data->scaling()];
    std::optional<Dataset> rows = on_coordinates(data, *projection.data, projection.model.method);
    if (rows && !own) {
      own = std::make_unique<State>(std::move(*rows));
    }
    return rows ? *own : *this;
  }

  // The last solution, which also answers for another fusion, or for fewer components.
  const Method* last_method = nullptr;
  Settings last_settings;
  Value last_components;
  Solution last_solution;

  Solution solve(const Method& method, TrainingSet& rows, const Settings& settings) {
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
    last_solution = method.solve(rows, settings);
    last_method = &method;
    last_components = components;
    last_settings = std::move(others);
    return last_solution;
  }

  Projection project(const Method& method, const Settings& settings, bool with_head = false) {
    const CommonOptions common = common_options(method, settings);
    const auto varying_columns = [&](std::size_t m) {
      TrainingSet& plain = *training_set({});
      parallel_for(std::ssize(data.views), [&](Index view) { plain.stats(view); });
      return plain.stats(m).varies(data.views[m].is_float32()).count();
    };
    paired = paired ? paired : paired_rows(data.views);
    check_paired(method.info, data.views, paired.value_or(0));
    Scaling scaling =
        scaling_for(method, settings, data.views, paired.value_or(0), varying_columns);
    if (subspace_of_whole > 0) {
      scaling.subspace = subspace_of_whole;
      scaling.guided = method.info.needs_labels;
    }
    const std::shared_ptr<TrainingSet>& rows = training_set(scaling);
    check_suits(method.info, *rows);
    rows->set_seed(common.seed);
    rows->awaits_refit = with_head;
    rows->warm_start = warm_start;
    supervise(*rows, common, data.groups, data.weights);
    if (part.confidence.size() > 0) {
      rows->supervision.numbers = false;
      rows->supervision.weights = part.weights;
      rows->supervision.confidence = part.confidence;
    }
    const Reduced none;
    const Reduced& reduced = common.pca
                                 ? rows->cached<Reduced>("pca", {static_cast<double>(*common.pca)},
                                                         [&] { return reduce(*rows, *common.pca); })
                                 : none;
    if (reduced.data) {
      reduced.data->set_seed(common.seed);
      reduced.data->supervision = rows->supervision;
    }
    return assemble_projection(method, settings, rows,
                               solve(method, reduced.data ? *reduced.data : *rows, settings),
                               reduced.bases);
  }

  [[nodiscard]] std::vector<std::string> warnings(TrainingSet& rows) const {
    std::vector<std::string> all = outlier_warnings(rows, data.sample_names);
    std::ranges::move(empty_column_warnings(rows), std::back_inserter(all));
    if (!left_out.empty()) {
      all.push_back(left_out + "; the fit leaves such rows out");
    }
    return all;
  }

  /// Small folds are kept, so that a tuning grid shares their work too.
  Projection project_without(const std::vector<Index>& rows, const Method& method,
                             const Settings& settings, Index subspace) {
    constexpr Index kWidestKept = 1024;  // each fold holds several squares of this side
    Index width = 0;
    for (const View& view : data.views) {
      width += std::min(view.rows(), view.cols());
    }
    if (!is_small(data) || (width > kWidestKept && !folds.contains(rows))) {
      folds.clear();
    }
    std::unique_ptr<State>& fold = folds[rows];
    if (!fold) {
      fold = std::make_unique<State>(data.take_rows(all_but(rows, data.rows())));
    }
    fold->warm_start = warm_start;
    fold->subspace_of_whole = subspace;
    return fold->project(method, settings);
  }
};

Fitter::Fitter(const Dataset& data) {
  check_shapes(data);
  state_ = std::make_unique<State>(usable_rows(data));
  if (state_->data.rows() < data.rows()) {
    state_->left_out = describe_empty_rows(data);
  }
}

Fitter::~Fitter() = default;
Fitter::Fitter(Fitter&&) noexcept = default;
Fitter& Fitter::operator=(Fitter&&) noexcept = default;

Model Fitter::fit(std::string_view method_name, const Settings& given, Detail detail,
                  HeldOut* held_out) try {
  const RunScope scope({});
  const Method& method = find_method(method_name);
  const Settings resolved = resolve_settings(method_name, given);
  State& state = state_->rows_for(method, resolved);
  const bool with_head = detail >= Detail::fused_head && !state.data.labels.empty() &&
                         common_options(method, resolved).head == HeadKind::linear;
  Projection projection = state.project(method, resolved, with_head);
  State& source =
      with_head && projection.model.head.empty() && projection.model.views[0].weights.size() > 0
          ? state.for_refits(projection)
          : state;
  const auto refit = [&](const std::vector<Index>& without, const Settings& settings) {
    return source.project_without(without, method, settings, projection.data->scaling().subspace);
  };
  complete_model(projection, method, {source.data, refit}, detail);
  if (detail == Detail::full) {
    std::vector<std::string>& warnings = projection.model.summary.warnings;
    TrainingSet& all = *state_->training_set(projection.data->scaling());
    std::ranges::move(state_->warnings(all), std::back_inserter(warnings));
    projection.model.summary.n_samples = all.rows();
    projection.model.summary.n_unlabelled = all.labels().unlabelled_count();
    projection.model.summary.missing = missing_by_view(all);
  }
  if (held_out != nullptr) {
    *held_out = std::move(projection.held_out);
  }
  return std::move(projection.model);
} catch (const std::bad_alloc&) {
  throw TooLarge(fmt::format(
      "{} ran out of memory, of which this process may have {:.2f} GiB; use fewer rows, columns or "
      "components, or allow more memory",
      method_name, memory_limit() / (1 << 30)));
}

void Fitter::warm_start() { state_->warm_start = true; }

std::vector<std::string> Fitter::check() {
  fit("raw", {}, Detail::embedding_only);
  return state_->warnings(*state_->training_set({}));
}

bool Fitter::labels_are_ambiguous() {
  TrainingSet& data = *state_->training_set({});
  return !are_measurements(data.labels(), data.rows()) &&
         (has_trend(data) || !look_like_codes(data));
}

Model fit(const Dataset& data, std::string_view method, const Settings& settings,
          const Control& control) {
  const RunScope scope(control);
  check_class_weight(from_settings<CommonOptions>(settings).class_weight, data.labels);
  return Fitter(data).fit(method, settings);
}

bool is_small(const Dataset& data) {
  constexpr Index kMostRows = 10000;
  constexpr Index kMostNumbers = Index{1} << 23;
  Index numbers = 0;
  for (const View& view : data.views) {
    numbers += view.is_sparse() ? std::ssize(view.sparse()->values) + (view.rows() * view.rows())
                                : view.rows() * view.cols();
  }
  return data.views.front().rows() <= kMostRows && numbers <= kMostNumbers;
}

}  // namespace viewfold
