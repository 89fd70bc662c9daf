#include "archive/csv_field.hpp"
#include "io/output.hpp"
#include "io/package.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {
namespace {

/// The names of these rows, or else their numbers.
archive::Array named_rows(const Vector& rows, const std::vector<std::string>& names) {
  if (names.empty()) {
    return as_integers(archive::array_of(rows));
  }
  std::vector<std::string> texts;
  for (const double row : rows) {
    texts.push_back(names.at(static_cast<std::size_t>(row)));
  }
  return archive::text_array(texts);
}

void write_hits_as_parquet(const std::filesystem::path& path, const SearchResult& found,
                           const std::vector<std::string>& query_names,
                           const std::vector<std::string>& index_names) {
  Vector queries(found.rows.size());
  Vector ranks(queries.size());
  Vector rows(queries.size());
  Vector scores(queries.size());
  for (Index query = 0, hit = 0; query < found.rows.rows(); ++query) {
    for (Index rank = 0; rank < found.rows.cols(); ++rank, ++hit) {
      queries(hit) = static_cast<double>(query);
      ranks(hit) = static_cast<double>(rank + 1);
      rows(hit) = static_cast<double>(found.rows(query, rank));
      scores(hit) = found.scores(query, rank);
    }
  }
  write_by_package(path,
                   {{.values = named_rows(queries, query_names), .columns = {"query"}},
                    {.values = named_rows(ranks, {}), .columns = {"rank"}},
                    {.values = named_rows(rows, index_names), .columns = {"row"}},
                    {.values = archive::array_of(scores), .columns = {"score"}}},
                   {});
}

}  // namespace

void write_search_result(const std::filesystem::path& path, const SearchResult& found,
                         const std::vector<std::string>& query_names,
                         const std::vector<std::string>& index_names) {
  check_names(query_names, found.rows.rows());
  const Output output = output_of(path);
  if (output == Output::parquet) {
    write_hits_as_parquet(path, found, query_names, index_names);
    return;
  }
  if (!is_table(output)) {
    const Matrix similarities = found.scores.cast<double>();
    const Matrix numbers = found.rows.cast<double>();
    const archive::Array scores = archive::array_of(similarities);
    const archive::Array doubles = archive::array_of(numbers);  // MATLAB indexes with them
    const archive::Array rows = output == Output::mat ? doubles : as_integers(doubles);
    if (output == Output::annotated) {
      write_by_package(path, {{"viewfold_rows", rows}, {"viewfold_scores", scores}}, query_names);
    } else {
      write_arrays(path, {{"rows", rows}, {"scores", scores}}, query_names);
    }
    return;
  }
  const auto name_of = [](const std::vector<std::string>& names, Index row) {
    return names.empty() ? std::to_string(row) : csv_field(names.at(row));
  };
  const Index k = found.rows.cols();
  const std::vector<std::string> no_names;
  TableFile table(path, {"query", "rank", "row", "score"}, no_names);
  table.append(found.rows.size(), [&](std::string& text, Index hit, char delimiter) {
    text += fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}", delimiter, name_of(query_names, hit / k),
                        (hit % k) + 1, name_of(index_names, found.rows(hit / k, hit % k)),
                        found.scores(hit / k, hit % k));
  });
  table.commit();
}

}  // namespace viewfold::io
