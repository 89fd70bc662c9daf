#include "data/preprocess.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/effects.hpp"
#include "data/holes.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

struct StepEntry {
  std::string_view view;  // empty where the list goes by position
  Step step;
};

std::optional<std::vector<StepEntry>> step_entries(std::string_view text) {
  std::vector<StepEntry> entries;
  for (std::size_t first = 0; first <= text.size();) {
    const std::string_view entry = text.substr(first, text.find(',', first) - first);
    const std::size_t name = entry.rfind('=') + 1;
    const auto* found = std::find(kStepNames.begin(), kStepNames.end(), entry.substr(name));
    if (found == kStepNames.end() || (first > 0 && entries.front().view.empty() != (name < 2))) {
      return std::nullopt;
    }
    entries.push_back({entry.substr(0, std::max<std::size_t>(name, 1) - 1),
                       static_cast<Step>(found - kStepNames.begin())});
    first += entry.size() + 1;
  }
  return entries;
}

/// Changes one row's values in place. `column(at)` says where each lies.
template <class Column>
void step_row(const Preprocessor& preprocessor, Eigen::Map<Vector> row, Column column) {
  const Step step = preprocessor.step;
  const auto known = [&]() -> Vector { return row.array().isNaN().select(0, row); };
  if (step == Step::sqrt || step == Step::sqrt_tfidf) {
    row = row.array().sign() * row.array().abs().sqrt();
  } else if (step == Step::log) {
    row = row.array().sign() * row.array().abs().log1p();
  } else if (step == Step::clr) {
    row = (row / preprocessor.pseudocount).array().log1p();
    row.array() -= known().sum() / static_cast<double>(row.size() - row.array().isNaN().count());
  }
  if (preprocessor.idf.size() > 0) {
    for (Index at = 0; at < row.size(); ++at) {
      row(at) *= preprocessor.idf(column(at));
    }
    if (const double length = known().stableNorm(); length > 0) {
      row /= length;
    }
  }
}

void refuse_negative(const View& view) {
  for (Index row = 0; row < view.rows(); ++row) {
    for_each_in_row(view, row, [&](Index col, double value) {
      if (value < 0) {
        fail("view '{}' has {} at row {}, column {}, but clr needs counts or shares", view.name,
             value, row + 1, col + 1);
      }
    });
  }
}

template <class T>
View stepped_rows(const Preprocessor& preprocessor, const View& view) {
  require_memory(sizeof(T) * static_cast<double>(view.rows()) * static_cast<double>(view.cols()),
                 fmt::format("preprocessing view '{}'", view.name));
  const Matrix regressors = regressors_of(preprocessor.covariates, view);
  MatrixOf<T> result(view.rows(), view.cols());
  parallel_ranges(view.rows(), 1 + ((Index{1} << 16) / view.cols()), [&](Range rows) {
    Vector values(view.cols());
    const Matrix effects =
        regressors.cols() > 0
            ? product(regressors.middleRows(rows.first, rows.count), preprocessor.effects)
            : Matrix();
    for (Index row = rows.first; row < rows.end(); ++row) {
      values.setZero();
      for_each_in_row(view, row, [&](Index col, double value) { values(col) = value; });
      step_row(preprocessor, {values.data(), values.size()}, std::identity());
      if (effects.size() > 0) {
        values -= effects.row(row - rows.first);
      }
      result.row(row) = values.cast<T>();
    }
  });
  return result;
}

}  // namespace

bool is_list_of_steps(std::string_view text) { return step_entries(text).has_value(); }

std::vector<Step> steps_for(std::string_view text, const Views& views) {
  const std::vector<StepEntry> entries = step_entries(text).value_or(std::vector<StepEntry>());
  std::vector<Step> steps(views.size(), Step::none);
  if (entries.at(0).view.empty() && entries.size() > 1 && entries.size() != views.size()) {
    fail("preprocess has {} values for {} views; give one value, or one per view", entries.size(),
         views.size());
  }
  for (std::size_t m = 0; entries.front().view.empty() && m < views.size(); ++m) {
    steps[m] = entries[m % entries.size()].step;
  }
  for (const StepEntry& entry : entries) {
    std::size_t m = 0;
    while (m < views.size() && view_name(views, m) != entry.view) {
      ++m;
    }
    if (m < views.size()) {
      steps[m] = entry.step;
    } else if (!entry.view.empty()) {
      fail("preprocess is given for '{}', but there is no view of that name", entry.view);
    }
  }
  return std::ranges::count(steps, Step::none) == std::ssize(steps) ? std::vector<Step>() : steps;
}

Vector nonzero_counts(const View& view) {
  Vector counts = Vector::Zero(view.cols());
  for (Index row = 0; row < view.rows(); ++row) {
    for_each_in_row(view, row,
                    [&](Index col, double value) { counts(col) += std::abs(value) > 0 ? 1 : 0; });
  }
  return counts;
}

Preprocessor learn_step(Step step, const View& view) {
  Preprocessor learned{.step = step};
  if (step == Step::clr) {
    learned.pseudocount = 1;
    for (Index row = 0; row < view.rows(); ++row) {
      for_each_in_row(view, row, [&](Index /*col*/, double value) {
        learned.pseudocount =
            value > 0 ? std::min(learned.pseudocount, value) : learned.pseudocount;
      });
    }
  } else if (is_learned(step)) {
    const Holes holes = Holes::of(view, view.name);
    const Vector known = holes.missing.any()
                             ? holes.counts
                             : Vector::Constant(view.cols(), static_cast<double>(view.rows()));
    learned.idf = 1 + ((1 + known.array()) / (1 + nonzero_counts(view).array())).log();
  }
  if (view.covariates) {
    View stepped = after_step(learned, view);
    stepped.covariates = view.covariates;
    learn_effects(learned, stepped);
  }
  return learned;
}

View after_step(const Preprocessor& preprocessor, const View& view) {
  if (preprocessor.step == Step::none && preprocessor.covariates.empty()) {
    return view;
  }
  Holes::of(view, view.name);  // a step could turn infinity into NaN
  if (preprocessor.step == Step::clr) {
    refuse_negative(view);
  }
  View result;
  if (view.is_sparse() && preprocessor.step != Step::clr && preprocessor.covariates.empty()) {
    SparseMatrix matrix = *view.sparse();
    for (Index row = 0; row < matrix.rows(); ++row) {
      const std::int64_t first = matrix.starts[row];
      step_row(preprocessor, {matrix.values.data() + first, matrix.starts[row + 1] - first},
               [&](Index at) { return matrix.columns[first + at]; });
    }
    result = std::move(matrix);
  } else {
    result = (view.is_float32() ? stepped_rows<float> : stepped_rows<double>)(preprocessor, view);
  }
  return view.named_like_this(std::move(result));
}

View completed(const Preprocessor& preprocessor, const View& view) {
  const View stepped = after_step(preprocessor, view);
  return is_finite(stepped) ? stepped : filled(stepped, preprocessor.mean);
}

void undo_preprocessor(const Preprocessor& preprocessor, const View& given, Block rows) {
  const Eigen::ArrayXd scale = preprocessor.scale.array();
  rows.array().rowwise() *= (scale > 0).select(scale.inverse(), 0).transpose().eval();
  rows.rowwise() += preprocessor.mean.transpose();
  if (!preprocessor.covariates.empty()) {
    rows += product(regressors_of(preprocessor.covariates, given), preprocessor.effects);
  }
  if (preprocessor.step == Step::sqrt) {
    rows.array() *= rows.array().abs();
  } else if (preprocessor.step == Step::log) {
    rows.array() = rows.array().sign() * rows.array().abs().expm1();
  }
}

}  // namespace viewfold
