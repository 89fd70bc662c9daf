#include "viewfold/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "cluster/agreement.hpp"
#include "cluster/clusterers.hpp"
#include "cluster/scores.hpp"
#include "cluster/spectral.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "fit/checks.hpp"
#include "fit/registry.hpp"

namespace viewfold {
namespace {

constexpr double kLeastStability = 0.5;

struct Clusterer {
  MethodInfo info;
  std::function<Clusters(const Views&, Index clusters, const Settings&)> solve;
};

template <class Options>
Clusterer make_clusterer(Clusters (*solve)(const Views&, Index, const Options&), MethodInfo info) {
  Options defaults;
  OptionTable table;
  defaults.declare(table);
  info.name = Options::kClusterer;
  info.yardstick = true;  // one view will do
  info.options = table.infos();
  return {std::move(info), [solve](const Views& views, Index clusters, const Settings& settings) {
            return solve(views, clusters, from_settings<Options>(settings));
          }};
}

const std::vector<Clusterer>& all_clusterers() {
  static const std::vector<Clusterer> kAll{
      make_clusterer(
          consensus_clusters,
          {.class_name = "ConsensusClustering",
           .summary = "The consensus of spectral and k-means partitions; nothing to tune.",
           .source = "Ours, on the adaptive graphs of Nie, Wang and Huang 2014"}),
      make_clusterer(uomvsc_clusters,
                     {.class_name = "UOMvSC",
                      .summary = "Spectral clustering and k-means in one step, on weighted graphs.",
                      .source = "Tang et al., doi:10.1109/TKDE.2022.3172687"}),
      make_clusterer(e2omvc_clusters,
                     {.class_name = "E2OMVC",
                      .summary = "Aligns the views' anchor embeddings with the clusters.",
                      .source = "Wang, Tang, Wan, Zhang, Sun and Zomaya 2024"})};
  return kAll;
}

const Clusterer& clusterer_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Clusterer& clusterer : all_clusterers()) {
    if (clusterer.info.name == name) {
      return clusterer;
    }
    names.emplace_back(clusterer.info.name);
  }
  fail("there is no clusterer '{}'; choose from {}", name, fmt::join(names, ", "));
}

/// The views, named and with the covariates.
Views checked_views(const Dataset& data) {
  check_shapes({.views = data.views, .covariates = data.covariates});
  Views views = with_covariates(data.views, data.covariates);
  for (std::size_t m = 0; m < views.size(); ++m) {
    views[m].name = view_name(views, m);
  }
  return views;
}

Partition labels_of_rows(const Partition& labels, const std::vector<Index>& rows) {
  Partition chosen(rows.size());
  std::ranges::transform(rows, chosen.begin(), [&](Index row) { return labels[row]; });
  return chosen;
}

/// Spare eigenvectors are arbitrary among equal rows, and could part them. Rows are told by a hash.
Partition with_equal_rows_together(Partition labels, const Views& views) {
  if (views.front().covariates && !views.front().covariates->empty()) {
    return labels;  // they make equal rows differ
  }
  std::unordered_map<std::size_t, std::int32_t> label_of;
  std::vector<double> entries;
  for (Index row = 0; row < std::ssize(labels); ++row) {
    entries.clear();
    for (const View& view : views) {
      for_each_in_row(view, row, [&](Index col, double value) {
        if (value != 0) {
          entries.insert(entries.end(), {static_cast<double>(col), value});
        }
      });
      entries.push_back(-1);
    }
    const std::string_view bytes(reinterpret_cast<const char*>(entries.data()),
                                 entries.size() * sizeof(double));
    labels[row] = label_of.emplace(std::hash<std::string_view>()(bytes), labels[row]).first->second;
  }
  return labels;
}

/// Empty where half the rows are too few for the clusters, or cannot be clustered.
std::optional<double> stability_of(const Clusterer& clusterer, const Views& views,
                                   const Partition& labels, const Settings& settings, Index seed) {
  constexpr Index kHalves = 4;
  const Index clusters = std::ranges::max(labels) + 1;
  const Index rows = std::ssize(labels);
  std::vector<double> indices;
  for (Index half = 0; half < kHalves && rows / 2 > clusters; ++half) {
    // Each draw gives two halves with no row in common.
    std::vector<Index> chosen = Random(seed, 1 + (half / 2)).sample(rows, rows / 2);
    chosen = half % 2 == 0 ? chosen : all_but(chosen, rows);
    try {
      const Partition own = clusterer.solve(take_rows(views, chosen), clusters, settings).labels;
      indices.push_back(adjusted_rand_index(own, labels_of_rows(labels, chosen)));
    } catch (const InputError&) {
      continue;  // such as a view that varies in the other half alone
    }
  }
  if (indices.empty()) {
    return std::nullopt;
  }
  return Eigen::Map<const Vector>(indices.data(), std::ssize(indices)).mean();
}

Clusters cluster_all(const Clusterer& clusterer, const Views& views, const Settings& settings) {
  const auto options = from_settings<ClusterOptions>(settings);
  const Index rows = views.front().rows();
  if (const Index least = options.n_clusters.value_or(2); rows <= least) {
    fail("{} clusters need more than {} rows, but there are {}{}", least, least, rows,
         rows == options.max_rows ? " within max_rows" : "");
  }
  const bool measured = options.stability || !options.n_clusters;
  Stage stage("clustering", measured ? 3 : 1);
  const Index count = options.n_clusters ? *options.n_clusters : suggested_clusters(views, options);
  stage.advance(measured ? 1 : 0);
  Clusters found = clusterer.solve(views, count, settings);
  found.labels = by_falling_size(with_equal_rows_together(std::move(found.labels), views));
  stage.advance();
  found.n_clusters = std::ranges::max(found.labels) + 1;
  if (measured && found.n_clusters > 1) {
    found.stability = stability_of(clusterer, views, found.labels, settings, options.seed);
    stage.advance();
  }
  if (found.n_clusters < count) {
    found.warnings.push_back(
        fmt::format("there are {} clusters and not {}, since too few rows can be told apart",
                    found.n_clusters, count));
  }
  if (found.stability && *found.stability < kLeastStability) {
    found.warnings.push_back(fmt::format(
        "the {} clusters have a stability of {:.2f}, out of 1: half of the rows would give other "
        "ones, so the data may have no clear clusters of that number",
        found.n_clusters, *found.stability));
  }
  return found;
}

Model classifier_of(const Views& views, const Partition& labels, const ClusterOptions& options) {
  constexpr Index kManyRows = 2000;
  constexpr Index kFeaturesInAll = 2048;
  constexpr Index kWidestOnFeatures = 4096;
  std::vector<std::string_view> steps;
  for (const Step step : tempered_steps(views, steps_for(options.preprocess, views))) {
    steps.push_back(kStepNames.at(static_cast<std::size_t>(step)));
  }
  Settings settings{{"preprocess", fmt::format("{}", fmt::join(steps, ","))},
                    {"target", "classes"},
                    {"seed", options.seed}};
  // Clusters are smooth classes, and many rows would take long on the usual number of features.
  if (views.front().rows() > kManyRows &&
      std::ranges::max(views, {}, &View::cols).cols() <= kWidestOnFeatures) {
    settings["random_features"] = std::max<Index>(kFeaturesInAll / std::ssize(views), 256);
  }
  const std::vector<double> numbers(labels.begin(), labels.end());
  Model model = fit(views, Labels::from_numbers(numbers), "multikernel", settings);
  model.label_type = "integer";
  return model;
}

/// At most `max_rows` of the rows that are not `empty`.
std::vector<Index> clustered_rows(const Views& views, const std::vector<Index>& empty,
                                  const ClusterOptions& options) {
  const std::vector<Index> usable = all_but(empty, views.front().rows());
  if (usable.empty()) {
    fail("every value of every view is missing (NaN)");
  }
  std::vector<Index> rows = Random(options.seed).sample(std::ssize(usable), options.max_rows);
  std::ranges::transform(rows, rows.begin(), [&](Index at) { return usable[at]; });
  return rows;
}

}  // namespace

void ClusterOptions::declare(OptionTable& table) {
  table.add("n_clusters", n_clusters, "The number of clusters. auto suggests one.").at_least(2);
  table.add("stability", stability,
            "Whether to measure the stability even though n_clusters is given. That takes two or "
            "three times as long.");
  table
      .add("max_rows", max_rows,
           "Beyond this many rows, a random sample of them is clustered and the others are "
           "assigned as new rows are.")
      .at_least(3);
  table.add("preprocess", preprocess,
            "one of none, sqrt, log, clr, tfidf, sqrt_tfidf; one per view; or VIEW=STEP for some",
            is_list_of_steps,
            "Changes each view's values first, as the methods' option of this name does.");
  table.add("seed", seed, "Seed of every random choice.").at_least(0);
}

const std::vector<MethodInfo>& clusterers() {
  static const std::vector<MethodInfo> kInfos = [] {
    std::vector<MethodInfo> infos(all_clusterers().size());
    std::ranges::transform(all_clusterers(), infos.begin(), &Clusterer::info);
    return infos;
  }();
  return kInfos;
}

const MethodInfo* find_clusterer(std::string_view name) {
  const auto found = std::ranges::find(clusterers(), name, &MethodInfo::name);
  return found == clusterers().end() ? nullptr : &*found;
}

Clusters cluster(const Dataset& data, std::string_view clusterer, const Settings& settings,
                 const Control& control) {
  const RunScope scope(control);
  const Clusterer& chosen = clusterer_named(clusterer);
  const Settings resolved = resolve_options(chosen.info, settings);
  const auto options = from_settings<ClusterOptions>(resolved);
  const Views views = checked_views(data);
  const std::vector<Index> empty = empty_rows(views);
  const std::vector<Index> rows = clustered_rows(views, empty, options);
  if (std::ssize(rows) == data.rows()) {
    return cluster_all(chosen, views, resolved);
  }
  const Views sample = take_rows(views, rows);
  Clusters found = cluster_all(chosen, sample, resolved);
  Partition all = std::ssize(rows) + std::ssize(empty) < data.rows()
                      ? classifier_of(sample, found.labels, options).predict(views).codes
                      : Partition(data.rows());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    all[rows[at]] = found.labels[at];
  }
  for (const Index row : empty) {
    all[row] = kNoCluster;
  }
  if (!empty.empty()) {
    found.warnings.push_back(
        fmt::format("{}; such rows get the cluster {}", describe_empty_rows(data), kNoCluster));
  }
  found.labels = by_falling_size(std::move(all));
  return found;
}

Model assignment_model(const Dataset& data, const Partition& labels, const Settings& settings,
                       const Control& control) {
  const RunScope scope(control);
  const auto options = from_settings<ClusterOptions>(settings);
  const Views views = checked_views(data);
  if (std::ssize(labels) != data.rows()) {
    fail("there are {} labels for {} rows; give one per row", labels.size(), data.rows());
  }
  std::vector<Index> unassigned = index_run(0, data.rows());
  std::erase_if(unassigned, [&](Index row) { return labels[row] >= 0; });
  const std::vector<Index> rows = clustered_rows(views, unassigned, options);
  return std::ssize(rows) == data.rows()
             ? classifier_of(views, labels, options)
             : classifier_of(take_rows(views, rows), labels_of_rows(labels, rows), options);
}

}  // namespace viewfold
