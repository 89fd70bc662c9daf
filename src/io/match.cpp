// What the names of files and variables say about which of a model's views they stand for.
#include "model/match.hpp"

#include <algorithm>
#include <cctype>

#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::set<std::string> words_of(std::string_view name) {
  std::string spaced = lower_case(name);
  std::replace_if(
      spaced.begin(), spaced.end(),
      [](unsigned char character) { return character < 0x80 && std::isalnum(character) == 0; },
      ' ');
  std::set<std::string> words;
  for (Fields fields(spaced, kSpaces); !fields.done();) {
    words.emplace(fields.next().text);
  }
  return words;
}

/// Whether `name` holds the words that set `view` apart, as "test-mrna" does for "train-mrna"
/// beside "train-mirna". Bare numbers may count anything, so they do only where `numbers_count`.
bool shares_own_words(const Model& model, const ViewModel& view, std::string_view name,
                      bool numbers_count) {
  std::set<std::string> own = words_of(view.name);
  std::erase_if(own, [&](const std::string& word) {
    return std::all_of(model.views.begin(), model.views.end(),
                       [&](const ViewModel& other) { return words_of(other.name).contains(word); });
  });
  const std::set<std::string> words = words_of(name);
  return std::includes(words.begin(), words.end(), own.begin(), own.end()) &&
         std::any_of(own.begin(), own.end(), [&](const std::string& word) {
           return numbers_count || !parse_position(word);
         });
}

/// The digits that end a name.
std::string_view last_number(std::string_view name) {
  return name.substr(name.find_last_not_of("0123456789") + 1);
}

/// Whether all views are there, under the model's numbers: test2 and test1 for train1 and train2.
bool numbered_alike(const Model& model, const std::vector<PendingView>& pending) {
  std::multiset<std::string_view> fitted;
  for (const ViewModel& view : model.views) {
    fitted.insert(last_number(view.name));
  }
  std::multiset<std::string_view> given;
  for (const PendingView& input : pending) {
    given.insert(input.name_is_meaningful ? last_number(input.view.name) : "");
  }
  return given == fitted && !given.contains("");
}

}  // namespace

void name_after_model(Loading& loading) {
  const Model& model = *loading.model;
  std::vector<PendingView>& pending = loading.pending;
  const bool numbered = numbered_alike(model, pending);
  const Clue same_name = [&](std::size_t at, const ViewModel& view) {
    return pending[at].name_is_meaningful && pending[at].view.name == view.name;
  };
  const Clue same_words = [&](std::size_t at, const ViewModel& view) {
    return pending[at].name_is_meaningful && shares_own_words(model, view, pending[at].view.name,
                                                              pending.size() == model.views.size());
  };
  const Clue same_number = [&](std::size_t at, const ViewModel& view) {
    return numbered && pending[at].view.cols() == view.feature_count() &&
           last_number(pending[at].view.name) == last_number(view.name);
  };
  MatchHints hints{.clues = {same_name, same_words, same_number}, .naming = "as NAME=FILE"};
  Views views;
  for (const PendingView& input : pending) {
    views.push_back(input.view);
    views.back().name = input.name_given ? input.view.name : "";
    hints.origins.push_back(input.rows.origin);
  }
  const std::vector<Index> givens = match_views(model, views, hints);
  for (std::size_t place = 0; place < givens.size(); ++place) {
    if (givens[place] != kAbsent) {
      pending[givens[place]].view.name = model.views[place].name;
    }
  }
}

}  // namespace viewfold::io
