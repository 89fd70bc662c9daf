#include "multikernel/problems.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/moments.hpp"
#include "data/presence.hpp"
#include "heads/held_out.hpp"
#include "linalg/large.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

/// The correlation of a kernel with that of the targets, up to a factor, over the pairs of rows in
/// different groups. A row's likeness to itself says nothing of new rows.
double alignment(const Matrix& kernel, const Matrix& ideal, const std::vector<Index>& unit_of) {
  double pairs = 0;
  double sum = 0;
  double squares = 0;
  double ideal_sum = 0;
  double products = 0;
  for (Index row = 0; row < ideal.rows(); ++row) {
    for (Index col = 0; col < row; ++col) {
      if (unit_of[row] != unit_of[col] && kernel(row, col) != 0) {  // 0 if either lacks the view
        ++pairs;
        sum += kernel(row, col);
        squares += kernel(row, col) * kernel(row, col);
        ideal_sum += ideal(row, col);
        products += kernel(row, col) * ideal(row, col);
      }
    }
  }
  const double spread = squares - (sum * sum / pairs);
  constexpr double kRounding = 1e-10;
  return spread > kRounding * squares
             ? (products - (sum * ideal_sum / pairs)) / std::sqrt(spread * pairs)
             : 0;
}

}  // namespace

Vector shares_of(const std::vector<Matrix>& kernels, const Matrix& targets,
                 const std::vector<Index>& rows, const Labels& groups) {
  constexpr double kLeastShare = 0.02;  // of the largest: alignment can miss what a view knows
  const Matrix ideal = outer_gram(targets);
  std::vector<Index> unit_of = rows;
  for (Index& unit : unit_of) {
    unit = groups.empty() ? unit : groups.codes[unit];
  }
  Vector shares(kernels.size());
  parallel_for(shares.size(), [&](Index m) { shares(m) = alignment(kernels[m], ideal, unit_of); });
  shares = shares.maxCoeff() > 0 ? shares.cwiseMax(kLeastShare * shares.maxCoeff()).eval()
                                 : Vector::Ones(shares.size());
  return shares / shares.sum();
}

Vector KernelSum::row_factors(Index m, RowSet rows) const {
  if (presence.size() == 0) {
    return Vector::Ones(rows.size());
  }
  Matrix own(rows.size(), presence.cols());
  for (Index at = 0; at < rows.size(); ++at) {
    own.row(at) = presence.row(rows[at]);
  }
  return shares.size() > 0 ? Vector(own.col(m).cwiseProduct(share_factors(own, shares)))
                           : Vector(own.col(m));
}

RidgeProblem dual_problem(KernelSum& sum, const RidgeOutputs& outputs,
                          const std::vector<Index>& rows, Index left_out, const Labels& groups) {
  const auto count = static_cast<double>(rows.size());
  require_memory(4 * 8 * count * count, fmt::format("a kernel of {} rows", rows.size()));
  const Vector roots = outputs.roots()(rows);
  RidgeProblem problem{.right = outputs.of(rows, true),
                       .total_weight = roots.squaredNorm(),
                       .roots = roots.head(left_out),
                       .units = units_of({rows.begin(), rows.begin() + left_out}, groups)};
  problem.targets = problem.right.topRows(left_out);
  std::vector<Matrix> kernels(sum.maps.size());
  Vector sizes(kernels.size());
  std::vector<Matrix> uncentred(kernels.size());  // kept where the shares will change the centring
  const auto make_kernel = [&](Index m) {
    kernels[m] = uncentred[m].size() > 0 ? std::move(uncentred[m]) : sum.maps[m].kernel(rows);
    uncentred[m] = sum.presence.size() > 0 && sum.shares.size() == 0 ? kernels[m] : Matrix();
    sizes(m) = centre_kernel(kernels[m], roots, sum.row_factors(m, rows));
  };
  if (sum.factors.size() == 0) {
    parallel_for(sizes.size(), make_kernel);
    // A number comes first among its outputs, in its own units.
    const Index skipped = outputs.are_numbers() ? 1 : 0;
    sum.shares =
        shares_of(kernels, problem.right.rightCols(outputs.count() - skipped), rows, groups);
    sum.factors = (sizes.array() > 0).select(sum.shares.cwiseQuotient(sizes), 0);
  }
  problem.system = zeros(roots.size(), roots.size());
  for (Index m = 0; m < sizes.size(); ++m) {
    if (kernels[m].size() == 0 || uncentred[m].size() > 0) {
      make_kernel(m);
    }
    const Matrix kernel = std::move(kernels[m]);
    problem.system += sum.factors(m) * kernel;
    problem.views.emplace_back(sum.factors(m) * kernel.topRows(left_out));
  }
  return problem;
}

RidgeProblem primal_problem(const KernelSum& sum, const RidgeOutputs& outputs,
                            const std::vector<Index>& left_out, const Labels& groups,
                            Vector& feature_means) {
  constexpr Index kBlockRows = 2048;
  const Vector& roots = outputs.roots();
  std::vector<Index> widths;
  for (const FeatureMap& map : sum.maps) {
    widths.push_back(map.width());
  }
  const std::vector<Range> columns = side_by_side(widths);
  const Index width = columns.back().end();
  const auto numbers = static_cast<double>(width * width);
  require_memory(3 * 8 * numbers, fmt::format("ridge regression on {} features", width));
  // Where rows lack views, each view is centred first, on the rows that have it.
  Vector centres = Vector::Zero(width);
  for (Index m = 0; m < sum.presence.cols(); ++m) {
    const Vector shares = centring_shares(roots, sum.row_factors(m, Range{0, roots.size()}));
    centres.segment(columns[m].first, columns[m].count) =
        std::sqrt(sum.factors(m)) * sum.maps[m].back_projection(shares);
  }
  const auto features_of = [&](RowSet rows) {
    Matrix features = large_matrix(rows.size(), width);
    for (Index m = 0; m < std::ssize(columns); ++m) {
      auto own = features.middleCols(columns[m].first, columns[m].count);
      sum.maps[m].load<double>(rows, own);
      own *= std::sqrt(sum.factors(m));
      if (sum.presence.size() > 0) {
        own.rowwise() -= centres.segment(columns[m].first, columns[m].count).transpose();
        own.array().colwise() *= sum.row_factors(m, rows).array();
      }
    }
    return features;
  };

  RidgeProblem problem{.dual = false,
                       .system = zeros(width, width),
                       .right = Matrix::Zero(width, outputs.count()),
                       .total_weight = roots.squaredNorm(),
                       .targets = outputs.of(left_out, false),
                       .roots = roots(left_out),
                       .units = units_of(left_out, groups)};
  // The products are taken about a mean that is nearly right, which keeps float32 accurate.
  Matrix held = features_of(left_out);
  const Eigen::RowVectorXd guess =
      column_sums<double>(held) / static_cast<double>(std::max<Index>(held.rows(), 1));
  Matrix excess = Matrix::Zero(1, width);
  const bool single = is_large_product(numbers * static_cast<double>(roots.size())) &&
                      std::ranges::any_of(sum.maps, [](const FeatureMap& map) {
                        return map.frequencies.size() > 0;
                      });
  MatrixF products = MatrixF::Zero(single ? width : 0, width);
  const Index blocks = ceil_div(roots.size(), kBlockRows);
  Stage stage("kernel ridge", roots.size());
  for (Index block = 0; block < blocks; ++block) {
    const Range rows = even_part(roots.size(), blocks, block);
    const Matrix own_roots = roots.segment(rows.first, rows.count);
    Matrix features = features_of(rows);
    features = own_roots.col(0).asDiagonal() * (features.rowwise() - guess);
    excess += product_tn(own_roots, features);
    multiply<double>(features, Op::transpose, outputs.of(rows, false), Op::plain, problem.right, 1,
                     1);
    if (single) {
      lower_gram<float>(features.cast<float>(), Op::transpose, products);
      problem.system.triangularView<Eigen::Lower>() += products.cast<double>();
    } else {
      lower_gram<double>(features, Op::transpose, problem.system, 1);
    }
    stage.advance(rows.count);
  }
  lower_product<double>(excess, excess, Op::transpose, problem.system, -1 / problem.total_weight,
                        1);
  feature_means = (guess + (excess.row(0) / problem.total_weight)).transpose();
  held = problem.roots.asDiagonal() * (held.rowwise() - feature_means.transpose());
  feature_means += centres;
  for (const Range own : columns) {
    problem.views.emplace_back(held.middleCols(own.first, own.count));
  }
  return problem;
}

}  // namespace viewfold
