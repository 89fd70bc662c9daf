#include "linalg/large.hpp"
#include "spectral/geodesic.hpp"
#include "training/estimates.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

/// The mean of (z_i - z_j)(z_i - z_j)^T over the pairs of concatenated rows within a class, and
/// over those across classes.
struct PairScatters {
  Matrix similar;
  Matrix dissimilar;
};

PairScatters pair_scatters(const RowSpace& space) {
  const Vector& counts = space.class_counts();

  const auto weighted = [&](std::size_t m, std::size_t v) {
    return space.weighted_by_class(m, counts, v);
  };
  Matrix within = space.assemble([&](std::size_t m) { return weighted(m, m); }, weighted);
  within -= space.class_scatter(Vector::Ones(counts.size()));
  const double n = space.rows();
  const double same_pairs = (counts.squaredNorm() - n) / 2;
  return {evaluated(within / same_pairs),
          evaluated(((n * space.gram()) - within) / ((n * (n - 1) / 2) - same_pairs))};
}

Solution fit_cdca(TrainingSet& data, const CdcaOptions& options) {
  require_squares(data, kGeodesicSquares);
  const RowSpace& space = RowSpace::of(data);
  const auto& geodesic = data.cached<Geodesic>("cdca", {options.alpha, options.prior}, [&] {
    const auto& pairs =
        data.cached<PairScatters>("pair scatters", {}, [&] { return pair_scatters(space); });
    const Matrix apart =
        disagreement(space, [&](std::size_t m) { return space.gram(m, m); }, space.gram());
    return regularised_geodesic(evaluated(pairs.similar + (options.alpha * apart)),
                                evaluated(pairs.dissimilar), options.prior,
                                pairs.dissimilar.trace() / static_cast<double>(space.width()));
  });
  return geodesic_solution(space, geodesic, options.t, options.n_components);
}

}  // namespace

void CdcaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kMetricComponentsHelp);
  add_geodesic_position(table, t);
  add_alignment_weight(table, alpha);
  add_prior(table, prior);
}

Method CdcaOptions::method() {
  return make_method(
      fit_cdca,
      {.class_name = "CDCA",
       .summary = "Discriminative CCA as a geometric-mean metric on all pairs of rows.",
       .needs_labels = true,
       .provenance = Provenance::reconstructed,
       .source = "From its description in Tian et al. 2023, on GMML (Zadeh, Hosseini and Sra "
                 "2016). The weights, the normalisation and the truncation are ours."});
}

}  // namespace viewfold
