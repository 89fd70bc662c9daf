#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "viewfold/covariates.hpp"
#include "viewfold/matrix.hpp"

namespace viewfold {

/// Numbers that live elsewhere, in any layout. Strides count elements.
template <class T>
struct DenseData {
  const T* values = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 1;

  [[nodiscard]] T operator()(Index row, Index col) const {
    return values[(row * row_stride) + (col * col_stride)];
  }
};

/// How a view stands in for a far wider one while rows are held out. Only the library sets it.
struct StandIn {
  enum class Kind : std::uint8_t {
    none,         ///< the view is the data itself
    coordinates,  ///< its rows in an orthonormal basis, after any step
    sample        ///< some of its columns
  };
  Kind kind = Kind::none;  ///< what the view's columns are
  Index features = 0;      ///< for `coordinates`, the wider view's columns that are not constant
};

/// One description of the samples: a read-only matrix with a row per sample. Copies share the
/// numbers. NaN is a missing value, and a row of nothing else lacks the view. A default-constructed
/// view is absent for all rows, which Model::transform allows.
class View {
 public:
  using Data =
      std::variant<std::monostate, DenseData<float>, DenseData<double>, const SparseMatrix*>;

  View() = default;

  // These take the matrix over; they are implicit so that `fit({x, y}, ...)` reads well.
  View(Matrix matrix, std::string view_name = {});
  View(MatrixF matrix, std::string view_name = {});
  View(SparseMatrix matrix, std::string view_name = {});  ///< checks the structure

  // These borrow. The numbers must outlive every copy of the view, unless `owner` holds them.
  explicit View(DenseData<float> data, std::shared_ptr<const void> owner = {});
  explicit View(DenseData<double> data, std::shared_ptr<const void> owner = {});

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index cols() const;
  [[nodiscard]] bool absent() const { return std::holds_alternative<std::monostate>(data_); }
  [[nodiscard]] bool is_sparse() const { return sparse() != nullptr; }
  [[nodiscard]] bool is_float32() const { return std::holds_alternative<DenseData<float>>(data_); }
  [[nodiscard]] const Data& data() const { return data_; }
  [[nodiscard]] const SparseMatrix* sparse() const;  ///< null when dense

  /// Copies of the given rows or columns, in that order and in the same storage type.
  [[nodiscard]] View take_rows(std::span<const Index> chosen) const;
  [[nodiscard]] View take_columns(std::span<const Index> chosen) const;

  /// Rows [first, first + count). Dense views share their numbers with the result.
  [[nodiscard]] View row_range(Index first, Index count) const;

  /// Swaps samples and features, and forgets the columns' names. Dense views share their numbers.
  [[nodiscard]] View transposed() const;

  [[nodiscard]] Matrix to_dense() const;

  std::string name;                        ///< empty, or unique among the views
  std::vector<std::string> feature_names;  ///< empty, or one per column
  /// Empty, or each column's position, from 0, in the one matrix that the views were cut from.
  std::vector<Index> source_columns;
  StandIn stand_in;  ///< kept when rows are taken
  /// Null, or those of its rows, which they follow through every cut. See `with_covariates`.
  std::shared_ptr<const Covariates> covariates;

  /// `other` under this view's name and columns' names.
  [[nodiscard]] View named_like_this(View other) const;

 private:
  Data data_;
  std::shared_ptr<const void> owner_;
};

using Views = std::vector<View>;

Views take_rows(const Views& views, std::span<const Index> chosen);

/// The view's own name, or "view1", "view2", ... by position.
std::string view_name(const Views& views, std::size_t position);

/// The views as a model that was fitted with covariates takes them.
Views with_covariates(Views views, const Covariates& covariates);

/// Throws InputError for a view that holds NaN or infinity, and names the first such entry.
void require_finite(const View& view, const std::string& name);

/// What one view lacks.
struct Missing {
  Index rows = 0;     ///< that hold no value
  Index cells = 0;    ///< in the other rows
  Index columns = 0;  ///< that hold no value

  [[nodiscard]] bool any() const { return rows > 0 || cells > 0; }
};

/// Throws InputError for infinity.
Missing missing_in(const View& view);

/// Such as "12 of 200 rows absent, 3.1% of the other cells missing"; empty if nothing is.
std::string describe(const Missing& missing, Index rows, Index cols);

/// The rows that hold no value in any of the views.
std::vector<Index> empty_rows(const Views& views);

}  // namespace viewfold
