#include "cluster/one_step.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "data/preprocess.hpp"
#include "graph/kmeans.hpp"

namespace viewfold {

TrainingSet unscaled_views(const Views& views, const ClusterOptions& options,
                           std::string_view clusterer) {
  TrainingSet data(views, {},
                   {.scale = Scale::none, .steps = steps_for(options.preprocess, views)});
  double columns = 0;
  for (std::size_t m = 0; m < views.size(); ++m) {
    columns +=
        static_cast<double>(suits_inner_products(data.view(m)) ? data.rows() : views[m].cols());
  }
  require_memory(3 * 8 * columns * static_cast<double>(data.rows()), clusterer, "lower max_rows");
  return data;
}

Matrix rows_with_products(Matrix products) {
  const double tolerance = 1e-12 * products.diagonal().maxCoeff();
  return pivoted_cholesky(std::move(products), tolerance).factor;
}

bool suits_inner_products(const ScaledView& view) {
  return view.cols() > (view.sparse() != nullptr ? 1 : 4) * view.rows();
}

Matrix nearest_orthonormal(const Matrix& tall) {
  const Svd svd = leading_svd(tall, tall.cols());
  return product_nt(svd.left, svd.right);
}

Matrix turned_towards(const Matrix& from, const Matrix& towards) {
  return product(from, nearest_orthonormal(product_tn(from, towards)));
}

Indicator::Indicator(const Matrix& embedding, Index seed) : sizes_(embedding.cols()) {
  constexpr Index kRestarts = 10;
  result_.labels = by_falling_size(
      k_means(on_unit_sphere(embedding), embedding.cols(), seed, kRestarts).cluster_of);
  rescale();
}

void Indicator::rescale() {
  sizes_.setZero();
  for (const std::int32_t label : result_.labels) {
    ++sizes_(label);
  }
  scaled_.setZero(std::ssize(result_.labels), sizes_.size());
  for (Index row = 0; row < scaled_.rows(); ++row) {
    scaled_(row, result_.labels[row]) = 1 / std::sqrt(sizes_(result_.labels[row]));
  }
}

void Indicator::sweep(const Matrix& scores) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(sizes_.size());
  for (Index row = 0; row < scores.rows(); ++row) {
    sums(result_.labels[row]) += scores(row, result_.labels[row]);
  }
  const Eigen::ArrayXd terms = sums / sizes_.array().max(1).sqrt();
  const Eigen::ArrayXd with_one_more = (sizes_.array() + 1).rsqrt();
  Vector left = sizes_;
  Eigen::ArrayXd gains(sums.size());
  for (Index row = 0; row < scores.rows(); ++row) {
    std::int32_t& own = result_.labels[row];
    if (left(own) > 1 && sizes_(own) > 1) {
      gains = ((sums + scores.row(row).transpose().array()) * with_one_more) - terms;
      gains(own) = terms(own) - ((sums(own) - scores(row, own)) / std::sqrt(sizes_(own) - 1));
      --left(own);
      gains.maxCoeff(&own);
      ++left(own);
    }
  }
  rescale();
}

bool Indicator::settles_at(double objective) {
  checkpoint();
  std::vector<double>& history = result_.objective;
  history.push_back(objective);
  return history.size() > 1 &&
         std::abs(objective - history[history.size() - 2]) <= 1e-6 * std::abs(objective);
}

}  // namespace viewfold
