#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "viewfold/model.hpp"

namespace viewfold {
namespace {

std::string listing(const Model& model) {
  std::vector<std::string> parts;
  parts.reserve(model.views.size());
  for (const ViewModel& view : model.views) {
    parts.push_back(fmt::format("'{}' ({} columns)", view.name, view.feature_count()));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool names_agree(const ViewModel& fitted, const View& given) {
  return fitted.feature_names.empty() || given.feature_names.empty() ||
         fitted.feature_names == given.feature_names;
}

void check_columns(const ViewModel& fitted, const View& given) {
  if (given.cols() != fitted.feature_count()) {
    fail("view '{}' has {} columns, but the model was fitted on {}; give it the same columns",
         fitted.name, given.cols(), fitted.feature_count());
  }
  if (!given.feature_names.empty() && std::ssize(given.feature_names) != given.cols()) {
    fail("view '{}' has {} columns but {} feature names", fitted.name, given.cols(),
         given.feature_names.size());
  }
  if (!names_agree(fitted, given)) {
    const auto [expected, found] = std::mismatch(
        fitted.feature_names.begin(), fitted.feature_names.end(), given.feature_names.begin());
    fail(
        "column {} of view '{}' is '{}', but the model was fitted with '{}' there; give the same "
        "columns in the same order",
        expected - fitted.feature_names.begin() + 1, fitted.name, *found, *expected);
  }
}

std::size_t place_by_name(const Model& model, const Views& matched, const View& given) {
  const auto found = std::find_if(model.views.begin(), model.views.end(),
                                  [&](const ViewModel& view) { return view.name == given.name; });
  if (found == model.views.end()) {
    fail("the model has no view named '{}'; it has {}", given.name, listing(model));
  }
  const auto place = static_cast<std::size_t>(found - model.views.begin());
  if (!matched[place].absent()) {
    fail("view '{}' is given twice", given.name);
  }
  return place;
}

std::size_t place_by_columns(const Model& model, const Views& matched, const View& given) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < model.views.size(); ++place) {
    if (matched[place].absent() && model.views[place].feature_count() == given.cols()) {
      places.push_back(place);
    }
  }
  if (places.size() > 1) {
    std::erase_if(places,
                  [&](std::size_t place) { return !names_agree(model.views[place], given); });
  }
  if (places.size() != 1) {
    fail("an unnamed view of {} columns matches {} of the model's views; name it as one of {}",
         given.cols(), places.empty() ? "none" : "more than one", listing(model));
  }
  return places.front();
}

void check_rows(const Model& model, const Views& matched) {
  const auto present = [](const View& view) { return !view.absent(); };
  const auto first = std::find_if(matched.begin(), matched.end(), present);
  if (first == matched.end()) {
    fail("no view was given; the model has {}", listing(model));
  }
  for (auto view = first; view != matched.end(); ++view) {
    if (present(*view) && view->rows() != first->rows()) {
      fail("view '{}' has {} rows but view '{}' has {}; every view needs a row per sample",
           model.views[view - matched.begin()].name, view->rows(),
           model.views[first - matched.begin()].name, first->rows());
    }
  }
}

}  // namespace

Views Model::match(const Views& data) const {
  if (data.size() > views.size()) {
    fail("{} views were given, but the model has {}: {}", data.size(), views.size(),
         listing(*this));
  }
  Views matched(views.size());
  const auto put = [&](std::size_t place, const View& given) {
    check_columns(views[place], given);
    matched[place] = given;
  };
  for (const View& given : data) {
    if (!given.absent() && !given.name.empty()) {
      put(place_by_name(*this, matched, given), given);
    }
  }
  for (std::size_t position = 0; position < data.size(); ++position) {
    const View& given = data[position];
    if (!given.absent() && given.name.empty()) {
      const bool by_position = data.size() == views.size() && matched[position].absent();
      put(by_position ? position : place_by_columns(*this, matched, given), given);
    }
  }
  check_rows(*this, matched);
  return matched;
}

}  // namespace viewfold
