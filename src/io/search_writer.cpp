#include "archive/csv_field.hpp"
#include "io/output.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {

void write_search_result(const std::filesystem::path& path, const SearchResult& found,
                         const std::vector<std::string>& query_names,
                         const std::vector<std::string>& index_names) {
  check_names(query_names, found.rows.rows());
  if (!is_table(output_of(path))) {
    const Matrix scores = found.scores.cast<double>();
    const Matrix numbers = found.rows.cast<double>();
    archive::Array rows = archive::array_of(numbers);
    if (output_of(path) != Output::mat) {  // MATLAB indexes with doubles
      rows.kind = 'i';
      rows.bytes.data = {reinterpret_cast<const char*>(found.rows.data()), rows.bytes.data.size()};
    }
    write_arrays(path, {{"rows", rows}, {"scores", archive::array_of(scores)}}, query_names);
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
