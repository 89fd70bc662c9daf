#include "data/presence.hpp"

#include <cmath>

#include "data/dense.hpp"

namespace viewfold {

Matrix presence_of(const Views& views) {
  Matrix presence;
  for (Index m = 0; m < std::ssize(views); ++m) {
    for (const Index row : empty_rows({views[m]})) {
      if (presence.size() == 0) {
        presence.setOnes(views[m].rows(), std::ssize(views));
      }
      presence(row, m) = 0;
    }
  }
  for (Index m = 0; m < presence.cols(); ++m) {
    presence.col(m) *= views[m].absent() ? 0 : 1;
  }
  return presence;
}

Matrix presence_of(std::span<const Matrix> embeddings) {
  Views views;
  for (const Matrix& embedding : embeddings) {
    views.push_back(embedding.cols() > 0 ? View(dense_data<double>(embedding)) : View());
  }
  return presence_of(views);
}

std::vector<Index> rows_with(const Matrix& presence, Index first, Index second) {
  std::vector<Index> rows = index_run(0, presence.rows());
  std::erase_if(rows, [&](Index row) { return presence(row, first) * presence(row, second) == 0; });
  return rows;
}

Vector share_factors(const Matrix& presence, const Vector& shares) {
  Vector factors(presence.rows());
  for (Index row = 0; row < presence.rows(); ++row) {
    const double share = presence.row(row).dot(shares);
    factors(row) = share > 0 ? 1 / std::sqrt(share) : 0;
  }
  return factors;
}

void set_absent(Matrix& embedding, const Matrix& presence, Index m, double value) {
  for (Index row = 0; embedding.cols() > 0 && row < presence.rows(); ++row) {
    if (presence(row, m) == 0) {
      embedding.row(row).setConstant(value);
    }
  }
}

Matrix mean_over_pairs(
    const Matrix& presence,
    const std::function<Matrix(const std::vector<Index>& rows, Index first, Index second)>& terms) {
  Matrix sums;
  Vector pairs = Vector::Zero(presence.rows());
  for (Index first = 0; first < presence.cols(); ++first) {
    for (Index second = first + 1; second < presence.cols(); ++second) {
      const std::vector<Index> rows = rows_with(presence, first, second);
      const Matrix own = rows.size() > 1 ? terms(rows, first, second) : Matrix();
      if (sums.size() == 0) {
        sums.setZero(own.size() > 0 ? presence.rows() : 0, own.cols());
      }
      for (Index at = 0; at < own.rows(); ++at) {
        sums.row(rows[at]) += own.row(at);
        ++pairs(rows[at]);
      }
    }
  }
  // Averaging within each row first would weigh a pair's rows unequally, and a correlation could
  // then pass 1.
  const Eigen::RowVectorXd mean = sums.colwise().sum() / pairs.sum();
  for (Index row = 0; row < sums.rows(); ++row) {
    sums.row(row) = mean + ((sums.row(row) - (pairs(row) * mean)) / pairs.mean());
  }
  return sums;
}

}  // namespace viewfold
