#include "viewfold/methods/dclmp.hpp"

#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "spectral/geodesic.hpp"
#include "spectral/view_graphs.hpp"
#include "training/estimates.hpp"

namespace viewfold {
namespace {

struct Scatters {
  Matrix within;   // S
  Matrix between;  // D
};

/// The weighted mean of (x_i - x_j)(x_i - x_j)^T over the neighbours of each row.
Matrix neighbour_scatter(const RowSpace& space, std::size_t m, const Neighbours& neighbours) {
  const Graph graph = heat_graph(neighbours, space.data().mean_squared_distance(m));
  const double total = degrees(graph).sum();
  return space.through(m, scaled(laplacian(graph), total > 0 ? 2 / total : 0), m);
}

const Scatters& manifold_scatters(const RowSpace& space, NeighbourSearch search) {
  return space.cached<Scatters>("manifold scatters", search.key(space.data()), [&] {
    const std::vector<ClassNeighbours>& found = class_neighbours(space.data(), search);
    return Scatters{
        space.assemble([&](std::size_t m) { return neighbour_scatter(space, m, found[m].same); },
                       nullptr),
        space.assemble([&](std::size_t m) { return neighbour_scatter(space, m, found[m].other); },
                       nullptr)};
  });
}

/// L is 1 / n_k within class k and, symmetrised, -1 / (n - n_k) across classes. As the rows are
/// centred, all that lies outside class k sums to minus the class, so L is never formed.
const Matrix& signed_disagreement(const RowSpace& space) {
  return space.cached<Matrix>("signed disagreement", {}, [&] {
    const Vector& inside = space.class_counts();
    const Vector outside = space.rows() - inside.array();
    const Vector odds = inside.cwiseQuotient(outside);
    const Vector class_degrees = (1 - odds.sum() + odds.array()) / 2;

    return disagreement(
        space, [&](std::size_t m) { return space.weighted_by_class(m, class_degrees, m); },
        space.class_scatter(inside.cwiseInverse() + outside.cwiseInverse()));
  });
}

Solution fit_dclmp(TrainingSet& data, const DclmpOptions& options) {
  const RowSpace& space = RowSpace::of(data, {}, Cross::unused);
  const Index count =
      Components{options.n_components, std::max<Index>(30, data.labels().class_count() - 1),
                 space.width() - 1, "one less than the summed ranks of the views"}
          .count();
  const Scatters& scatters = manifold_scatters(space, NeighbourSearch::of(options));
  Matrix gain = evaluated((options.between_weight * scatters.between) -
                          (options.within_weight * scatters.within) - signed_disagreement(space));
  return space.solution(leading_eigenpairs(std::move(gain), count).vectors);
}

Solution fit_cdclmp(TrainingSet& data, const CdclmpOptions& options) {
  require_squares(data, kGeodesicSquares);
  const RowSpace& space = RowSpace::of(data);
  std::vector<double> key = NeighbourSearch::of(options).key(space.data());
  key.insert(key.end(), {options.gamma, options.alpha, options.prior});
  const auto& geodesic = data.cached<Geodesic>("cdclmp", key, [&] {
    const Scatters& scatters = manifold_scatters(space, NeighbourSearch::of(options));
    // L keeps only its within-class part here: with the signed one, S' can be indefinite.
    const Matrix apart =
        disagreement(space, [&](std::size_t m) { return space.gram(m, m); }, space.between_class());
    // Where every row has copies in other classes D is zero, and the data's own spread stands in.
    const double spread = scatters.between.trace() > 0 ? scatters.between.trace()
                                                       : space.gram().trace() / space.rows();
    return regularised_geodesic(
        evaluated((1 - options.gamma) * (scatters.within + (options.alpha * apart))),
        evaluated(options.gamma * scatters.between), options.prior,
        spread / static_cast<double>(space.width()));
  });
  return geodesic_solution(space, geodesic, options.t, options.n_components);
}

constexpr const char* kSource =
    "Tian, Zhang, Xia, Xu and Ma 2023, doi:10.3934/era.2023275. The solution follows the paper's "
    "prose; the label graph, the normalisation and the truncation are ours.";

}  // namespace

void DclmpOptions::declare(OptionTable& table) {
  add_components(table, n_components,
                 "the larger of 30 and classes - 1, but below the summed ranks of the views");
  add_neighbours(table, n_neighbors);
  add_probes(table, n_probes);
  table.add("within_weight", within_weight, "Weight of the scatter among same-class neighbours.")
      .at_least(0)
      .grid({0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0});
  table.add("between_weight", between_weight, "Weight of the scatter among other-class neighbours.")
      .at_least(0)
      .grid({0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0});
}

Method DclmpOptions::method() {
  Method dclmp = make_method(
      fit_dclmp,
      {.class_name = "DCLMP",
       .summary = "Aligns classes across views and keeps each view's neighbourhoods apart.",
       .needs_labels = true,
       .provenance = Provenance::reconstructed,
       .source = kSource});
  dclmp.self_trains = true;
  return dclmp;
}

void CdclmpOptions::declare(OptionTable& table) {
  add_components(table, n_components, kMetricComponentsHelp);
  add_neighbours(table, n_neighbors);
  add_probes(table, n_probes);
  add_geodesic_position(table, t);
  table.add("gamma", gamma, "Share of the between-class scatter against the within-class terms.")
      .between(0, 1)
      .grid({0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0});
  add_alignment_weight(table, alpha);
  add_prior(table, prior);
}

Method CdclmpOptions::method() {
  Method cdclmp =
      make_method(fit_cdclmp, {.class_name = "CDCLMP",
                               .summary = "DCLMP as a metric in geodesic space, in closed form.",
                               .needs_labels = true,
                               .provenance = Provenance::reconstructed,
                               .source = kSource});
  cdclmp.self_trains = true;
  return cdclmp;
}

}  // namespace viewfold
