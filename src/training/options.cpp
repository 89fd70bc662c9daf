#include "viewfold/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
#include "training/target.hpp"

namespace viewfold {
namespace {

template <class T>
std::optional<T> parse(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// The numbers in a value, or none if it holds anything else.
std::vector<double> numbers_in(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    return {static_cast<double>(*whole)};
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return {*real};
  }
  if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    return *list;
  }
  std::vector<double> numbers;
  if (const auto* text = std::get_if<std::string>(&value)) {
    for (std::size_t first = 0; first <= text->size();) {
      const std::size_t end = std::min(text->find(',', first), text->size());
      const auto number = parse<double>(std::string_view(*text).substr(first, end - first));
      if (!number) {
        return {};
      }
      numbers.push_back(*number);
      first = end + 1;
    }
  }
  return numbers;
}

std::optional<Value> as_numeric(const OptionInfo& option, const Value& value) {
  constexpr double kLargestExactInteger = 0x1p53;
  const std::vector<double> numbers = numbers_in(value);
  const auto in_range = [&](double number) {
    return std::isfinite(number) && number <= option.highest &&
           (option.excludes_lowest ? number > option.lowest : number >= option.lowest);
  };
  if (numbers.empty() || !std::all_of(numbers.begin(), numbers.end(), in_range)) {
    return std::nullopt;
  }
  if (numbers.size() > 1) {
    return option.type == OptionType::real_per_view ? std::optional<Value>(numbers) : std::nullopt;
  }
  const double number = numbers.front();
  if (option.type != OptionType::integer) {
    return number;
  }
  if (number != std::trunc(number) || std::abs(number) > kLargestExactInteger) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(number);
}

std::optional<Value> converted(const OptionInfo& option, const Value& value) {
  const std::string text = to_string(value);
  if (option.optional && text == "auto") {
    return Value{};
  }
  if (option.type == OptionType::text) {
    return option.has_form(text) ? std::optional<Value>(text) : std::nullopt;
  }
  if (option.type == OptionType::flag) {
    if (text == "true" || text == "True" || text == "1") {
      return true;
    }
    return text == "false" || text == "False" || text == "0" ? std::optional<Value>(false)
                                                             : std::nullopt;
  }
  if (option.type == OptionType::choice) {
    const auto found = std::find(option.choices.begin(), option.choices.end(), text);
    return found != option.choices.end() ? std::optional<Value>(text) : std::nullopt;
  }
  return as_numeric(option, value);
}

template <class Stored, class Field>
std::function<void(const Value&)> store_in(Field& field) {
  return [&field](const Value& value) {
    const auto* given = std::get_if<Stored>(&value);
    field = given != nullptr ? Field(*given) : Field();
  };
}

}  // namespace

std::string to_string(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "auto";
        } else if constexpr (std::is_same_v<T, std::vector<double>>) {
          return fmt::format("{}", fmt::join(held, ","));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

std::string OptionInfo::accepted() const {
  if (type == OptionType::text) {
    return form;
  }
  if (type == OptionType::flag) {
    return "true or false";
  }
  if (type == OptionType::choice) {
    return fmt::format("one of {}", fmt::join(choices, ", "));
  }
  std::string text = type == OptionType::integer ? "a whole number" : "a number";
  if (std::isfinite(highest)) {
    text += fmt::format(" from {} to {}", lowest, highest);
  } else if (std::isfinite(lowest)) {
    text += fmt::format(" {} {}", excludes_lowest ? "above" : "of at least", lowest);
  }
  if (type == OptionType::real_per_view) {
    text += ", one such number per view";
  }
  return optional ? text + ", or auto" : text;
}

Value OptionInfo::checked(const Value& value) const {
  if (std::optional<Value> result = converted(*this, value)) {
    return *result;
  }
  fail("{} must be {}, not '{}'", name, accepted(), to_string(value));
}

OptionTable& OptionTable::add(std::string name, bool& field, std::string help) {
  return append({std::move(name), OptionType::flag, std::move(help), field}, store_in<bool>(field));
}

OptionTable& OptionTable::add(std::string name, Index& field, std::string help) {
  return append({std::move(name), OptionType::integer, std::move(help), std::int64_t{field}},
                store_in<std::int64_t>(field));
}

OptionTable& OptionTable::add(std::string name, double& field, std::string help) {
  return append({std::move(name), OptionType::real, std::move(help), field},
                store_in<double>(field));
}

OptionTable& OptionTable::add(std::string name, std::optional<Index>& field, std::string help) {
  return append({std::move(name), OptionType::integer, std::move(help),
                 field ? Value(std::int64_t{*field}) : Value(), true},
                store_in<std::int64_t>(field));
}

OptionTable& OptionTable::add(std::string name, std::optional<double>& field, std::string help) {
  return append(
      {std::move(name), OptionType::real, std::move(help), field ? Value(*field) : Value(), true},
      store_in<double>(field));
}

OptionTable& OptionTable::add(std::string name, PerView& field, std::string help) {
  return append({std::move(name), OptionType::real_per_view, std::move(help),
                 field.empty() ? Value() : Value(field), true},
                [&field](const Value& value) { field = numbers_in(value); });
}

OptionTable& OptionTable::add(std::string name, std::string& field, std::string form,
                              bool (*has_form)(std::string_view), std::string help) {
  return append({.name = std::move(name),
                 .type = OptionType::text,
                 .help = std::move(help),
                 .default_value = field,
                 .form = std::move(form),
                 .has_form = has_form},
                store_in<std::string>(field));
}

OptionTable& OptionTable::add_choice(std::string name, std::size_t current,
                                     std::vector<std::string> choices, std::string help,
                                     std::function<void(std::size_t)> store) {
  return append({.name = std::move(name),
                 .type = OptionType::choice,
                 .help = std::move(help),
                 .default_value = choices.at(current),
                 .choices = choices},
                [choices, store = std::move(store)](const Value& value) {
                  store(std::find(choices.begin(), choices.end(), std::get<std::string>(value)) -
                        choices.begin());
                });
}

OptionTable& OptionTable::append(OptionInfo info, std::function<void(const Value&)> store) {
  infos_.push_back(std::move(info));
  stores_.push_back(std::move(store));
  return *this;
}

OptionTable& OptionTable::at_least(double lowest) {
  infos_.back().lowest = lowest;
  return *this;
}

OptionTable& OptionTable::above(double lowest) {
  infos_.back().excludes_lowest = true;
  return at_least(lowest);
}

OptionTable& OptionTable::between(double lowest, double highest) {
  infos_.back().highest = highest;
  return at_least(lowest);
}

OptionTable& OptionTable::grid(std::initializer_list<Value> values) {
  infos_.back().grid = values;
  return *this;
}

Settings OptionTable::settings() const {
  Settings result;
  for (const OptionInfo& option : infos_) {
    result[option.name] = option.default_value;
  }
  return result;
}

void OptionTable::assign(const Settings& settings) const {
  for (std::size_t index = 0; index < infos_.size(); ++index) {
    if (const auto given = settings.find(infos_[index].name); given != settings.end()) {
      stores_[index](infos_[index].checked(given->second));
    }
  }
}

void CommonOptions::declare(OptionTable& table) {
  table.add("scale", scale, {"auto", "view", "feature", "none", "soft"},
            "After centring: view divides a view by its root-mean-square row length; feature "
            "first gives each column unit variance; soft goes half-way to that; none does nothing "
            "more. auto is view, but feature where the largest column deviation is over 100 times "
            "the median, or where shrinkage=auto is 0.");
  table
      .add("damping", damping,
           "Quietens the loudest columns after scaling: each is divided by 1 + this times its "
           "variance over the view's mean variance. auto is 0.1 for mfedch and 0 otherwise.")
      .between(0, 1000);
  table.add("fusion", fusion, {"sum", "concat"}, "How the embeddings of the views are joined.");
  table.add("unit_rows", unit_rows, {"auto", "none", "views", "fused"},
            "Scales embedded rows to length 1, in each view or after fusing, so that distances act "
            "as cosines. auto is views for mfedch and none otherwise.");
  table.add("pca", pca, "First reduce each view to at most this many principal components.")
      .at_least(1);
  table.add("preprocess", preprocess,
            "one of none, sqrt, log, clr, tfidf, sqrt_tfidf; one per view; or VIEW=STEP for some",
            is_list_of_steps,
            "Changes each view's values before centring: the square root, log(1 + x), the centred "
            "log-ratio, or tf-idf with unit rows.");
  table.add("head", head, {"linear", "knn"},
            "How the model predicts: by a trained and calibrated linear map, or by the nearest "
            "embedded training rows, which the model file then holds.");
  table.add("target", target, {"auto", "classes", "numbers"},
            "What numeric labels stand for. auto is numbers for fractions, and for whole numbers "
            "that seldom repeat or that the rows follow in order.");
  table.add("class_weight", class_weight, "none, balanced, or CLASS=WEIGHT for some classes",
            is_class_weight,
            "How much each class counts in the head. balanced makes all count the same.");
  table
      .add("reference_rows", reference_rows,
           "The most embedded training rows, with their labels, that the model file holds for a "
           "vote of neighbours. auto is all for head=knn, and otherwise none.")
      .at_least(0);
  table.add("seed", seed, "Seed of every random choice.").at_least(0);
}

std::string describe(const Settings& settings) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : settings) {
    parts.push_back(fmt::format("{}={}", name, to_string(value)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace viewfold
