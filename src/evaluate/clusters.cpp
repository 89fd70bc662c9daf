#include "evaluate/clusters.hpp"

namespace viewfold {

bool is_clusterer(const Candidate& candidate) {
  return !candidate.embed && find_clusterer(candidate.method) != nullptr;
}

const MethodInfo& candidate_info(std::string_view name) {
  const MethodInfo* clusterer = find_clusterer(name);
  return clusterer != nullptr ? *clusterer : method_info(name);
}

Partition assign_test_rows(const Candidate& clusterer, const Fold& fold) {
  Settings settings = clusterer.settings;
  settings.emplace("n_clusters", fold.train.labels.class_count());
  const Partition labels = cluster(fold.train, clusterer.method, settings).labels;
  return assignment_model(fold.train, labels, settings).predict(fold.test.views).codes;
}

std::vector<Figure> cluster_figures(const Partition& clusters, const Labels& test) {
  const Agreement found = agreement(clusters, test);
  return {{.metric = "cluster_accuracy", .value = found.accuracy},
          {.metric = "cluster_nmi", .value = found.nmi}};
}

}  // namespace viewfold
