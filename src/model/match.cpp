#include "model/match.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "archive/text.hpp"
#include "base/fail.hpp"
#include "model/needed_columns.hpp"

namespace viewfold {
namespace {

using Names = std::vector<std::string>;

std::string listing(const Model& model) {
  Names parts;
  parts.reserve(model.views.size());
  for (const ViewModel& view : model.views) {
    parts.push_back(fmt::format("'{}' ({} columns)", view.name, view.feature_count()));
  }
  return archive::listed(parts);
}

Names in_lower_case(Names names) {
  std::transform(names.begin(), names.end(), names.begin(), archive::lower_case);
  return names;
}

bool all_differ(const Names& names) {
  return std::set<std::string_view>(names.begin(), names.end()).size() == names.size();
}

/// Where each fitted column lies among the given ones, or kAbsent. Case counts only where it tells
/// two fitted columns apart.
std::vector<Index> find_columns(const Names& fitted, const Names& given) {
  const Names lower = in_lower_case(fitted);
  const bool any_case = all_differ(lower);
  std::unordered_map<std::string, Index> positions;
  for (Index column = 0; column < std::ssize(given); ++column) {
    positions.emplace(any_case ? archive::lower_case(given[column]) : given[column], column);
  }
  std::vector<Index> found;
  for (const std::string& name : any_case ? lower : fitted) {
    const auto entry = positions.extract(name);
    found.push_back(entry ? entry.mapped() : kAbsent);
  }
  return found;
}

/// False for none, and for 0, 1, ..., which a data frame makes up for any table.
bool names_tell(const Names& names) {
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column] != std::to_string(column)) {
      return true;
    }
  }
  return false;
}

/// `given` with its columns in the fitted order.
View with_fitted_columns(const ViewModel& fitted, const View& given) {
  const Names& names = given.feature_names;
  if (given.cols() != fitted.feature_count()) {
    fail("view '{}' has {} columns, but the model was fitted on {}; give it the same columns",
         fitted.name, given.cols(), fitted.feature_count());
  }
  if (!names.empty() && std::ssize(names) != given.cols()) {
    fail("view '{}' has {} columns but {} feature names", fitted.name, given.cols(), names.size());
  }
  if (names.empty() || fitted.feature_names.empty() || names == fitted.feature_names) {
    return given;
  }
  if (!all_differ(fitted.feature_names)) {
    fail("the column names of view '{}' repeat, so give it the same columns in the same order",
         fitted.name);
  }
  const std::vector<Index> order = find_columns(fitted.feature_names, names);
  if (const auto lacking = std::ranges::find(order, kAbsent); lacking != order.end()) {
    const std::set<Index> used(order.begin(), order.end());
    Index other = 0;
    while (used.contains(other)) {
      ++other;
    }
    fail("view '{}' lacks the column '{}' and has '{}' instead; give it the same columns",
         fitted.name, fitted.feature_names[lacking - order.begin()], names[other]);
  }
  View result = std::ranges::is_sorted(order) ? given : given.take_columns(order);
  result.feature_names = fitted.feature_names;
  return result;
}

/// Whether `given` names its columns, and one of the fitted ones is not among them.
bool lacks_named_columns(const ViewModel& fitted, const View& given) {
  const Names& names = given.feature_names;
  return names != fitted.feature_names && std::ssize(names) == given.cols() && names_tell(names) &&
         all_differ(fitted.feature_names) &&
         std::ranges::count(find_columns(fitted.feature_names, names), kAbsent) > 0;
}

/// Where the `needed` columns lie in a view that names its columns, or kAbsent.
std::vector<Index> find_needed(const ViewModel& fitted, const std::vector<Index>& needed,
                               const View& given) {
  const std::vector<Index> all = find_columns(fitted.feature_names, given.feature_names);
  std::vector<Index> found;
  std::ranges::transform(needed, std::back_inserter(found), [&](Index col) { return all[col]; });
  return found;
}

/// The same where a sparse model's other columns may be lacking.
View with_needed_columns(const Model& model, const ViewModel& fitted, const View& given) {
  if (!is_sparse(model) || !lacks_named_columns(fitted, given)) {
    return with_fitted_columns(fitted, given);
  }
  const std::vector<Index> needed = needed_columns(model, fitted);
  if (needed.empty() || std::ssize(needed) == fitted.feature_count()) {
    return with_fitted_columns(fitted, given);
  }
  const std::vector<Index> found = find_needed(fitted, needed, given);
  if (const auto lacking = std::ranges::find(found, kAbsent); lacking != found.end()) {
    fail("view '{}' lacks the column '{}', which is one of the {} that the model selected",
         fitted.name, fitted.feature_names[needed[lacking - found.begin()]], needed.size());
  }
  return in_fitted_places(fitted, needed, given, found);
}

/// A model that was fitted on a list knows no names, so it ignores those of a full set of views.
bool names_bind(const Model& model, const Views& data) {
  if (data.size() != model.views.size() ||
      std::ranges::all_of(data, &std::string::empty, &View::name)) {
    return true;
  }
  for (std::size_t place = 0; place < data.size(); ++place) {
    const std::string& name = model.views[place].name;
    if (name != fmt::format("view{}", place + 1) ||
        std::ranges::find(data, name, &View::name) != data.end()) {
      return true;
    }
  }
  return false;
}

class Matcher {
 public:
  Matcher(const Model& model, const Views& data)
      : model_(model), data_(data), givens_(model.views.size(), kAbsent), placed_(data.size()) {}

  void pair_by_name() {
    for (std::size_t at = 0; at < data_.size(); ++at) {
      const std::string& name = data_[at].name;
      if (!is_open(at) || name.empty()) {
        continue;
      }
      const Index place =
          std::ranges::find(model_.views, name, &ViewModel::name) - model_.views.begin();
      if (place == std::ssize(givens_)) {
        fail("the model has no view named '{}'; it has {}", name, listing(model_));
      }
      if (givens_[place] != kAbsent) {
        fail("view '{}' is given twice", name);
      }
      pair(at, place);
    }
  }

  /// Pairs a given view and a place where each fits only the other.
  void pair_by(const auto& fits) {
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (std::size_t at = 0; at < data_.size(); ++at) {
      for (std::size_t place = 0; is_open(at) && place < givens_.size(); ++place) {
        if (givens_[place] == kAbsent && fits(at, model_.views[place])) {
          pairs.emplace_back(at, place);
        }
      }
    }
    if (pairs.empty()) {
      return;
    }
    std::vector<Index> choices(data_.size());
    std::vector<Index> suitors(givens_.size());
    for (const auto& [at, place] : pairs) {
      ++choices[at];
      ++suitors[place];
    }
    for (const auto& [at, place] : pairs) {
      if (choices[at] == 1 && suitors[place] == 1) {
        pair(at, place);
      }
    }
  }

  /// Order counts when every view has its place and nothing so far contradicts it. Returns the
  /// positions that it settled.
  std::vector<Index> pair_by_order() {
    bool in_order = data_.size() == givens_.size();
    for (Index place = 0; place < std::ssize(givens_); ++place) {
      in_order = in_order && (givens_[place] == kAbsent || givens_[place] == place);
    }
    std::vector<Index> settled;
    for (Index at = 0; in_order && at < std::ssize(data_); ++at) {
      if (is_open(at)) {
        pair(at, at);
        settled.push_back(at);
      }
    }
    return settled;
  }

  [[nodiscard]] bool is_open(std::size_t at) const { return !placed_[at] && !data_[at].absent(); }
  [[nodiscard]] const std::vector<Index>& givens() const { return givens_; }

 private:
  void pair(std::size_t at, std::size_t place) {
    givens_[place] = static_cast<Index>(at);
    placed_[at] = true;
  }

  const Model& model_;
  const Views& data_;
  std::vector<Index> givens_;
  std::vector<bool> placed_;
};

void check_rows(const Model& model, const Views& matched) {
  const auto first = std::ranges::find_if_not(matched, &View::absent);
  if (first == matched.end()) {
    fail("no view was given; the model has {}", listing(model));
  }
  for (auto view = first; view != matched.end(); ++view) {
    if (!view->absent() && view->rows() != first->rows()) {
      fail("view '{}' has {} rows but view '{}' has {}; every view needs a row per sample",
           view->name, view->rows(), first->name, first->rows());
    }
  }
}

}  // namespace

std::vector<Index> match_views(const Model& model, const Views& data, const MatchHints& hints) {
  if (data.size() > model.views.size()) {
    fail("{} views were given, but the model has {}: {}", data.size(), model.views.size(),
         listing(model));
  }
  const auto same_width = [&](std::size_t at, const ViewModel& view) {
    return data[at].cols() == view.feature_count();
  };
  Matcher matcher(model, data);
  if (names_bind(model, data)) {
    matcher.pair_by_name();
  }
  matcher.pair_by([&](std::size_t at, const ViewModel& view) {
    return names_tell(view.feature_names) && data[at].feature_names == view.feature_names;
  });
  matcher.pair_by([&](std::size_t at, const ViewModel& view) {
    const Names& names = data[at].feature_names;
    return names.size() == view.feature_names.size() && names_tell(view.feature_names) &&
           std::ranges::count(find_columns(view.feature_names, names), kAbsent) == 0;
  });
  matcher.pair_by([&](std::size_t at, const ViewModel& view) {
    return is_sparse(model) && names_tell(view.feature_names) &&
           std::ranges::count(find_needed(view, needed_columns(model, view), data[at]), kAbsent) ==
               0;
  });
  for (const Clue& clue : hints.clues) {
    matcher.pair_by(clue);
  }
  const auto origin = [&](std::size_t at) {
    return hints.origins.empty() ? fmt::format("view number {}", at + 1) : hints.origins[at];
  };
  if (const auto swap = find_swap(model, data, matcher.pair_by_order())) {
    fail(
        "the views look swapped: {} is given for '{}', but its means and spread are like '{}'. "
        "Give them in the model's order, or name them, {}",
        origin(swap->first), model.views[swap->first].name, model.views[swap->second].name,
        hints.naming);
  }
  matcher.pair_by(same_width);
  for (std::size_t at = 0; at < data.size(); ++at) {
    if (matcher.is_open(at)) {
      const auto fitting =
          std::ranges::count(model.views, data[at].cols(), &ViewModel::feature_count);
      fail("{} ({} columns) could be {} of the model's views, which are {}; name it, {}",
           origin(at), data[at].cols(), fitting > 1 ? "more than one" : "none", listing(model),
           hints.naming);
    }
  }
  return matcher.givens();
}

Views Model::match(const Views& data) const {
  const std::vector<Index> givens = match_views(*this, data);
  Views matched(views.size());
  for (std::size_t place = 0; place < views.size(); ++place) {
    if (givens[place] != kAbsent) {
      matched[place] = with_needed_columns(*this, views[place], data[givens[place]]);
      matched[place].name = views[place].name;
    }
  }
  check_rows(*this, matched);
  return matched;
}

Views match_every_column(const Model& model, const Views& data, std::string_view purpose) {
  const std::vector<Index> givens = match_views(model, data);
  for (std::size_t place = 0; is_sparse(model) && place < givens.size(); ++place) {
    if (givens[place] != kAbsent && lacks_named_columns(model.views[place], data[givens[place]])) {
      fail("{} needs all {} columns of view '{}', not only those that the model selected", purpose,
           model.views[place].feature_count(), model.views[place].name);
    }
  }
  return model.match(data);
}

}  // namespace viewfold
