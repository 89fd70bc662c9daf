#pragma once

#include "base/random.hpp"
#include "contrastive/contrast.hpp"

// The softmax terms of the sample losses whose targets move. Keys are one view's embedded rows at
// unit length, and anchor i is the same sample as key i.
namespace viewfold {

/// Rows on a fixed grid, for choosing neighbours and clusters: the last bits of the embedding,
/// which depend on the input's units and layout, then cannot decide a tie between duplicates.
Matrix quantised(const Matrix& unit_rows);

/// MoCo: key i against all the keys.
Contrast instance_term(const Matrix& keys);

/// InvP: key i's least similar relatives, those within two steps of it in the keys' neighbour
/// graph, against all keys but i.
Contrast propagation_term(const Matrix& anchors, const Matrix& keys);

/// MoCHi: MoCo with more negatives, mixed from each anchor's hardest ones and from the anchor.
Contrast mixing_term(const Matrix& anchors, const Matrix& keys, Random& random);

/// Clusters of keys. A prototype's logit is its cosine over its concentration phi.
struct Prototypes {
  Matrix centres;                        ///< unit length
  Vector inverse_concentration;          ///< tau / phi, where the phi average tau
  std::vector<std::int32_t> cluster_of;  ///< per key
  std::vector<std::int32_t> parent_of;   ///< per centre, its cluster one level up; may be empty

  /// For an assignment with any numbering; empty clusters are dropped.
  static Prototypes of(const Matrix& keys, const std::vector<std::int32_t>& assignment);

  /// The centres times tau / phi.
  [[nodiscard]] Matrix scaled() const { return inverse_concentration.asDiagonal() * centres; }
};

/// k-means into n / 2, n / 4 and n / 8 clusters. If `nested`, each level clusters the one below.
std::vector<Prototypes> cluster_levels(const Matrix& keys, bool nested, Random& random);

/// PCL: MoCo, and each anchor's own prototype against the others at every level.
std::vector<Contrast> prototype_terms(const Matrix& keys, const std::vector<Prototypes>& levels);

/// HCSC: as PCL with MoCo at every level, but a negative is dropped with the probability that it
/// belongs to the anchor's cluster, or to that cluster's parent.
std::vector<Contrast> selective_terms(const Matrix& keys, const std::vector<Prototypes>& levels,
                                      double temperature, Random& random);

}  // namespace viewfold
