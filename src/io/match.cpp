// Which of a model's views each file stands for.
#include <algorithm>
#include <cctype>

#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

bool same_but_for_case(const std::vector<std::string>& first,
                       const std::vector<std::string>& second) {
  return !first.empty() && std::equal(first.begin(), first.end(), second.begin(), second.end(),
                                      [](const auto& a, const auto& b) {
                                        return a == b || lower_case(a) == lower_case(b);
                                      });
}

bool case_matters(const std::vector<std::string>& names) {
  std::set<std::string> lower;
  return !std::all_of(names.begin(), names.end(), [&](const std::string& name) {
    return lower.insert(lower_case(name)).second;
  });
}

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
bool numbered_alike(const Model& model, const std::vector<Piece>& pieces) {
  std::multiset<std::string_view> fitted;
  for (const ViewModel& view : model.views) {
    fitted.insert(last_number(view.name));
  }
  std::multiset<std::string_view> given;
  for (const Piece& piece : pieces) {
    given.insert(piece.name_telling ? last_number(piece.view.name) : "");
  }
  return given == fitted && !given.contains("");
}

class Matcher {
 public:
  Matcher(const Model& model, const std::vector<Piece>& pieces)
      : model_(model),
        pieces_(pieces),
        targets_(pieces.size(), kNone),
        taken_(model.views.size()) {}

  /// Pairs a piece and a view where each fits only the other.
  void pair_by(const auto& fits) {
    std::vector<std::vector<Index>> fitting(pieces_.size());
    std::vector<Index> suitors(model_.views.size());
    for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
      for (Index view = 0; view < std::ssize(model_.views) && targets_[piece] == kNone; ++view) {
        if (!taken_[view] && fits(pieces_[piece], model_.views[view])) {
          fitting[piece].push_back(view);
          ++suitors[view];
        }
      }
    }
    for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
      if (fitting[piece].size() == 1 && suitors[fitting[piece].front()] == 1) {
        targets_[piece] = fitting[piece].front();
        taken_[targets_[piece]] = true;
      }
    }
  }

  /// Order counts when every view is there and nothing so far contradicts it.
  void pair_by_order() {
    bool in_order = pieces_.size() == model_.views.size();
    for (Index piece = 0; piece < std::ssize(pieces_); ++piece) {
      in_order = in_order && (targets_[piece] == kNone || targets_[piece] == piece);
    }
    for (Index piece = 0; in_order && piece < std::ssize(pieces_); ++piece) {
      targets_[piece] = piece;
      taken_[piece] = true;
    }
  }

  [[nodiscard]] const ViewModel* target_of(std::size_t piece) const {
    return targets_[piece] == kNone ? nullptr : &model_.views[targets_[piece]];
  }

 private:
  static constexpr Index kNone = -1;

  const Model& model_;
  const std::vector<Piece>& pieces_;
  std::vector<Index> targets_;
  std::vector<bool> taken_;
};

std::string describe_views(const Model& model) {
  std::vector<std::string> items;
  items.reserve(model.views.size());
  for (const ViewModel& view : model.views) {
    items.push_back(fmt::format("{} ({} columns)", view.name, view.feature_count()));
  }
  return listed(items);
}

}  // namespace

void name_after_model(Loading& loading) {
  const Model& model = *loading.model;
  std::vector<Piece>& pieces = loading.pieces;
  if (pieces.size() > model.views.size()) {
    fail("there are {} views, but the model has only {}", pieces.size(), describe_views(model));
  }
  Matcher matcher(model, pieces);
  matcher.pair_by([](const Piece& piece, const ViewModel& view) {
    return piece.name_given && piece.view.name == view.name;
  });
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    if (pieces[at].name_given && matcher.target_of(at) == nullptr) {
      fail("the model has no view named {}; it has {}", shown(pieces[at].view.name),
           describe_views(model));
    }
  }
  matcher.pair_by([](const Piece& piece, const ViewModel& view) {
    return same_but_for_case(piece.view.feature_names, view.feature_names);
  });
  matcher.pair_by([](const Piece& piece, const ViewModel& view) {
    return piece.name_telling && piece.view.name == view.name;
  });
  matcher.pair_by([&](const Piece& piece, const ViewModel& view) {
    return piece.name_telling &&
           shares_own_words(model, view, piece.view.name, pieces.size() == model.views.size());
  });
  const bool numbered = numbered_alike(model, pieces);
  matcher.pair_by([&](const Piece& piece, const ViewModel& view) {
    return numbered && piece.view.cols() == view.feature_count() &&
           last_number(piece.view.name) == last_number(view.name);
  });
  matcher.pair_by_order();
  matcher.pair_by([](const Piece& piece, const ViewModel& view) {
    return piece.view.cols() == view.feature_count();
  });

  for (std::size_t at = 0; at < pieces.size(); ++at) {
    View& view = pieces[at].view;
    const ViewModel* target = matcher.target_of(at);
    if (target == nullptr) {
      fail(
          "it is not clear which of the model's views {} ({} columns) is; the model has {}. Name "
          "it, as NAME=FILE",
          pieces[at].rows.origin, view.cols(), describe_views(model));
    }
    view.name = target->name;
    if (view.feature_names != target->feature_names &&
        same_but_for_case(view.feature_names, target->feature_names) &&
        !case_matters(target->feature_names)) {
      view.feature_names = target->feature_names;
    }
  }
}

}  // namespace viewfold::io
