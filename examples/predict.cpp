// Fits a classifier on one table per view, saves it, and predicts from the first view alone.
//
//   predict MODEL.npz LABELS VIEW...
#include <iostream>
#include <string>
#include <vector>
#include <viewfold/error.hpp>
#include <viewfold/io.hpp>
#include <viewfold/tune.hpp>

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 3) {
    std::cerr << "usage: predict MODEL.npz LABELS VIEW...\n";
    return 2;
  }
  try {
    const viewfold::io::Loaded data =
        viewfold::io::load({words.begin() + 2, words.end()}, {.labels = words[1]});
    viewfold::io::protect_inputs(words[0], data.files);

    const viewfold::Tuned tuned =
        viewfold::tune(data, "auto", {}, {.metric = viewfold::Metric::accuracy});
    std::cout << "Chose " << tuned.model.method << ". " << tuned.search.reason << '\n';
    tuned.model.save(words[0]);

    // A view finds its place by name, so any subset will do. These are training rows, which
    // flatter the model; viewfold::evaluate scores it on held-out ones.
    const viewfold::Model model = viewfold::Model::load(words[0]);
    const viewfold::Predictions predicted = model.predict_proba({data.views.front()});
    for (viewfold::Index row = 0; row < data.rows(); ++row) {
      const auto code = predicted.codes[row];
      std::cout << model.classes().classes[code] << ' ' << predicted.probabilities(row, code)
                << '\n';
    }
  } catch (const viewfold::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
  return 0;
}
