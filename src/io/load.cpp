#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

constexpr std::size_t kMostViews = 1000;

std::string stem_of(const DataFile& file) {
  return archive::composed(std::filesystem::path(file.path).stem().string()).value_or("");
}

void open_view_file(Loading& loading, const std::string& path) {
  DataFile& file = loading.files.open(path);
  if (std::find(loading.view_files.begin(), loading.view_files.end(), &file) !=
      loading.view_files.end()) {
    return;
  }
  loading.view_files.push_back(&file);
  if (file.format == FileFormat::table) {
    archive::within(path, [&] {
      file.table = std::make_unique<Table>(file.bytes, loading.options.header, loading.options);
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
    input.view.name = by_file ? stem_of(file) : view_name_of(*variable);
  }
}

void add_views(Loading& loading, const Spec& spec, bool alone) {
  const DataFile& file = loading.files.open(spec.path);
  const std::size_t before = loading.pending.size();
  if (file.table) {
    loading.pending.push_back(table_view(loading, file, spec.selector));
    loading.pending.back().view.name = stem_of(file);
  } else {
    add_variables(loading, file, spec.selector, alone);
  }
  if (loading.pending.size() > kMostViews) {
    fail("there are more views than the limit of {}", kMostViews);
  }
  if (!spec.name.empty()) {
    if (loading.pending.size() > before + 1) {
      fail("it holds several views, so one name will not do; write {}=FILE:VARIABLE", spec.name);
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

void read_views(Loading& loading, const std::vector<std::string>& texts) {
  const LoadOptions& options = loading.options;
  if (texts.empty()) {
    fail("no data file was given");
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fail("the decimal mark must be a point or a comma");
  }
  std::vector<Spec> specs;
  for (const std::string& text : texts) {
    open_view_file(loading, specs.emplace_back(parse_spec(text)).path);
  }
  if (!options.views.empty() &&
      std::all_of(loading.view_files.begin(), loading.view_files.end(), [](const DataFile* file) {
        return file->format == FileFormat::table || file->format == FileFormat::npy;
      })) {
    fail("{} chooses from a .mat or .npz file; for other files, give FILE:COLUMNS once per view",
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
  loading.labels = locate(loading, "labels", options.labels);
  loading.groups = locate(loading, "groups", options.groups);
  loading.splits = locate(loading, "splits", options.splits);
  for (const Spec& spec : specs) {
    archive::within(spec.path, [&] { add_views(loading, spec, specs.size() == 1); });
  }
  orient(loading);
  make_names_unique(loading.pending);
}

std::vector<Values> read_copies(Loading& loading, const std::vector<Annotation>& places,
                                bool one_column) {
  std::vector<Values> copies;
  copies.reserve(places.size());
  for (const Annotation& place : places) {
    copies.push_back(read_annotation(loading, place, one_column));
  }
  return copies;
}

/// Equal if they group the samples alike, whatever the classes are called.
bool agree(const Labels& first, const Labels& second) { return first.codes == second.codes; }

bool agree(const SplitRoles& first, const SplitRoles& second) {
  return first.cols() == second.cols() && first == second;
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
    } else if (!agree(result, converted)) {
      fail(
          "the {} in {} differ from those in {}; check that the rows are in the same order, or "
          "choose one, as in {}",
          what, copy.rows.origin, copies.front().rows.origin, loading.spell(what, "FILE:COLUMN"));
    }
  }
  return result;
}

Loaded load_all(const Model* model, const std::vector<std::string>& specs,
                const LoadOptions& options, const Control& control) {
  const RunScope scope(control);
  Loading loading{.options = options, .model = model};
  read_views(loading, specs);
  find_annotations(loading);
  for (const PendingView& input : loading.pending) {
    add_named_rows(loading, input.rows);
  }
  std::vector<Values> labels = read_copies(loading, loading.labels, true);
  std::vector<Values> groups = read_copies(loading, loading.groups, true);
  std::vector<Values> splits = read_copies(loading, loading.splits, false);
  std::vector<Rows*> parts;
  parts.reserve(loading.pending.size());
  for (PendingView& input : loading.pending) {
    parts.push_back(&input.rows);
  }
  for (std::vector<Values>* copies : {&labels, &groups, &splits}) {
    for (Values& copy : *copies) {
      parts.push_back(&copy.rows);
    }
  }

  Loaded data;
  data.sample_names = join(loading, parts);
  data.labels = encode(loading, "labels", labels, to_labels);
  const std::vector<std::string>& classes = data.labels.classes;
  if (!data.labels.numeric() && classes.size() > 2 && classes.size() == data.sample_names.size() &&
      std::binary_search(classes.begin(), classes.end(), data.sample_names.front())) {
    fail("{} holds the sample names, not labels", labels.front().rows.origin);
  }
  data.groups = encode(loading, "groups", groups, to_labels);
  data.splits = splits_from_roles(encode(loading, "splits", splits, to_splits));
  if (Labels found = find_groups(loading, parts, data.labels); !found.empty()) {
    data.groups = std::move(found);
  }
  note_unused_variables(loading);
  std::multimap<std::string, const Labels*> headings;
  for (const Values& copy : labels) {
    headings.emplace(lower_case(copy.heading), &data.labels);
  }
  for (const Values& copy : groups) {
    headings.emplace(lower_case(copy.heading), &data.groups);
  }
  for (PendingView& input : loading.pending) {
    if (!input.rows.order.empty()) {
      input.view = input.view.take_rows(input.rows.order);
    }
    if (input.variable == nullptr) {
      archive::within(input.rows.origin,
                      [&] { drop_non_features(loading, input, data.labels, headings); });
    }
  }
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
  for (const DataFile& file : loading.files.all()) {
    data.files.emplace_back(file.path);
  }
  std::set<std::string> said;  // one table may give several views
  std::erase_if(loading.notes, [&](const std::string& note) { return !said.insert(note).second; });
  data.notes = std::move(loading.notes);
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
  for (const auto* annotations : {&labels, &groups, &splits}) {
    for (const Annotation& annotation : *annotations) {
      if (annotation.file == &file) {
        columns.insert(annotation.columns.begin(), annotation.columns.end());
      }
    }
  }
  return columns;
}

std::set<const Variable*> Loading::claimed_variables() const {
  std::set<const Variable*> variables;
  for (const auto* annotations : {&labels, &groups, &splits}) {
    for (const Annotation& annotation : *annotations) {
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
