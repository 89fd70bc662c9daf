# What the libraries link. It is installed too, for find_package(viewfold).
find_package(PkgConfig REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(Iconv REQUIRED)
# OpenBLAS by name: FindBLAS would settle for the slow reference BLAS.
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy)
# libzip's own CMake package fails unless its command-line tools are installed.
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(MATIO REQUIRED IMPORTED_TARGET matio)
# matio reads through these two; we use them to check a file before it does. The prefix keeps
# their variables apart from those of CMake's own FindHDF5 and FindZLIB.
pkg_check_modules(VIEWFOLD_HDF5 REQUIRED IMPORTED_TARGET hdf5)
pkg_check_modules(VIEWFOLD_ZLIB REQUIRED IMPORTED_TARGET zlib)
find_library(VIEWFOLD_LBFGS_LIBRARY lbfgs REQUIRED)
add_library(viewfold::lbfgs UNKNOWN IMPORTED)
set_target_properties(viewfold::lbfgs PROPERTIES IMPORTED_LOCATION ${VIEWFOLD_LBFGS_LIBRARY})
