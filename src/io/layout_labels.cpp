#include <algorithm>
#include <cmath>

#include "io/layout.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

bool has_side(const Variable& variable, Index samples) {
  return variable.numbers.rows() == samples || variable.numbers.cols() == samples;
}

template <class T>
bool some_repeat(std::vector<T> items) {
  std::sort(items.begin(), items.end());
  return items.front() != items.back() &&
         std::adjacent_find(items.begin(), items.end()) != items.end();
}

bool named_like_labels(const Variable& variable) { return means_labels(variable.base_name()); }

/// Text or whole numbers that fall into classes.
bool holds_classes(const Variable& variable) {
  if (variable.length() < 2 || means_splits(variable.base_name())) {
    return false;
  }
  if (!variable.texts.empty()) {
    return some_repeat(variable.texts);
  }
  const Matrix all = variable.numbers.to_dense();
  std::vector<double> values(all.data(), all.data() + all.size());
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return !values.empty() &&
         std::all_of(values.begin(), values.end(), [](double x) { return x == std::floor(x); }) &&
         some_repeat(values);
}

bool holds_splits(const Variable& variable, Index samples) {
  const bool named = means_splits(variable.base_name());
  if (!has_side(variable, samples) || variable.numbers.is_sparse() || !named) {
    return false;
  }
  const Matrix codes = by_sample(variable, samples);
  return (codes.array() == 0 || codes.array() == 1 || codes.array() == 2).all() &&
         (codes.array() == 1).colwise().any().all() && (codes.array() == 2).colwise().any().all();
}

void refuse_wrong_length(const VariableList& unused, Index samples) {
  for (const Variable* variable : unused) {
    // A list of the classes' names has no repeats.
    if (named_like_labels(*variable) && holds_classes(*variable)) {
      fail("{} looks like labels, but the views have {} samples", variable->describe(), samples);
    }
  }
}

}  // namespace

Matrix by_sample(const Variable& variable, Index samples) {
  const View& numbers = variable.numbers;
  const bool turn = numbers.rows() != samples && (numbers.cols() == samples || numbers.rows() == 1);
  return (turn ? numbers.transposed() : numbers).to_dense();
}

bool is_one_hot(const Matrix& rows) {
  return rows.cols() > 1 && (rows.array() == 0 || rows.array() == 1).all() &&
         (rows.rowwise().sum().array() == 1).all();
}

bool same_contents(const Variable& first, const Variable& second) {
  if (first.numbers.absent() || second.numbers.absent()) {
    return !first.texts.empty() && first.texts == second.texts;
  }
  const Matrix one = by_sample(first, first.length());
  const Matrix other = by_sample(second, second.length());
  return std::equal(one.data(), one.data() + one.size(), other.data(), other.data() + other.size(),
                    [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

std::set<Index> label_lengths(const Variables& variables, bool strict) {
  std::set<Index> named;
  std::set<Index> unnamed;
  for (const Variable& variable : variables) {
    const bool names_samples = !variable.texts.empty() && means_sample_names(variable.base_name());
    if (variable.length() > 1 && (named_like_labels(variable) || names_samples)) {
      named.insert(variable.length());
    } else if (!strict && holds_classes(variable)) {
      unnamed.insert(variable.length());
    } else if (variable.is_matrix() && named_like_labels(variable)) {
      const Index longer = std::max(variable.numbers.rows(), variable.numbers.cols());
      if (!variable.numbers.is_sparse() && is_one_hot(by_sample(variable, longer))) {
        named.insert(longer);
      }
    }
  }
  return named.empty() ? unnamed : named;
}

VariableList label_candidates(const VariableList& unused, Index samples) {
  VariableList named;
  VariableList unnamed;
  for (const Variable* variable : unused) {
    if (named_like_labels(*variable)) {
      if (variable->length() == samples ||
          (has_side(*variable, samples) && is_one_hot(by_sample(*variable, samples)))) {
        named.push_back(variable);
      }
    } else if (variable->length() == samples && holds_classes(*variable)) {
      unnamed.push_back(variable);
    }
  }
  VariableList found = named.empty() ? unnamed : named;
  if (found.empty()) {
    refuse_wrong_length(unused, samples);
  } else if (std::all_of(found.begin() + 1, found.end(), [&](const Variable* other) {
               return same_contents(*found.front(), *other);
             })) {
    found.resize(1);
  }
  return found;
}

const Variable* find_splits(const VariableList& unused, Index samples) {
  const auto fits = [&](const Variable* variable) { return holds_splits(*variable, samples); };
  return std::count_if(unused.begin(), unused.end(), fits) == 1
             ? *std::find_if(unused.begin(), unused.end(), fits)
             : nullptr;
}

const Variable* find_sample_names(const Variables& variables, Index samples) {
  for (const Variable& variable : variables) {
    if (std::ssize(variable.texts) == samples && means_sample_names(variable.base_name()) &&
        !some_repeat(variable.texts)) {
      return &variable;
    }
  }
  return nullptr;
}

bool is_annotation(const Variable& variable) {
  if (variable.numbers.absent() || variable.numbers.is_sparse()) {
    return variable.numbers.absent();
  }
  if (!variable.is_matrix()) {
    return named_like_labels(variable) || holds_classes(variable);
  }
  const Index longer = std::max(variable.numbers.rows(), variable.numbers.cols());
  return holds_splits(variable, longer) ||
         (named_like_labels(variable) && is_one_hot(by_sample(variable, longer)));
}

}  // namespace viewfold::io
