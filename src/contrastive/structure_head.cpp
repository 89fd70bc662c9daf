#include "base/parallel.hpp"
#include "contrastive/heads.hpp"
#include "contrastive/softmax.hpp"
#include "linalg/factor.hpp"

// With G = Z^T Z, r = beta / alpha and M = (G + r I)^-1, the ridge solution is W = Z M Z^T. So
//   |w_i|^2       = z_i H z_i^T,  where H = M G M,
//   w_i^m . w_k^v = z_i^m T z_k^v^T,  where T = M_m (Z_m^T Z_v) M_v,
//   the reconstruction terms = beta tr(M G),
// and the cosines of n-wide rows of W are products of d-wide rows. The d x d work is in float64.
namespace viewfold {
namespace {

template <class T>
struct Reconstruction {
  Reconstruction() = default;
  Reconstruction(const MatrixOf<T>& z, double ridge) {
    Matrix gram = product_tn<T>(z, z).template cast<double>();
    const Matrix identity = Matrix::Identity(gram.rows(), gram.cols());
    inverse = inverse_positive(gram + (ridge * identity));
    const Matrix explained = product(inverse, gram);
    explained_trace = explained.trace();
    z_h = product<T>(z, MatrixOf<T>(product(explained, inverse).cast<T>()));
    const VectorOf<T> squares = z_h.cwiseProduct(z).rowwise().sum();
    inverse_lengths = (squares.array() > 0).select(squares.array().rsqrt(), 0);
    scaled = inverse_lengths.asDiagonal() * z;
    scaled_gradient.setZero(z.rows(), z.cols());
    inverse_gradient.setZero(gram.rows(), gram.cols());
  }

  Matrix inverse;  // M
  double explained_trace = 0;
  MatrixOf<T> z_h;
  VectorOf<T> inverse_lengths;  // 1 / |w_i|
  MatrixOf<T> scaled;           // z_i / |w_i|
  MatrixOf<T> scaled_gradient;
  Matrix inverse_gradient;
};

template <class T>
double contrast_pair(Batch<T>& batch, std::vector<Reconstruction<T>>& views, std::size_t m,
                     std::size_t v, const MfedchOptions& options) {
  Reconstruction<T>& first = views[m];
  Reconstruction<T>& second = views[v];
  const Matrix cross = product_tn<T>(batch.z[m], batch.z[v]).template cast<double>();
  const Matrix left = product(first.inverse, cross);
  const MatrixOf<T> coupling = product(left, second.inverse).template cast<T>();
  const MatrixOf<T> anchors = product<T>(first.scaled, coupling);
  MatrixOf<T> anchor_gradient = MatrixOf<T>::Zero(anchors.rows(), anchors.cols());
  const double loss = info_nce(anchors, second.scaled, options.tau_structure,
                               options.structure_weight.value_or(kMfedchStructureWeight),
                               anchor_gradient, second.scaled_gradient, batch.groups);

  multiply<T>(anchor_gradient, Op::plain, coupling, Op::transpose, first.scaled_gradient, 1, 1);
  const Matrix coupling_gradient =
      product_tn<T>(first.scaled, anchor_gradient).template cast<double>();
  const Matrix left_gradient = product(coupling_gradient, second.inverse);
  first.inverse_gradient += product_nt(left_gradient, cross);
  second.inverse_gradient += product_tn(left, coupling_gradient);
  const MatrixOf<T> cross_gradient = product(first.inverse, left_gradient).template cast<T>();
  multiply<T>(batch.z[v], Op::plain, cross_gradient, Op::transpose, batch.gradient[m], 1, 1);
  multiply<T>(batch.z[m], Op::plain, cross_gradient, Op::plain, batch.gradient[v], 1, 1);
  return loss;
}

/// Carries the gradients of `scaled` and of M back to Z. `trace_weight` multiplies tr(M G).
template <class T>
void backpropagate(const Reconstruction<T>& view, const MatrixOf<T>& z, double ridge,
                   double trace_weight, MatrixOf<T>& gradient) {
  // Twice the gradient with respect to |w_i|^2.
  const VectorOf<T> norm_gradient = -view.scaled_gradient.cwiseProduct(view.scaled)
                                         .rowwise()
                                         .sum()
                                         .cwiseProduct(view.inverse_lengths.cwiseAbs2());
  gradient += view.inverse_lengths.asDiagonal() * view.scaled_gradient;
  gradient += norm_gradient.asDiagonal() * view.z_h;
  const Matrix h_gradient =
      product_tn<T>(z, MatrixOf<T>(norm_gradient.asDiagonal() * z)).template cast<double>() / 2;
  // H = M - r M^2 and tr(M G) = d - r tr(M). Only the symmetric part of M's gradient counts.
  Matrix inverse_gradient =
      view.inverse_gradient + h_gradient - (2 * ridge * product(h_gradient, view.inverse));
  inverse_gradient.diagonal().array() -= trace_weight * ridge;
  const Matrix gram_gradient = -product(view.inverse, product(inverse_gradient, view.inverse));
  multiply<T>(z, Op::plain, MatrixOf<T>((gram_gradient + gram_gradient.transpose()).cast<T>()),
              Op::plain, gradient, 1, 1);
}

}  // namespace

template <class T>
double structure_head(Batch<T>& batch, const MfedchOptions& options) {
  const double ridge = options.beta / options.alpha;
  const double trace_weight = options.structure_weight.value_or(kMfedchStructureWeight) *
                              options.beta / static_cast<double>(batch.rows());
  std::vector<Reconstruction<T>> views(batch.z.size());
  parallel_for(std::ssize(views), [&](Index m) { views[m] = {batch.z[m], ridge}; });
  double loss = 0;
  for (std::size_t m = 0; m < views.size(); ++m) {
    loss += trace_weight * views[m].explained_trace;
    for (std::size_t v = m + 1; v < views.size(); ++v) {
      loss += contrast_pair(batch, views, m, v, options);
    }
  }
  parallel_for(std::ssize(views), [&](Index m) {
    backpropagate(views[m], batch.z[m], ridge, trace_weight, batch.gradient[m]);
  });
  return loss;
}

template double structure_head(Batch<float>&, const MfedchOptions&);
template double structure_head(Batch<double>&, const MfedchOptions&);

}  // namespace viewfold
