#pragma once

#include <array>

#include "viewfold/fit.hpp"

// Projections that the MFEDCH and DCLMP papers name as related work.
namespace viewfold {

/// Sun's generalised CCA, which uses labels. It is not Carroll's MAXVAR.
struct GccaOptions {
  static constexpr std::string_view kMethod = "gcca";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

/// The method whose scatter matrices get fractional orders.
enum class FractionalForm : std::uint8_t { cca, gcca, dcca };

/// Fractional-order CCA.
template <FractionalForm Form>
struct FractionalOptions {
  static constexpr std::string_view kMethod =
      std::array{"fecca", "fegcca", "fedcca"}.at(static_cast<std::size_t>(Form));
  /// Width of each view's embedding. Empty is that of the plain method.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised once it has its order, from 0 to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// The power of the eigenvalues of each view's scatter; from 0 to 1.
  double within_order = 0.5;
  /// The power of the singular values of the scatter between two views; from 0 to 1.
  double between_order = 0.5;

  void declare(OptionTable& table);
  static Method method();
};

using FractionalCcaOptions = FractionalOptions<FractionalForm::cca>;
using FractionalGccaOptions = FractionalOptions<FractionalForm::gcca>;
using FractionalDccaOptions = FractionalOptions<FractionalForm::dcca>;

/// Multi-view uncorrelated linear discriminant analysis.
struct MuldaOptions {
  static constexpr std::string_view kMethod = "mulda";
  /// Width of each view's embedding. Empty is classes - 1, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Weight of the covariance between views; above 0.
  double gamma = 1;

  void declare(OptionTable& table);
  static Method method();
};

/// Geometric mean metric learning on the joined views.
struct GmmlOptions {
  static constexpr std::string_view kMethod = "gmml";
  /// Width of the embedding. Empty is the summed ranks of the views.
  std::optional<Index> n_components;
  /// Position on the geodesic, from 0 to 1. Only 0.5 minimises the objective.
  double t = 0.5;
  /// Pull towards the Euclidean metric, relative to the mean between-class variance; above 0.
  double prior = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

/// What the methods that start from each view's nearest neighbours have in common.
struct NeighbourhoodOptions {
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's scatter is regularised, from 0 to 1. Empty estimates it from the data.
  PerView shrinkage;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 10;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;
  /// The most rounds of the alternation; at least 1.
  Index max_iter = 10;

  void declare(OptionTable& table);
};

/// Co-training locality preserving projections.
struct CoLppOptions : NeighbourhoodOptions {
  static constexpr std::string_view kMethod = "colpp";

  static Method method();
};

/// Multiview spectral embedding, with a ridge regression for new rows.
struct MseOptions : NeighbourhoodOptions {
  static constexpr std::string_view kMethod = "mse";
  /// Exponent r of the view weights, from 1.1 to 100; larger makes them more equal.
  double exponent = 5;

  void declare(OptionTable& table);  // NOLINT(bugprone-derived-method-shadowing-base-method)
  static Method method();
};

/// Multi-view reconstructive preserving embedding, with a ridge regression for new rows.
struct MrpeOptions : MseOptions {
  static constexpr std::string_view kMethod = "mrpe";

  static Method method();  // NOLINT(bugprone-derived-method-shadowing-base-method)
};

/// Co-regularised multi-view sparse reconstruction embedding, with a ridge regression for new rows.
struct CmsreOptions : NeighbourhoodOptions {
  static constexpr std::string_view kMethod = "cmsre";
  /// Weight of the agreement between the views' embeddings; at least 0.
  double coupling = 0.5;
  /// The L1 penalty, as a share of the one that would leave no weight; from 0 to 0.99.
  double sparsity = 0.1;

  void declare(OptionTable& table);  // NOLINT(bugprone-derived-method-shadowing-base-method)
  static Method method();
};

}  // namespace viewfold
