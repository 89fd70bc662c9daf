#include "io/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

namespace viewfold::io {
namespace {

std::string bare(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char character) {
    return std::string_view(" _.-:#").find(character) != std::string_view::npos;
  });
  return letters;
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), bare(name)) != words.end();
}

}  // namespace

std::string spell(Spelling spelling, std::string_view option, std::string_view value) {
  if (spelling == Spelling::command_line) {
    std::string flag(option);
    std::replace(flag.begin(), flag.end(), '_', '-');
    if (option == "transpose") {
      return value == "yes" ? "--transpose" : "--no-transpose";
    }
    return fmt::format("--{} {}", flag, value);
  }
  if (value == "yes" || value == "no") {
    return fmt::format("{}={}", option, value == "yes" ? "True" : "False");
  }
  return option == "views" ? fmt::format("views=[\"{}\"]", value)
                           : fmt::format("{}=\"{}\"", option, value);
}

bool means_sample_names(std::string_view name) {
  return is_one_of(
      name, {"id",         "ids",         "sample",        "samples", "sampleid",  "sampleids",
             "samplename", "samplenames", "name",          "names",   "rowname",   "rownames",
             "rowid",      "index",       "unnamed0",      "subject", "subjectid", "patient",
             "patientid",  "participant", "participantid", "barcode"});
}

bool means_identifier(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower.ends_with("_id") || lower.ends_with(" id") || lower.ends_with(".id") ||
         is_one_of(name, {"id", "sampleid", "subjectid", "patientid", "unnamed0", "rownames"});
}

bool means_label_column(std::string_view name) {
  return is_one_of(name, {"label", "labels", "class", "classes", "target", "targets"});
}

bool means_labels(std::string_view name) {
  return means_label_column(name) || lower_case(name).find("label") != std::string::npos ||
         is_one_of(name, {"y", "gnd", "gt", "truth", "groundtruth", "ytrue", "lab", "category"});
}

bool means_splits(std::string_view name) {
  return is_one_of(name, {"r", "split", "splits", "fold", "folds", "partition", "partitions"});
}

bool means_total(std::string_view name) {
  return is_one_of(name, {"total", "totals", "grandtotal", "sum", "mean", "average"});
}

}  // namespace viewfold::io
