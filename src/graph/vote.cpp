#include "graph/neighbours.hpp"

namespace viewfold {

Predictions vote(const Neighbours& neighbours, const Labels& labels, bool with_shares) {
  Predictions result{
      .codes = std::vector<std::int32_t>(neighbours.rows()),
      .means = Vector::Zero(labels.numeric() ? neighbours.rows() : 0),
      .probabilities = Matrix::Zero(with_shares ? neighbours.rows() : 0, labels.class_count())};
  std::vector<Index> votes(labels.classes.size(), 0);
  for (Index row = 0; row < neighbours.rows(); ++row) {
    const std::span found(neighbours.columns.data() + neighbours.starts[row],
                          neighbours.columns.data() + neighbours.starts[row + 1]);
    for (const std::int32_t neighbour : found) {
      ++votes[labels.codes[neighbour]];
      if (with_shares) {
        result.probabilities(row, labels.codes[neighbour]) += 1 / static_cast<double>(found.size());
      }
      if (labels.numeric()) {
        result.means(row) += labels.value_of(neighbour) / static_cast<double>(found.size());
      }
    }
    Index most = 0;
    for (const std::int32_t neighbour : found) {  // nearest first, so the nearer class wins a tie
      const std::int32_t code = labels.codes[neighbour];
      if (votes[code] > most) {
        most = votes[code];
        result.codes[row] = code;
      }
      votes[code] = 0;
    }
  }
  return result;
}

}  // namespace viewfold
