#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "data/dense.hpp"
#include "io/gather.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

constexpr std::size_t kMostViews = 1000;

void add_view_file(Loading& loading, DataFile& file) {
  if (std::find(loading.view_files.begin(), loading.view_files.end(), &file) !=
      loading.view_files.end()) {
    return;
  }
  loading.view_files.push_back(&file);
  if (file.format == FileFormat::table) {
    archive::within(file.path, [&] {
      file.table = std::make_shared<Table>(file.parse(loading.options.header, loading.options));
    });
  }
}

/// The selector of a .mat or .npz file is VARIABLE, COLUMNS or VARIABLE:COLUMNS.
void add_variables(Loading& loading, const DataFile& file, std::string selector, bool alone) {
  std::vector<std::string> picks =
      file.format == FileFormat::npy ? std::vector<std::string>() : loading.options.views;
  const std::string first = selector.substr(0, selector.find(':'));
  const bool by_selector = !first.empty() && file.format != FileFormat::npy && first != "last" &&
                           first.front() != '-' && !parse_position(first.substr(0, 1));
  if (by_selector) {
    picks = {first};
    selector.erase(0, first.size() + 1);
  }
  const std::set<const Variable*> claimed = loading.claimed_variables();
  const VariableList chosen = choose_views({.variables = file.variables,
                                            .claimed = claimed,
                                            .model = loading.model,
                                            .spelling = loading.options.spelling},
                                           picks);
  if (chosen.size() > 1 && !selector.empty()) {
    fail("columns can be chosen from one view only, as FILE:VARIABLE:COLUMNS; it holds {}",
         describe(chosen));
  }
  const auto in_model = [&](const Variable* variable) {
    return std::any_of(loading.model->views.begin(), loading.model->views.end(),
                       [&](const ViewModel& view) { return view.name == view_name_of(*variable); });
  };
  const bool places_tell = !picks.empty() || loading.model == nullptr ||
                           (chosen.size() == loading.model->views.size() &&
                            std::all_of(chosen.begin(), chosen.end(), in_model));
  for (const Variable* variable : chosen) {
    PendingView& input = loading.pending.emplace_back(PendingView{
        .view = variable->numbers,
        .rows = {.origin = file.origin_of(*variable) + (selector.empty() ? "" : ':' + selector),
                 .file = &file},
        .variable = variable,
        .selector = selector,
        .name_is_meaningful = variable->cell.empty() || places_tell});
    const bool by_file = variable->name.empty() || (!alone && chosen.size() == 1 && !by_selector);
    input.view.name = by_file ? stem_of(file.path) : view_name_of(*variable);
  }
}

/// Its rows are those of its part's table, which may name them and hold their labels.
PendingView matrix_view(Loading& loading, const Source& source) {
  const DataFile& file = *source.file;
  if (file.table) {
    read_table(loading, file, *file.table, {}, loading.claimed_columns(file));
  }
  const std::string origin = fmt::format("{}:{}", file.converted_from, source.member->name);
  return {.view = source.member->matrix,
          .rows = {.origin = origin + (source.selector.empty() ? "" : ':' + source.selector),
                   .file = &file},
          .selector = source.selector,
          .columns_chosen = true};
}

void add_views(Loading& loading, const Spec& spec, const std::vector<Source>& sources, bool alone) {
  const std::size_t before = loading.pending.size();
  for (const Source& source : sources) {
    const DataFile& file = *source.file;
    archive::within(file.path, [&] {
      const bool is_matrix = source.member != nullptr && !source.member->matrix.absent();
      if (is_matrix || file.table) {
        loading.pending.push_back(is_matrix ? matrix_view(loading, source)
                                            : table_view(loading, file, source.selector));
        loading.pending.back().view.name = source.name;
      } else {
        add_variables(loading, file, source.selector, alone);
      }
    });
  }
  if (loading.pending.size() > kMostViews) {
    fail("there are more views than the limit of {}", kMostViews);
  }
  if (!spec.name.empty()) {
    if (loading.pending.size() > before + 1) {
      fail("{}: it holds several views, so one name will not do; write {}=FILE:VARIABLE", spec.path,
           spec.name);
    }
    loading.pending.back().view.name = text_of({.text = spec.name});
    loading.pending.back().name_given = true;
  }
}

/// Views that would share a name are called by their position.
void make_names_unique(std::vector<PendingView>& pending) {
  std::map<std::string, int> uses;
  std::set<std::string> given;
  for (const PendingView& input : pending) {
    ++uses[input.view.name];
    if (input.name_given && !given.insert(input.view.name).second) {
      fail("two views are named {}", shown(input.view.name));
    }
  }
  std::set<std::string> kept = given;
  for (const auto& [name, count] : uses) {
    if (count == 1) {
      kept.insert(name);
    }
  }
  for (std::size_t at = 0; at < pending.size(); ++at) {
    std::string& name = pending[at].view.name;
    if (!pending[at].name_given && (uses[name] > 1 || name.empty())) {
      for (name = fmt::format("view{}", at + 1); !kept.insert(name).second;) {
        name += '_';
      }
      pending[at].name_is_meaningful = false;
    }
  }
}

/// The files that `transpose_only` means: by their path, or by the name of a view.
std::set<const DataFile*> files_to_turn(const Loading& loading, const std::vector<Spec>& specs,
                                        const std::vector<std::vector<Source>>& sources) {
  std::set<const DataFile*> files;
  for (const std::string& word : loading.options.transpose_only) {
    bool found = false;
    for (std::size_t at = 0; at < specs.size(); ++at) {
      for (const Source& source : sources[at]) {
        if (word == specs[at].name || word == source.name || same_file(word, specs[at].path)) {
          files.insert(source.file);
          found = true;
        }
      }
    }
    if (!found) {
      fail("{}: there is no such file or view", loading.spell("transpose_only", word));
    }
  }
  return files;
}

void check_options_apply(const Loading& loading) {
  const LoadOptions& options = loading.options;
  if (!options.views.empty() &&
      std::all_of(loading.view_files.begin(), loading.view_files.end(), [](const DataFile* file) {
        return file->format == FileFormat::npy ||
               (file->format == FileFormat::table && file->converted_from.empty());
      })) {
    fail(
        "{} chooses from a file of several views, such as .mat or .npz; for a table, give "
        "FILE:COLUMNS once per view",
        loading.spell("views", options.views.front()));
  }
  const auto has_key = [&](const DataFile* file) {
    return file->table &&
           std::any_of(options.key.begin(), options.key.end(), [&](const auto& name) {
             return find_column(name, file->table->width(), file->table->names());
           });
  };
  if (!options.key.empty() &&
      std::none_of(loading.view_files.begin(), loading.view_files.end(), has_key)) {
    fail("{}: no table of views has such a column", loading.spell("key", options.key.front()));
  }
}

void read_views(Loading& loading, const std::vector<std::string>& texts) {
  const LoadOptions& options = loading.options;
  if (texts.empty()) {
    fail("no data file was given");
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fail("the decimal mark must be a point or a comma");
  }
  std::vector<Spec> specs;
  std::vector<std::vector<Source>> sources;
  for (const std::string& text : texts) {
    specs.push_back(parse_spec(text));
    sources.push_back(loading.files.open_views(specs.back(), texts.size() == 1));
    for (const Source& source : sources.back()) {
      add_view_file(loading, *source.file);
    }
  }
  check_options_apply(loading);
  loading.labels = locate(loading, "labels", options.labels);
  loading.groups = locate(loading, "groups", options.groups);
  loading.splits = locate(loading, "splits", options.splits);
  loading.covariates = locate_covariates(loading);
  const std::set<const DataFile*> named = files_to_turn(loading, specs, sources);
  turn_tables(loading, named);
  for (std::size_t at = 0; at < specs.size(); ++at) {
    add_views(loading, specs[at], sources[at], specs.size() == 1);
  }
  orient(loading, named);
  make_names_unique(loading.pending);
}

std::vector<Values> read_copies(Loading& loading, const std::vector<Annotation>& places,
                                Content content) {
  std::vector<Values> copies;
  copies.reserve(places.size());
  for (const Annotation& place : places) {
    copies.push_back(read_annotation(loading, place, content));
  }
  return copies;
}

template <class Result>
Result encode(Loading& loading, std::string_view what, const std::vector<Values>& copies,
              Result (*convert)(const Values&)) {
  Result result;
  for (const Values& copy : copies) {
    Result converted = archive::within(copy.rows.origin, [&] { return convert(copy); });
    if (&copy == &copies.front()) {
      result = std::move(converted);
      loading.notes.push_back(fmt::format("{}: {}", what, copy.rows.origin));
    } else if (std::optional<Result> both = merged(result, converted)) {
      result = std::move(*both);
    } else {
      fail(
          "the {} in {} differ from those in {}; check that the rows are in the same order, or "
          "choose one, as in {}",
          what, copy.rows.origin, copies.front().rows.origin, loading.spell(what, "FILE:COLUMN"));
    }
  }
  return result;
}

/// The names, or else the numbers, of the samples that have no value.
std::vector<std::string> samples_without(const Labels& values, const Loaded& data) {
  std::vector<std::string> names;
  for (Index row = 0; row < values.size(); ++row) {
    if (values.codes[row] == Labels::kUnlabelled) {
      names.push_back(data.sample_names.empty() ? std::to_string(row + 1)
                                                : shown(data.sample_names[row]));
    }
  }
  return names;
}

void check_labels(Loading& loading, const Loaded& data, const std::string& origin) {
  const std::vector<std::string>& classes = data.labels.classes;
  if (classes.empty()) {
    fail("{} has no label for any of the samples", origin);
  }
  if (!data.labels.numeric() && classes.size() > 2 && classes.size() == data.sample_names.size() &&
      std::binary_search(classes.begin(), classes.end(), data.sample_names.front())) {
    fail("{} holds the sample names, not labels", origin);
  }
  if (const std::vector<std::string> names = samples_without(data.labels, data); !names.empty()) {
    loading.notes.push_back(fmt::format("labels: {} of the {} samples are unlabelled: {}",
                                        names.size(), data.labels.size(), listed(names)));
  }
}

/// Puts a view's rows in the order of the samples. Its columns are judged on the rows that it has.
void arrange(Loading& loading, PendingView& input, const Loaded& data,
             const std::vector<Values>& labels, const std::vector<Values>& groups) {
  std::vector<Index> samples;
  std::vector<Index> rows;
  for (Index sample = 0; sample < std::ssize(input.rows.order); ++sample) {
    if (input.rows.order[sample] != kNoRow) {
      samples.push_back(sample);
      rows.push_back(input.rows.order[sample]);
    }
  }
  if (!rows.empty() && rows != index_run(0, input.view.rows())) {
    input.view = input.view.take_rows(rows);
  }
  const bool whole = rows.size() == input.rows.order.size();
  if (input.from_table) {
    const Labels own_labels = whole ? data.labels : data.labels.take_rows(samples);
    const Labels own_groups = whole ? data.groups : data.groups.take_rows(samples);
    std::multimap<std::string, const Labels*> headings;
    for (const auto& [copies, values] : {std::pair(&labels, &own_labels), {&groups, &own_groups}}) {
      for (const Values& copy : *copies) {
        headings.emplace(copy.headings.empty() ? "" : lower_case(copy.headings.front()), values);
      }
    }
    archive::within(input.rows.origin,
                    [&] { drop_non_features(loading, input, own_labels, headings); });
  }
  if (!whole) {
    input.view = spread_rows(input.view, samples, input.rows.samples());
  }
}

/// Reads what belongs to the views' rows, and joins it all.
Loaded join_all(Loading& loading) {
  std::vector<Values> labels = read_copies(loading, loading.labels, Content::labels);
  std::vector<Values> groups = read_copies(loading, loading.groups, Content::groups);
  std::vector<Values> splits = read_copies(loading, loading.splits, Content::splits);
  std::vector<Values> covariates = read_copies(loading, loading.covariates, Content::covariates);
  std::vector<Rows*> parts;
  parts.reserve(loading.pending.size());
  for (PendingView& input : loading.pending) {
    parts.push_back(&input.rows);
  }
  for (std::vector<Values>* copies : {&labels, &groups, &splits, &covariates}) {
    for (Values& copy : *copies) {
      parts.push_back(&copy.rows);
    }
  }
  Loaded data;
  data.sample_names = join(loading, parts);
  data.labels = encode(loading, "labels", labels, to_labels);
  if (!labels.empty()) {
    check_labels(loading, data, labels.front().rows.origin);
  }
  data.groups = encode(loading, "groups", groups, to_labels);
  if (const std::vector<std::string> names = samples_without(data.groups, data); !names.empty()) {
    fail("{}: the group of {} sample(s) is missing: {}; give each a group, or remove it",
         groups.front().rows.origin, names.size(), listed(names));
  }
  data.splits = splits_from_roles(encode(loading, "splits", splits, to_splits));
  data.covariates = to_covariates(loading, covariates, labels);
  if (Labels found = find_groups(loading, parts, data.labels); !found.empty()) {
    data.groups = std::move(found);
  }
  note_unused_variables(loading);
  for (PendingView& input : loading.pending) {
    arrange(loading, input, data, labels, groups);
  }
  return data;
}

Loaded load_all(const Model* model, const std::vector<std::string>& specs,
                const LoadOptions& options, const Control& control) {
  const RunScope scope(control);
  Loading loading{.options = options, .model = model, .files = {specs, options, model}};
  read_views(loading, specs);
  find_annotations(loading);
  for (const PendingView& input : loading.pending) {
    add_named_rows(loading, input.rows);
  }
  Loaded data = join_all(loading);
  if (model != nullptr) {
    name_after_model(loading);
  }
  for (PendingView& input : loading.pending) {
    data.views.push_back(std::move(input.view));
    data.sources.push_back({.origin = input.rows.origin,
                            .name_given = input.name_given,
                            .transposed = input.transposed,
                            .columns_chosen = input.columns_chosen});
  }
  if (model != nullptr) {
    data.views = with_covariates(std::move(data.views), data.covariates);
  }
  for (const DataFile& file : loading.files.all()) {
    const std::filesystem::path path =
        file.converted_from.empty() ? file.path : file.converted_from;
    if (std::find(data.files.begin(), data.files.end(), path) == data.files.end()) {
      data.files.push_back(path);
    }
  }
  data.notes = loading.files.notes();
  std::set<std::string> said;  // one table may give several views
  std::copy_if(loading.notes.begin(), loading.notes.end(), std::back_inserter(data.notes),
               [&](const std::string& note) { return said.insert(note).second; });
  return data;
}

}  // namespace

const FileRows* Loading::rows_of(const DataFile* file) const {
  const auto found = std::find_if(file_rows.begin(), file_rows.end(),
                                  [&](const FileRows& rows) { return rows.file == file; });
  return found == file_rows.end() ? nullptr : &*found;
}

std::set<Index> Loading::claimed_columns(const DataFile& file) const {
  std::set<Index> columns;
  for (const auto* places : annotations()) {
    for (const Annotation& annotation : *places) {
      if (annotation.file == &file) {
        columns.insert(annotation.columns.begin(), annotation.columns.end());
      }
    }
  }
  return columns;
}

std::set<const Variable*> Loading::claimed_variables() const {
  std::set<const Variable*> variables;
  for (const auto* places : annotations()) {
    for (const Annotation& annotation : *places) {
      variables.insert(annotation.variable);
    }
  }
  return variables;
}

std::string Loading::spell(std::string_view option, std::string_view value) const {
  return io::spell(options.spelling, option, value);
}

Loaded load(const std::vector<std::string>& specs, const LoadOptions& options,
            const Control& control) {
  return load_all(nullptr, specs, options, control);
}

Loaded load_for(const Model& model, const std::vector<std::string>& specs,
                const LoadOptions& options, const Control& control) {
  return load_all(&model, specs, options, control);
}

}  // namespace viewfold::io
