#include "io/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>

namespace viewfold::io {
namespace {

std::string bare(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char character) {
    return character == ' ' || character == '_' || character == '.' || character == '-' ||
           character == ':' || character == '#';
  });
  return letters;
}

/// In lower case; "patientID" and "patient_id" have two.
std::vector<std::string> heading_words(std::string_view name) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto letter = static_cast<unsigned char>(name[at]);
    const bool mark = letter < 0x80 && std::isalnum(letter) == 0;
    const bool hump = at > 0 && name[at - 1] >= 'a' && letter >= 'A' && letter <= 'Z';
    if ((mark || hump) && !words.back().empty()) {
      words.emplace_back();
    }
    words.back() += mark ? "" : lower_case(name.substr(at, 1));
  }
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> wanted) {
  const std::vector<std::string> words = heading_words(name);
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) !=
         words.end();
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
  if (option == "views" || option == "transpose_only") {
    return fmt::format("{}=[\"{}\"]", option == "views" ? "views" : "transpose", value);
  }
  return fmt::format("{}=\"{}\"", option, value);
}

bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

bool means_row_numbers(std::string_view name) {
  return is_one_of(name, {"", "index", "unnamed0", "rowname", "rownames"});
}

bool means_sample_names(std::string_view name) {
  return (!bare(name).empty() && means_row_numbers(name)) || means_subject(name) ||
         is_one_of(name, {"id", "ids", "sample", "samples", "sampleid", "sampleids", "samplename",
                          "samplenames", "name", "names", "rowid", "barcode"});
}

bool means_subject(std::string_view name) {
  std::string stem = bare(name);
  for (const std::string_view ending : {"id", "no", "number", "code", "name", "s"}) {
    stem.resize(stem.size() - (stem.ends_with(ending) ? ending.size() : 0));
  }
  return is_one_of(stem, {"subject", "subj", "patient", "participant", "person", "individual",
                          "donor", "animal", "mouse", "speaker"});
}

bool means_identifier(std::string_view name) {
  return bare(name).ends_with("id") &&
         (heading_words(name).back() == "id" || means_sample_names(name));
}

bool may_name_subjects(std::string_view name) {
  return bare(name).ends_with("id") || means_sample_names(name);
}

bool means_category(std::string_view name) {
  return has_word(name,
                  {"batch",     "plate",     "site",     "center", "centre",    "run",   "lane",
                   "well",      "visit",     "session",  "time",   "timepoint", "day",   "week",
                   "class",     "label",     "cluster",  "group",  "type",      "study", "cohort",
                   "treatment", "condition", "category", "fold"});
}

bool means_date(std::string_view name) {
  const std::string lower = lower_case(name);  // a quick test first, since tables may be very wide
  return (lower.find("date") != std::string::npos || lower.find("stamp") != std::string::npos) &&
         has_word(name, {"date", "datetime", "timestamp", "birthdate"}) &&
         !has_word(name, {"since", "to", "from", "at", "days"});
}

bool means_feature_names(std::string_view name) {
  return is_one_of(name, {"idref", "hugosymbol", "compositeelementref", "entitystableid"});
}

bool means_feature_annotation(std::string_view name) {
  return means_feature_names(name) || bare(name).ends_with("geneid") || means_identifier(name) ||
         is_one_of(name, {"chr", "chrom", "chromosome", "start", "end", "stop", "pos", "position",
                          "strand", "length", "width", "gc", "entrez", "mz", "m/z", "rt", "mass"});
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
