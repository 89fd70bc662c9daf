#include "linalg/simd_targets.hpp"
// Highway reads the targets above.
#include <hwy/targets.h>

#include <algorithm>
#include <atomic>

#include "base/random.hpp"
#include "data/moments.hpp"
#include "data/scaled_view.hpp"
#include "linalg/krylov.hpp"
#include "samples.hpp"
#include "spectral/geodesic.hpp"
#include "spectral/shrinkage.hpp"

namespace viewfold::testing {
namespace {

/// Checks a product by applying both sides to a vector, which is cheap at any size.
::testing::AssertionResult is_product(const Matrix& result, const Matrix& a, const Matrix& b,
                                      double tolerance = 1e-12) {
  const Vector probe = noise(b.cols(), 1, 0);
  const Vector inner = b * probe;
  return close(result * probe, a * inner, tolerance);
}

TEST(Products, AreRightHoweverTheWorkIsCut) {
  const std::vector<std::array<Index, 3>> shapes{
      {3, 4, 5}, {700, 30, 300}, {300, 30, 700}, {40, 4200, 37}};
  for (const auto& [rows, depth, cols] : shapes) {
    const Matrix a = noise(rows, depth, 1);
    const Matrix b = noise(depth, cols, 2);
    const Matrix a_t = a.transpose();
    EXPECT_TRUE(is_product(product(a, b), a, b));
    EXPECT_TRUE(is_product(product_tn(a_t, b), a, b));
    EXPECT_TRUE(is_product(product_nt(a, Matrix(b.transpose())), a, b));
    EXPECT_TRUE(is_product(outer_gram(a), a, a_t));
    EXPECT_TRUE(is_product(gram(a_t), a, a_t));
  }
}

template <class T>
void check_small_products(Random& random) {
  const Index rows = 1 + random.below(random.below(2) == 0 ? 12 : 140);
  const Index depth = 1 + random.below(random.below(2) == 0 ? 12 : 140);
  const Index cols = 1 + random.below(66);
  const MatrixOf<T> a = noise(rows, depth, 1).cast<T>();
  const MatrixOf<T> b = noise(depth, cols, 2).cast<T>();
  const MatrixOf<T> a_t = a.transpose();
  const MatrixOf<T> b_t = b.transpose();
  const double tolerance = 1000 * std::numeric_limits<T>::epsilon();
  const auto wide = [](const auto& matrix) -> Matrix { return matrix.template cast<double>(); };

  MatrixOf<T> framed = MatrixOf<T>::Ones(rows + 2, cols + 2);
  auto inside = framed.block(1, 1, rows, cols);
  multiply<T>(a, Op::plain, b_t, Op::transpose, inside, 3, 2);
  multiply<T>(a_t, Op::transpose, b, Op::plain, inside, -1, 1);
  EXPECT_TRUE(is_product((wide(inside).array() - 2) / 2, wide(a), wide(b), tolerance));
  inside.setOnes();
  EXPECT_TRUE(framed.isOnes(0));

  for (const Op op : {Op::plain, Op::transpose}) {
    MatrixOf<T> lower(rows, rows);
    lower_gram<T>(op == Op::plain ? a : a_t, op, lower);
    Matrix whole = wide(lower);
    mirror_lower(whole);
    EXPECT_TRUE(is_product(whole, wide(a), wide(a_t), tolerance));
  }
}

TEST(Products, AreRightAtEveryEdgeOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    Random random(1);
    for (int shape = 0; shape < 20; ++shape) {
      check_small_products<float>(random);
      check_small_products<double>(random);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

template <class T>
void check_sparse_products(const ScaledView& view, const Matrix& rows, Index width,
                           double tolerance) {
  const Matrix weights = noise(rows.cols(), width, 2);
  MatrixOf<T> scores(rows.rows(), width);
  view.project<T>(view.all_rows(), weights.cast<T>(), scores);
  const Matrix expected = rows.lazyProduct(weights);
  EXPECT_TRUE(close(scores.template cast<double>(), expected, tolerance)) << width;
  EXPECT_TRUE(close(view.back_projection<T>(view.all_rows(), scores),
                    rows.transpose().lazyProduct(expected), tolerance))
      << width;
}

TEST(Products, OfSparseRowsAreRightAtEveryWidthOnEveryInstructionSet) {
  const Matrix entries = thinned(noise(9, 12, 1), 0.3);
  const ScaledView view(sparse_copy(entries), Vector::Constant(12, 0.25), Vector::Ones(12));
  const Matrix rows = entries.array() - 0.25;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Index width : {1, 2, 3, 8, 15, 31, 63, 127, 255}) {
      check_sparse_products<double>(view, rows, width, 1e-13);
      check_sparse_products<float>(view, rows, width, 1e-5);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Products, OfALowerTriangleAndAVectorAreRightOnEveryInstructionSet) {
  const Matrix lower = noise(31, 31, 1);
  const Matrix symmetric = lower.selfadjointView<Eigen::Lower>();
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Index side : {1, 4, 14, 31}) {
      const Vector x = noise(side, 1, 2);
      EXPECT_TRUE(close(symmetric_times(lower, x), symmetric.topLeftCorner(side, side) * x, 1e-14));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Factor, CongruenceByATriangleIsThePlainProduct) {
  const Matrix symmetric = gram(noise(30, 201, 1));
  const Matrix lower = noise(201, 201, 2).triangularView<Eigen::Lower>();
  Matrix found = congruent_by_lower(symmetric, lower);
  mirror_lower(found);
  EXPECT_TRUE(close(found, product_tn(lower, product(symmetric, lower)), 1e-13));
}

TEST(Factor, CholeskyByHalvesFactorsOrRefuses) {
  Matrix symmetric = gram(noise(450, 401, 1));
  const Matrix lower = cholesky(symmetric).value_or(Matrix());
  EXPECT_TRUE(lower.isLowerTriangular(0));
  EXPECT_TRUE(is_product(symmetric, lower, lower.transpose()));
  symmetric(400, 400) = 0;
  EXPECT_FALSE(cholesky(symmetric));
}

TEST(Factor, AFewEigenpairsOfALargeMatrixMissNothing) {
  constexpr Index kSide = 200;
  const Matrix axes = orthonormal_columns(noise(kSide, kSide, 1));
  // Apart, repeated, of low rank, below large negative values, and too crowded to iterate on.
  const std::vector<std::array<double, 6>> spectra{{9, 8, 7, 6, 1, 0},
                                                   {9, 9, 9, 6, 5.9, 5},
                                                   {9, 9, 1, 0, 0, 0},
                                                   {3, 2, 1, -5, -50, -99},
                                                   {1.02, 1.01, 1.005, 1.001, 1, 0}};
  for (const auto& [first, second, third, fourth, high, low] : spectra) {
    Vector spectrum = Vector::LinSpaced(kSide, high, low);
    spectrum.head(4) << first, second, third, fourth;
    const Matrix symmetric = product_nt(axes * spectrum.asDiagonal(), axes);
    const Eigenpairs found = leading_eigenpairs(symmetric, 3);
    EXPECT_TRUE(close(found.values, spectrum.head(3), 1e-12)) << first << " " << high;
    EXPECT_TRUE(close(outer_gram(found.vectors), outer_gram(axes.leftCols(3)), 1e-10));
  }
}

TEST(Factor, AFewEigenpairsOfADegenerateMatrixAreOrthonormalEigenpairs) {
  constexpr Index kSide = 200;
  const Matrix identity = Matrix::Identity(kSide, kSide);
  const Matrix rank_one = gram(noise(1, kSide, 1));
  Matrix one_entry = 0 * identity;
  one_entry(7, 7) = 1;
  const std::vector<Matrix> matrices{0 * identity,
                                     identity,
                                     -identity,
                                     rank_one,
                                     -rank_one,
                                     one_entry,
                                     rank_one + identity,
                                     gram(noise(3, kSide, 2)),
                                     Matrix::Ones(kSide, kSide)};
  for (const Matrix& symmetric : matrices) {
    const Eigenpairs found = leading_eigenpairs(symmetric, 3);
    const double tolerance = 1e-12 * symmetric.norm();
    EXPECT_LE((found.values - all_eigenpairs(symmetric).values.head(3)).norm(), tolerance);
    EXPECT_LE(
        (product(symmetric, found.vectors) - found.vectors * found.values.asDiagonal()).norm(),
        tolerance);
    EXPECT_TRUE(gram(found.vectors).isIdentity(1e-11));
  }
}

TEST(Factor, LeadingEigenpairsAreThoseOfTheWholeSpectrum) {
  const Matrix symmetric = gram(noise(70, 60, 1));
  const Eigenpairs few = leading_eigenpairs(symmetric, 4);
  EXPECT_TRUE(close(few.values, all_eigenpairs(symmetric).values.head(4), 1e-13));
  EXPECT_TRUE(close(product(symmetric, few.vectors), few.vectors * few.values.asDiagonal(), 1e-12));
}

TEST(Factor, EigenpairsOfALargeMatrixAreRightAndRepeatable) {
  Matrix factor = noise(40, 700, 1);
  factor.rightCols(2).setZero();  // rows that need no reflector
  const Matrix symmetric = gram(factor);
  const auto on_threads = [&](int threads) {
    const RunScope scope({.threads = threads});
    return all_eigenpairs(symmetric);
  };
  const Eigenpairs all = on_threads(2);
  EXPECT_TRUE(close(all.values.head(40), thin_svd(factor).values.cwiseAbs2(), 1e-13));
  EXPECT_TRUE(
      close(product_nt(all.vectors * all.values.asDiagonal(), all.vectors), symmetric, 1e-12));
  EXPECT_EQ(all.vectors, on_threads(1).vectors);
  EXPECT_TRUE(close(leading_eigenpairs(symmetric, 3).values, all.values.head(3), 1e-13));
}

TEST(Factor, KrylovFindsRepeatedEigenvaluesAcrossRestartsAtAnyScale) {
  for (const double scale : {1.0, 1e-200, 1e200}) {
    Vector spectrum = scale * Vector::LinSpaced(150, 1, -3);
    spectrum.head(3).setConstant(scale * 1.1);
    const KrylovResult found =
        krylov_eigenpairs([&](ConstBlock block) -> Matrix { return spectrum.asDiagonal() * block; },
                          noise(150, krylov_width(5), 1), 5);
    EXPECT_TRUE(found.converged);
    EXPECT_TRUE(close(found.pairs.values, spectrum.head(5), 1e-12));
    EXPECT_NEAR(found.pairs.vectors.topRows(5).squaredNorm(), 5, 1e-10);
  }
}

TEST(Geodesic, AtItsMidpointSolvesTheRiccatiEquation) {
  const Matrix similar = gram(noise(20, 7, 1));
  const Matrix dissimilar = gram(noise(20, 7, 2));
  const Geodesic geodesic(similar, dissimilar);
  const Matrix middle = outer_gram(geodesic.factor(0.5));
  EXPECT_TRUE(close(product(middle, product(similar, middle)), dissimilar, 1e-12));
  EXPECT_TRUE(close(outer_gram(geodesic.factor(0)), inverse_positive(similar), 1e-12));
  EXPECT_TRUE(close(outer_gram(geodesic.factor(1)), dissimilar, 1e-12));
}

TEST(Moments, MergedBlocksEqualOnePassEvenFarFromTheOrigin) {
  const Matrix rows = noise(2500, 11, 1);
  const Matrix centred = rows.rowwise() - rows.colwise().mean();
  const Matrix shifted = rows.array() + 1e6;
  const Views views{Matrix(shifted.leftCols(9)), Matrix(shifted.rightCols(2))};
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const Moments moments = Moments::of(views);
    EXPECT_TRUE(close(moments.gram(Vector::Ones(11)), gram(centred), 1e-9));
    EXPECT_TRUE(close(moments.views[0].squares, gram(centred).diagonal().head(9), 1e-9));
    EXPECT_EQ(moments.views[0].greatest, Vector(shifted.leftCols(9).colwise().maxCoeff()));
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Parallel, PassesOnAFailureAndStopsWhenAsked) {
  EXPECT_THROW(parallel_for(100,
                            [](Index task) {
                              if (task == 57) {
                                throw InputError("bad");
                              }
                            }),
               InputError);
  const RunScope scope({.cancelled = [] { return true; }});
  std::atomic<int> done = 0;
  EXPECT_THROW(parallel_for(1, [&](Index) { ++done; }), Interrupted);
  EXPECT_THROW(parallel_for(100, [&](Index) { ++done; }), Interrupted);
  EXPECT_EQ(done, 0);
}

}  // namespace
}  // namespace viewfold::testing
