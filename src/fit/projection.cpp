#include "fit/projection.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "data/presence.hpp"
#include "fit/describe.hpp"
#include "heads/held_out.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

/// The embedding as a head sees it: before any scaling to unit rows, and for raw on the compact
/// form of a wide view where that is narrow enough to be given a covariance.
class HeadInputs {
 public:
  /// `classes` may have more than the projection has seen.
  HeadInputs(const Projection& projection, const Labels& classes, bool per_view)
      : projection_(projection),
        model_(projection.model),
        data_(*projection.data),
        per_view_(per_view && data_.view_count() > 1),
        raw_(model_.views.front().weights.size() == 0),
        compact_(raw_ && data_.rows() <= kWidestCovariance),
        targets_(HeadTargets::of(data_.labels(), classes, data_.supervision.numbers,
                                 data_.supervision.weights)),
        presence_(data_.presence()) {
    for (std::size_t m = 0; m < data_.view_count(); ++m) {
      own_.push_back(compact_ ? Embedder(model_, m, data_.compact(m)) : projection.embedder(m));
      own_.back().without_unit_rows();
      widths_.push_back(compact_ ? data_.compact(m).cols() : model_.views[m].component_count());
    }
  }

  [[nodiscard]] Parts<Matrix> of_own(RowSet rows) const { return parts(own_, rows, presence_); }

  [[nodiscard]] Vector shares() const {
    const Index views = std::ssize(model_.views);
    return Vector::Constant(views, 1 / static_cast<double>(views));
  }

  [[nodiscard]] Parts<Matrix> of_new(const Views& views) const {
    std::vector<Embedder> embedders;
    for (std::size_t m = 0; m < views.size(); ++m) {
      embedders.emplace_back(model_, m, preprocessed(model_.views[m].preprocessor, views[m]))
          .without_unit_rows();
    }
    return parts(embedders, Range{0, views.front().rows()}, presence_of(views));
  }

  [[nodiscard]] Parts<HeadMoments> moments() const {
    const Index outputs = std::max<Index>(targets_.classes, 2);
    require_memory(12 * 8 * static_cast<double>(outputs) * static_cast<double>(fused_width()),
                   fmt::format("a head of {} outputs on {} columns", outputs, fused_width()));
    bool tall = data_.supervision.weights.size() == 0 && presence_.size() == 0 &&
                data_.labels().unlabelled_count() == 0;
    for (std::size_t m = 0; m < data_.view_count(); ++m) {
      tall = tall && !data_.is_wide(m);
    }
    const bool from_gram = tall && (raw_ ? fused_width() <= kWidestCovariance || !data_.has_rows()
                                         : projection_.gram_is_enough());
    Parts<HeadMoments> all = from_gram ? by_gram() : by_rows();
    for (std::size_t m = 0; raw_ && m < data_.view_count(); ++m) {
      const auto features = static_cast<double>(data_.feature_count(m));
      all.front().features = features + (m > 0 ? all.front().features : 0);
      if (per_view_) {
        all[m + 1].features = features;
      }
    }
    return all;
  }

  /// States a head on compact coordinates on the views' own columns.
  void expand(Head& head) const {
    if (!compact_) {
      return;
    }
    Matrix fused(0, head.baseline.size());
    const std::vector<Range> columns = side_by_side(widths_);
    for (std::size_t m = 0; m < columns.size(); ++m) {
      const Matrix own =
          data_.expand(m, head.fused.weights.middleRows(columns[m].first, columns[m].count));
      fused.conservativeResize(fused.rows() + own.rows(), Eigen::NoChange);
      fused.bottomRows(own.rows()) = own;
      if (per_view_) {
        head.views[m].weights = data_.expand(m, std::move(head.views[m].weights));
      }
    }
    head.fused.weights = std::move(fused);
  }

 private:
  [[nodiscard]] Index fused_width() const {
    return model_.fusion == Fusion::concat ? side_by_side(widths_).back().end() : widths_.front();
  }

  /// Anything with a matrix per view that fuses as the embeddings do.
  [[nodiscard]] Parts<Matrix> with_fused(std::vector<Matrix> views) const {
    Model plain;
    plain.fusion = model_.fusion;
    Parts<Matrix> all{plain.fuse(views)};
    if (per_view_) {
      std::ranges::move(views, std::back_inserter(all));
    }
    return all;
  }

  /// As Head::shares says; a view's own part is NaN in a row that lacks it.
  [[nodiscard]] Parts<Matrix> parts(const std::vector<Embedder>& embedders, RowSet rows,
                                    const Matrix& all_presence) const {
    Matrix presence(all_presence.size() > 0 ? rows.size() : 0, all_presence.cols());
    for (Index at = 0; at < presence.rows(); ++at) {
      presence.row(at) = all_presence.row(rows[at]);
    }
    std::vector<Matrix> views;
    for (const Embedder& embedder : embedders) {
      views.push_back(embedder.embed(rows));
      set_absent(views.back(), presence, std::ssize(views) - 1, 0);
    }
    Parts<Matrix> all = with_fused(std::move(views));
    if (presence.size() > 0) {
      all.front().array().colwise() *= share_factors(presence, shares()).array();
    }
    for (Index part = 1; part < std::ssize(all); ++part) {
      set_absent(all[part], presence, part - 1, std::nan(""));
    }
    return all;
  }

  [[nodiscard]] Parts<HeadMoments> by_rows() const {
    if (raw_ && *std::ranges::max_element(widths_) > kWidestCovariance) {
      return by_view_sums();
    }
    const Index width = std::min(fused_width(), kWidestCovariance);
    const Index blocks = ceil_div(data_.rows(), std::max<Index>(1024, targets_.classes));
    const auto merge = [](Parts<HeadMoments>& total, const Parts<HeadMoments>& more) {
      total.resize(more.size());
      for (std::size_t part = 0; part < more.size(); ++part) {
        total[part].add(more[part]);
      }
    };
    return parallel_fold(
        blocks, fold_parts(width * (width + targets_.classes)), Parts<HeadMoments>(),
        [&](Parts<HeadMoments>& total, Index block) {
          const Range rows = even_part(data_.rows(), blocks, block);
          Parts<HeadMoments> own;
          for (const Matrix& part : of_own(rows)) {
            own.push_back(HeadMoments::of(part, targets_.take_rows(rows)));
          }
          merge(total, own);
        },
        merge);
  }

  /// All but the products, from sums over the views' own columns, with rows times `factors`.
  [[nodiscard]] Parts<HeadMoments> from_column_sums(const Vector& factors = {}) const {
    HeadTargets targets = targets_;
    if (!data_.has_rows()) {
      targets.weights = data_.class_counts();  // each "row" is the mean of a class
    }
    const Vector totals = product(targets.mix(), Matrix::Ones(targets.weights.size(), 1));
    if (factors.size() > 0) {
      targets.weights.array() *= factors.array();
    }
    const SparseMatrix mix = targets.mix();
    std::vector<Matrix> sums;
    for (std::size_t m = 0; m < data_.view_count(); ++m) {
      const ScaledView rows =
          compact_ && data_.has_rows() ? data_.compact(m) : data_.rows_or_means(m);
      const Matrix own = rows.combine(mix, {0, mix.rows()});
      sums.push_back(raw_ ? own : product(own, model_.views[m].weights));
    }
    Parts<HeadMoments> all;
    for (Matrix& part : with_fused(std::move(sums))) {
      const auto features = static_cast<double>(part.cols());
      all.push_back({.totals = totals, .sums = std::move(part), .features = features});
    }
    return all;
  }

  /// For raw on a view too wide to be made dense.
  [[nodiscard]] Parts<HeadMoments> by_view_sums() const {
    Parts<HeadMoments> all = from_column_sums();
    Vector factors = Vector::Ones(data_.rows());
    if (presence_.size() > 0) {
      factors = share_factors(presence_, shares());
      all.front() = std::move(from_column_sums(factors).front());
    }
    for (Index m = 0; m < std::ssize(model_.views); ++m) {
      const Vector squares = data_.view(m).row_squares().cwiseProduct(targets_.weights);
      all.front().squares += squares.dot(factors.cwiseAbs2());
      if (per_view_) {
        all[m + 1].squares = squares.sum();
      }
      if (per_view_ && presence_.size() > 0) {
        all[m + 1].totals = product(targets_.mix(), Matrix(presence_.col(m)));
      }
    }
    return all;
  }

  [[nodiscard]] Parts<HeadMoments> by_gram() const {
    const Matrix& gram = data_.gram();
    const std::vector<Range> columns = data_.compact_columns();
    Parts<HeadMoments> all = from_column_sums();
    const auto finish = [&](HeadMoments& part, ConstBlock products, const Matrix& weights) {
      part.products = raw_ ? Matrix(products) : congruent(products, weights);
      part.squares = part.products.trace();
      if (part.products.rows() > kWidestCovariance) {
        part.products = {};
      }
    };
    Matrix stacked = Matrix::Zero(raw_ ? 0 : gram.rows(), fused_width());
    for (std::size_t m = 0; m < columns.size(); ++m) {
      const auto [first, count] = columns[m];
      const Matrix& weights = model_.views[m].weights;
      if (!raw_) {
        const Index left = model_.fusion == Fusion::concat ? side_by_side(widths_)[m].first : 0;
        stacked.block(first, left, count, weights.cols()) = weights;
      }
      if (per_view_) {
        finish(all[m + 1], gram.block(first, first, count, count), weights);
      }
    }
    finish(all.front(), gram, stacked);
    return all;
  }

  const Projection& projection_;
  const Model& model_;
  TrainingSet& data_;
  bool per_view_;
  bool raw_;
  bool compact_;
  HeadTargets targets_;
  Matrix presence_;
  std::vector<Embedder> own_;
  std::vector<Index> widths_;
};

/// Whether new rows will lie otherwise in the embedding than its own training rows do. That takes
/// few rows a column, or fewer still if the method has not seen the labels.
bool can_overfit(const Projection& projection) {
  const Model& model = projection.model;
  const MethodInfo& method = method_info(model.method);
  Index columns = 0;
  for (const ViewModel& view : model.views) {
    columns +=
        view.is_linear() ? (view.preprocessor.scale.array() > 0).count() : view.weights.rows();
  }
  const bool can_refit = projection.data->has_rows() || method.from_moments;
  return can_refit && model.views.front().weights.size() > 0 &&
         model.summary.n_samples < (method.needs_labels ? 20 : 2) * columns;
}

/// A fold may allow fewer components than the whole.
std::optional<Projection> refitted(const HeldOutSource& source, const std::vector<Index>& without,
                                   Settings settings) {
  try {
    return source.refit(without, settings);
  } catch (const TooLarge&) {
    throw;  // or else the head would depend on the memory
  } catch (const InputError&) {
    return std::exchange(settings["n_components"], {}) == Value()
               ? std::nullopt
               : refitted(source, without, std::move(settings));
  }
}

}  // namespace

Embedder Projection::embedder(std::size_t m) const {
  const auto found = shortcuts.find(m);
  return found == shortcuts.end() ? Embedder(model, m, data->rows_or_means(m))
                                  : Embedder(model, found->second.weights, found->second.rows);
}

bool Projection::gram_is_enough() const {
  // Without shrinkage the weights can be so large that the Gram matrix has too few digits.
  bool enough = data->has_whole_gram() && !is_barely_shrunk(model);
  for (std::size_t m = 0; m < data->view_count(); ++m) {
    enough = enough && !data->is_wide(m) && model.views[m].is_linear();
  }
  return enough || !data->has_rows();
}

void add_head(Projection& projection, const HeldOutSource& source, bool per_view) {
  TrainingSet& data = *projection.data;
  const Supervision& supervision = data.supervision;
  const HeadInputs inputs(projection, data.labels(), per_view);
  const auto given = [&](const std::vector<Index>& rows) {
    return source.rows.take_rows(rows).views;
  };
  HeadSample sample{.targets = HeadTargets::of(source.rows.labels, data.labels(),
                                               supervision.numbers, supervision.weights),
                    .draw =
                        [&](Index most) {
                          return data.has_rows()
                                     ? sample_labelled(data.labels(), supervision.groups, most)
                                     : index_run(0, std::min(most, source.rows.rows()));
                        },
                    .embed =
                        [&](const std::vector<Index>& rows) {
                          return data.has_rows() ? inputs.of_own(rows) : inputs.of_new(given(rows));
                        }};
  // Moments say too little where rows lack views or labels, so then the sample alone teaches.
  const bool by_sample =
      !data.has_rows() &&
      (data.lacks_views() || std::llround(data.class_counts().sum()) < data.rows());
  const auto moments_of = [&](const HeadInputs& own, const std::vector<Index>& without) {
    if (!by_sample) {
      return own.moments();
    }
    const std::vector<Index> rows = all_but(without, source.rows.rows());
    Parts<HeadMoments> all;
    for (const Matrix& part : own.of_new(given(rows))) {
      all.push_back(HeadMoments::of(part, sample.targets.take_rows(rows)));
    }
    return all;
  };
  if (can_overfit(projection)) {
    // What the labels stand for is settled on all of them, and a fold may lack a weighted class.
    Settings settings = projection.model.settings;
    settings["target"] = supervision.numbers ? "numbers" : "classes";
    settings["class_weight"] = "none";
    sample.refit = [&, settings](const std::vector<Index>& rows) -> std::optional<HeadFold> {
      const std::optional<Projection> fold = refitted(source, rows, settings);
      if (!fold) {
        return std::nullopt;
      }
      const HeadInputs own(*fold, data.labels(), per_view);
      return HeadFold{moments_of(own, rows), own.of_new(given(rows))};
    };
  }
  TrainedHead trained = train_head(data, moments_of(inputs, {}), sample);
  inputs.expand(trained.head);
  if (data.lacks_views() && !trained.head.views.empty()) {
    trained.head.shares = inputs.shares();
  }
  projection.model.head = std::move(trained.head);
  projection.held_out = std::move(trained.held_out);
}

}  // namespace viewfold
