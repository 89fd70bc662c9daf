#include "contrastive/rounds.hpp"

#include "data/dense.hpp"

namespace viewfold {

Rounds::Rounds(Index rows, const Labels& groups, Index seed) : random_(seed) {
  // A larger bundle would leave its batch with few negatives.
  constexpr std::size_t kBundleRows = 8;
  if (groups.empty()) {
    rows_ = index_run(0, rows);
    starts_ = index_run(0, rows);
  } else {
    for (const std::vector<Index>& members : groups.members()) {
      for (std::size_t first = 0; first < members.size(); first += kBundleRows) {
        starts_.push_back(static_cast<Index>(rows_.size() + first));
      }
      rows_.insert(rows_.end(), members.begin(), members.end());
    }
  }
  held_.resize(starts_.size());
  starts_.push_back(rows);
}

std::span<const Index> Rounds::bundle(Index which) const {
  return std::span(rows_).subspan(starts_[which], starts_[which + 1] - starts_[which]);
}

std::vector<Index> Rounds::hold_out(Index count) {
  std::vector<Index> taken;
  for (const Index which : random_.permutation(std::ssize(held_))) {
    if (std::ssize(taken) >= count) {
      break;
    }
    held_[which] = true;
    taken.insert(taken.end(), bundle(which).begin(), bundle(which).end());
  }
  return taken;
}

std::vector<Index> Rounds::next() {
  constexpr Index kRunsPerRound = 256;
  const Index run_count = per_pass() * kRunsPerRound;
  if (runs_.empty()) {
    runs_ = random_.permutation(run_count);
  }
  std::vector<Index> bundles;
  for (Index taken = 0; taken < kRunsPerRound; ++taken) {
    const Range run = even_part(std::ssize(held_), run_count, runs_.back());
    runs_.pop_back();
    for (Index which = run.first; which < run.end(); ++which) {
      if (!held_[which]) {
        bundles.push_back(which);
      }
    }
  }
  random_.shuffle(bundles);
  std::vector<Index> round;
  for (const Index which : bundles) {
    round.insert(round.end(), bundle(which).begin(), bundle(which).end());
  }
  return round;
}

}  // namespace viewfold
