#include <viewfold/fit.hpp>
#include <viewfold/io.hpp>

int main(int /*argc*/, char** argv) {
  const std::string table = argv[1];
  const auto data = viewfold::io::load({"left=" + table + ":a", "right=" + table + ":b"});
  const viewfold::Model model = viewfold::fit(data.views, {}, "cca");
  model.save(argv[2]);
  return model.transform(data.views).rows() == data.rows() ? 0 : 1;
}
