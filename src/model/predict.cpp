#include <algorithm>
#include <atomic>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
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
  return vote(nearest(model.transform(matched), model.fuse(same_views), neighbours), labels,
              with_shares);
}

/// One view's share of the head's outputs.
class Contribution {
 public:
  /// The view's rows of `head.weights` start at `first`.
  Contribution(const Model& model, std::size_t m, const View& rows, const LinearHead& head,
               Index first)
      : view_(model.views[m]),
        head_(head),
        first_(first),
        rows_(preprocessed(view_.preprocessor, rows)),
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

/// The head's outputs from the views that are present: the parts plus the bias, over the pooling.
struct PresentViews {
  std::vector<Contribution> parts;
  Vector bias;
  double pooling = 1;
  Index rows = 0;
};

PresentViews present_views(const Model& model, const Views& matched) {
  const Head& head = model.head;
  const bool whole = std::ranges::none_of(matched, &View::absent);
  PresentViews present{.bias = whole ? Vector(head.fused.gain * head.fused.bias)
                                     : Vector::Zero(head.baseline.size())};
  Index first = 0;
  for (std::size_t m = 0; m < matched.size(); ++m) {
    if (!matched[m].absent()) {
      const LinearHead& own = whole ? head.fused : head.views.at(m);
      present.parts.emplace_back(model, m, matched[m], own, first);
      first += whole && model.fusion == Fusion::concat ? model.views[m].component_count() : 0;
      present.bias += (whole ? 0 : own.gain) * own.bias;
      present.rows = matched[m].rows();
    }
  }
  if (!whole) {
    present.pooling += static_cast<double>(present.parts.size() - 1) * head.redundancy;
  }
  return present;
}

Predictions by_head(const Model& model, const Views& data, bool with_probabilities) {
  const Head& head = model.head;
  const Views matched = model.match(data);
  const PresentViews present = present_views(model, matched);
  const Index rows = present.rows;
  const Index classes = head.classes.class_count();
  require_memory(with_probabilities ? 8.0 * static_cast<double>(rows * classes) : 0,
                 "the probabilities");
  Predictions all{std::vector<std::int32_t>(classes > 0 ? rows : 0),
                  Vector(classes == 0 || head.classes.numeric() ? rows : 0),
                  Matrix(with_probabilities ? rows : 0, classes)};
  std::atomic<bool> finite = true;
  Stage stage("predict", rows);
  parallel_ranges(
      rows, std::clamp<Index>((Index{1} << 18) / present.bias.size(), 16, 1024), [&](Range part) {
        Matrix outputs = present.bias.transpose().replicate(part.count, 1);
        for (const Contribution& view : present.parts) {
          outputs += view.of(part);
        }
        if (!outputs.allFinite()) {
          finite = false;
          return;
        }
        const Predictions own =
            predictions_from(head, outputs / present.pooling, with_probabilities);
        std::ranges::copy(own.codes, all.codes.begin() + (classes > 0 ? part.first : 0));
        if (own.means.size() > 0) {
          all.means.segment(part.first, part.count) = own.means;
        }
        if (with_probabilities) {
          all.probabilities.middleRows(part.first, part.count) = own.probabilities;
        }
        stage.advance(part.count);
      });
  check_embedded(model, matched, finite);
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
