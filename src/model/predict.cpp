#include <algorithm>
#include <atomic>

#include "base/fail.hpp"
#include "data/presence.hpp"
#include "graph/neighbours.hpp"
#include "linalg/products.hpp"
#include "model/embed.hpp"
#include "model/head.hpp"

namespace viewfold {
namespace {

Predictions by_vote(const Model& model, const Views& data, Index neighbours, bool with_shares) {
  const Labels& labels = model.reference_labels;
  if (labels.empty()) {
    fail("{}",
         model.head.empty()
             ? "this model cannot predict: it was fitted without labels, or with reference_rows = 0"
             : "this model holds no training rows to vote; leave the number of neighbours out, or "
               "fit it with head=knn");
  }
  if (neighbours < 1 || neighbours > labels.size()) {
    fail("the number of neighbours must be from 1 to the model's {} reference rows, not {}",
         labels.size(), neighbours);
  }
  const Views matched = model.match(data);
  std::vector<Matrix> same_views(matched.size());
  for (std::size_t m = 0; m < matched.size(); ++m) {
    if (!matched[m].absent()) {
      same_views[m] = model.views[m].reference;
    }
  }
  const Matrix queries = model.fuse(model.transform_views(matched));
  return vote(nearest(queries, model.fuse(same_views), neighbours), labels, with_shares);
}

/// One view's share of the head's outputs.
class Contribution {
 public:
  /// The view's rows of `head.weights` start at `first`.
  Contribution(const Model& model, std::size_t m, const View& rows, const LinearHead& head,
               Index first, bool fill)
      : view_(model.views[m]),
        head_(head),
        first_(first),
        rows_(rows_for(view_, rows, fill)),
        embedder_(model, m, rows_) {
    embedder_.without_unit_rows();
  }

  [[nodiscard]] Matrix of(Range rows) const {
    if (head_.weights.size() == 0) {
      return head_.gain * embedder_.embed(rows);
    }
    const auto weights = head_.weights.middleRows(first_, view_.component_count());
    Matrix outputs(rows.count, weights.cols());
    if (view_.weights.size() == 0) {
      rows_.project<double>(rows, weights, outputs);  // raw's embedding is as wide as the data
    } else {
      multiply<double>(embedder_.embed(rows), Op::plain, weights, Op::plain, outputs);
    }
    return head_.gain * outputs;
  }

 private:
  const ViewModel& view_;
  const LinearHead& head_;
  Index first_;
  ScaledView rows_;
  Embedder embedder_;
};

/// The head's outputs, from whichever views each row has.
class HeadOutputs {
 public:
  HeadOutputs(const Model& model, const Views& matched, bool fill) {
    const Head& head = model.head;
    Matrix presence = fill ? presence_of(matched) : Matrix();
    if (presence.size() == 0) {  // one row stands for all
      presence = Matrix::NullaryExpr(1, std::ssize(matched),
                                     [&](Index m) { return matched[m].absent() ? 0.0 : 1.0; });
    }
    const Eigen::ArrayXd counts = presence.rowwise().sum();
    const bool by_shares = head.shares.size() > 0;
    by_fused_ = (counts >= (by_shares ? 2 : static_cast<double>(matched.size()))).cast<double>();
    const Vector fused =
        by_shares ? by_fused_.cwiseProduct(share_factors(presence, head.shares)) : by_fused_;
    const Vector pooled = (1 - by_fused_.array()) / (1 + ((counts - 1).max(0) * head.redundancy));
    bias_ = head.fused.gain * head.fused.bias;
    Index first = 0;
    for (Index m = 0; m < presence.cols(); ++m) {
      const auto add = [&](const LinearHead& own, Index from, Vector bias, const Vector& factors) {
        if (Vector used = factors.cwiseProduct(presence.col(m)); !used.isZero(0)) {
          terms_.push_back({{model, static_cast<std::size_t>(m), matched[m], own, from, fill},
                            std::move(bias),
                            std::move(used)});
        }
      };
      // Where the embedding is the prediction, each view's part is centred by its own bias.
      const Vector centring = by_shares && head.fused.weights.size() == 0
                                  ? Vector(head.fused.gain * head.views.at(m).bias)
                                  : Vector::Zero(bias_.size());
      bias_ -= centring;
      add(head.fused, first, centring, fused);
      first += model.fusion == Fusion::concat ? model.views[m].component_count() : 0;
      if (!head.views.empty()) {
        add(head.views[m], 0, head.views[m].gain * head.views[m].bias, pooled);
      }
    }
  }

  [[nodiscard]] Matrix of(Range rows) const {
    const auto at = [&](const Vector& factors, Index row) {
      return factors(factors.size() > 1 ? rows.first + row : 0);
    };
    Matrix outputs(rows.count, bias_.size());
    for (Index row = 0; row < rows.count; ++row) {
      outputs.row(row) = at(by_fused_, row) * bias_;
    }
    for (const Term& term : terms_) {
      const Matrix own = term.part.of(rows);
      for (Index row = 0; row < rows.count; ++row) {
        outputs.row(row) += at(term.factors, row) * (own.row(row) + term.bias.transpose());
      }
    }
    return outputs;
  }

 private:
  struct Term {
    Contribution part;
    Vector bias;
    Vector factors;  // per row
  };

  std::vector<Term> terms_;
  Vector by_fused_;  // per row, 1 if the fused head serves it, and 0 if its views' own are pooled
  Vector bias_;
};

Predictions by_head(const Model& model, const Views& data, bool with_probabilities) {
  const Head& head = model.head;
  const Views matched = model.match(data);
  const Index rows = std::ranges::find_if_not(matched, &View::absent)->rows();
  const Index classes = head.classes.class_count();
  require_memory(with_probabilities ? 8.0 * static_cast<double>(rows * classes) : 0,
                 "the probabilities");
  Predictions all{std::vector<std::int32_t>(classes > 0 ? rows : 0),
                  Vector(classes == 0 || head.classes.numeric() ? rows : 0),
                  Matrix(with_probabilities ? rows : 0, classes)};
  const auto store = [&](Range part, const Predictions& own) {
    std::ranges::copy(own.codes, all.codes.begin() + (classes > 0 ? part.first : 0));
    if (own.means.size() > 0) {
      all.means.segment(part.first, part.count) = own.means;
    }
    if (with_probabilities) {
      all.probabilities.middleRows(part.first, part.count) = own.probabilities;
    }
  };
  const Index block = std::clamp<Index>((Index{1} << 18) / head.baseline.size(), 16, 1024);
  filling_if_needed(model, matched, [&](bool fill) {
    const HeadOutputs source(model, matched, fill);
    std::atomic<bool> finite = true;
    Stage stage("predict", rows);
    parallel_ranges(rows, block, [&](Range part) {
      Matrix outputs = finite ? source.of(part) : Matrix();
      if (outputs.size() == 0 || !outputs.allFinite()) {
        finite = false;
        return;
      }
      store(part, predictions_from(head, std::move(outputs), with_probabilities));
      stage.advance(part.count);
    });
    return finite.load();
  });
  return all;
}

}  // namespace

Predictions Model::predict(const Views& data, std::optional<Index> neighbours,
                           const Control& control) const {
  const RunScope scope(control);
  return neighbours || head.empty() ? by_vote(*this, data, neighbours.value_or(voters), false)
                                    : by_head(*this, data, false);
}

Predictions Model::predict_proba(const Views& data, std::optional<Index> neighbours,
                                 const Control& control) const {
  const RunScope scope(control);
  if (neighbours || head.empty()) {
    return by_vote(*this, data, neighbours.value_or(voters), true);
  }
  if (head.classes.empty()) {
    fail("this model predicts numbers, which have no probabilities; fit it with target=classes");
  }
  return by_head(*this, data, true);
}

}  // namespace viewfold
