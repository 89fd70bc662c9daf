#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.hpp"
#include "data/column_stats.hpp"
#include "data/preprocess.hpp"
#include "evaluate/judge.hpp"
#include "evaluate/scoring.hpp"
#include "evaluate/search.hpp"
#include "evaluate/statistics.hpp"
#include "evaluate/usage.hpp"
#include "fit/stand_ins.hpp"
#include "heads/held_out.hpp"
#include "training/method.hpp"

namespace viewfold {
namespace {

constexpr Index kMostRows = 1000;  // of a contest on all the rows
constexpr Index kSampledRows = 500;

/// A step per view: `dense` for one without negative values, or `sparse` if most of those are 0.
std::string steps_for_counts(const Views& views, std::string_view dense, std::string_view sparse) {
  std::vector<std::string_view> steps;
  for (const View& view : views) {
    const Holes holes = Holes::of(view, view.name);
    const bool whole = !holes.missing.any();
    const bool mostly_zeros = 2 * nonzero_counts(view).mean() <
                              (whole ? static_cast<double>(view.rows()) : holes.counts.mean());
    const std::string_view for_counts = mostly_zeros ? sparse : dense;
    steps.push_back(ColumnStats::of(whole ? view : filled(view, holes.means)).least.minCoeff() < 0
                        ? "none"
                        : for_counts);
  }
  const bool alike = std::ranges::count(steps, steps.front()) == std::ssize(steps);
  return fmt::format("{}", fmt::join(steps.begin(), alike ? steps.begin() + 1 : steps.end(), ","));
}

/// Candidates, each judged on the rows that its own head held out.
class Contest {
 public:
  /// `shortcuts` hold for the contest alone, and are no part of the choice.
  Contest(Dataset data, Settings fixed, Settings shortcuts, Metric metric)
      : data_(std::move(data)),
        fitter_(data_),
        fixed_(std::move(fixed)),
        shortcuts_(std::move(shortcuts)),
        scoring_{.metrics = {metric}},
        record_{.metric = std::string(to_string(metric)), .folds = 1} {}

  /// The newcomer wins if its smooth error is lower by more than this many standard errors.
  void challenge(const std::string& method, const Settings& settings, double errors) {
    Choice choice{method, known_to(method, fixed_)};
    choice.settings.merge(known_to(method, settings));
    const auto is_same = [&](const Trial& trial) {
      return trial.choice.method == method && resolve_settings(method, trial.choice.settings) ==
                                                  resolve_settings(method, choice.settings);
    };
    if (std::ranges::any_of(record_.trials, is_same)) {
      return;
    }
    Trial& trial = record_.trials.emplace_back(Trial{.choice = choice});
    try {
      std::map<Index, double> losses = run(trial);
      if (best_.empty() || leads(losses, errors)) {
        best_ = std::move(losses);
        record_.chosen = record_.trials.size() - 1;
      }
    } catch (const InputError& error) {
      trial.error = error.what();
    }
    stage_.advance();
  }

  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const Settings& best_settings() const {
    return record_.trials[record_.chosen].choice.settings;
  }

  Search finish() {
    const Trial& chosen = record_.trials[record_.chosen];
    if (!chosen.error.empty()) {
      fail("no candidate could be fitted: {}", chosen.error);
    }
    const std::string_view held = data_.groups.empty() ? "rows" : "groups";
    const std::string_view error = scoring_.predicts_numbers() ? "error" : "log loss";
    record_.reason = fmt::format(
        "Of {} candidates on {} rows, none had a clearly lower {} on left-out {} than its {:.3g}.",
        record_.trials.size(), data_.rows(), error, held, chosen.soft_error.value_or(0));
    if (const Trial& first = record_.trials.front(); &first != &chosen && first.soft_error) {
      record_.reason +=
          fmt::format(" Plain {} had {:.3g}.", first.choice.method, *first.soft_error);
    }
    return std::move(record_);
  }

 private:
  /// The smooth error of each held-out row. Counts of errors are too coarse to choose by.
  std::map<Index, double> run(Trial& trial) {
    HeldOut held_out;
    Settings settings = scoring_.completed(trial.choice.settings);
    settings.merge(known_to(trial.choice.method, shortcuts_));
    const Model model =
        fitter_.fit(trial.choice.method, settings, Fitter::Detail::fused_head, &held_out);
    if (held_out.rows.empty()) {
      fail("no row could be held out");
    }
    const Labels truth = data_.labels.take_rows(held_out.rows);
    const auto terms = [&](Metric metric) {
      return judge(metric, held_out.predictions, model.classes(), truth);
    };
    const Metric metric = scoring_.metrics.front();
    trial.mean = terms(metric).mean();
    trial.values = {trial.mean};
    Vector smooth = terms(scoring_.predicts_numbers() ? Metric::mae : Metric::log_loss);
    if (metric == Metric::r2) {
      smooth = smooth.cwiseAbs2();
    }
    if (data_.weights.size() > 0) {
      smooth.array() *= data_.weights(held_out.rows).array() / data_.weights.mean();
    }
    trial.soft_error = smooth.mean();
    std::map<Index, double> losses;
    for (Index at = 0; at < smooth.size(); ++at) {
      losses.emplace(held_out.rows[at], smooth(at));
    }
    return losses;
  }

  [[nodiscard]] bool leads(const std::map<Index, double>& losses, double errors) const {
    RowDifferences lead(data_.rows(), data_.groups);
    for (const auto& [row, loss] : losses) {
      if (const auto theirs = best_.find(row); theirs != best_.end()) {
        lead.add({&row, 1}, Vector::Constant(1, theirs->second), Vector::Constant(1, loss));
      }
    }
    return lead.mean() > (errors > 0 ? errors * std::sqrt(lead.variance_of_mean()) : 0);
  }

  Dataset data_;
  Fitter fitter_;
  Settings fixed_;
  Settings shortcuts_;
  Scoring scoring_;
  Search record_;
  std::map<Index, double> best_;
  Stage stage_{"choosing, fits", 0};
};

}  // namespace

Search choose_predictor(const Dataset& data, const Settings& fixed, Metric metric) {
  Dataset rows = labelled_part(usable_rows(column_sample(data)));
  // Then the methods that also learn from unlabelled rows will gain what no contest can show.
  const bool few_labels = 2 * data.labels.unlabelled_count() > data.rows();
  const bool sampled = rows.rows() > kMostRows;
  Settings shortcuts;
  if (sampled) {
    shortcuts.emplace("bandwidth", 1.0);
    std::vector<Index> sample = sample_rows(rows.rows(), {}, kSampledRows);
    std::ranges::sort(sample);
    rows = rows.take_rows(sample);
  }
  Settings given = fixed;
  if (metric == Metric::balanced_accuracy) {
    given.emplace("class_weight", "balanced");
  } else if (metric == Metric::r2) {
    given.emplace("loss", "squared");
  }
  Contest contest(std::move(rows), given, shortcuts, metric);
  const Views& views = contest.data().views;
  const std::string kernel = "multikernel";
  contest.challenge(kernel, {}, 0);
  if (std::ranges::any_of(
          views, [](const View& view) { return view.stand_in.kind != StandIn::Kind::none; })) {
    // Some of the columns show only a clear gain, and under these steps folds can share one Gram.
    contest.challenge(kernel, {{"preprocess", steps_for_counts(views, "log", "log")}}, 2);
    Settings standardised = contest.best_settings();
    standardised["scale"] = "feature";
    contest.challenge(kernel, standardised, 2);
    return contest.finish();
  }
  contest.challenge(
      kernel, {{"preprocess", steps_for_counts(views, "sqrt", "sqrt_tfidf")}, {"scale", "soft"}},
      0);
  contest.challenge(kernel,
                    {{"preprocess", steps_for_counts(views, "log", "log")}, {"scale", "soft"}}, 1);
  Settings standardised = contest.best_settings();
  standardised["scale"] = "feature";
  contest.challenge(kernel, standardised, 2);

  // A sample would flatter the linear methods, which gain less from more rows.
  if (!sampled && !few_labels && needs_of(metric) == Needs::classes) {
    Settings settings = contest.best_settings();
    contest.challenge("lda", settings, 2);
    Index columns = 0;
    for (const View& view : views) {
      columns += view.cols();
    }
    // On wide views its weights would be as large as the data, and span its rows.
    if (views.size() > 1 && columns < contest.data().rows()) {
      contest.challenge("cdclmp", settings, 2);
    }
  }
  return contest.finish();
}

}  // namespace viewfold
