#include "io/package.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <set>
#include <thread>

#include "archive/npy.hpp"
#include "base/parallel.hpp"
#include "base/system.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

namespace fs = std::filesystem;

constexpr int kPackageRefused = 2;
constexpr int kPackageAbsent = 3;

// It passes over the package's __init__, since importing scikit-learn takes longer than most reads.
constexpr const char* kLauncher = R"(
import importlib.util as u, runpy, sys
spec = u.find_spec("viewfold")
if spec is None or spec.origin is None: sys.exit(3)
sys.modules["viewfold"] = u.module_from_spec(spec)
runpy.run_module("viewfold._formats", run_name="__main__")
)";

/// A private folder with a .npy file for each array, named POSITION.NAME.npy.
class Exchange {
 public:
  Exchange() {
    std::string name = fs::temp_directory_path() / "viewfold-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      fail("cannot make a folder like {}; set TMPDIR to a place that can be written", name);
    }
    folder_ = name;
  }
  ~Exchange() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  Exchange(Exchange&&) = delete;
  Exchange& operator=(Exchange&&) = delete;

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  void put(const archive::NamedArrays& arrays) const {
    for (std::size_t at = 0; at < arrays.size(); ++at) {
      archive::AtomicFile file(folder_ / fmt::format("{:08}.{}.npy", at, arrays[at].first));
      file.write(archive::npy_header(arrays[at].second));
      file.write(arrays[at].second.bytes.data);
      file.commit();
    }
  }

  /// Large arrays are mapped, and so outlast the folder.
  [[nodiscard]] archive::NamedArrays take() const {
    archive::NamedArrays arrays;
    for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder_), {})) {
      if (path.extension() == ".npy") {
        arrays.emplace_back(path.stem().extension().string().substr(1),
                            archive::parse_npy(archive::read_file(path)));
      }
    }
    return arrays;
  }

 private:
  fs::path folder_;
};

/// The one that was installed with the program, and then the one on the PATH.
std::vector<std::string> interpreters() {
  if (const char* chosen = std::getenv("VIEWFOLD_PYTHON")) {  // NOLINT(concurrency-mt-unsafe)
    return {chosen};
  }
  const fs::path folder = program_path().parent_path();
  // A repaired wheel keeps its programs in lib/python3.N/site-packages/viewfold.scripts.
  const bool in_wheel = folder.filename() == "viewfold.scripts";
  return {folder / (in_wheel ? "../../../../bin/python3" : "python3"), "python3"};
}

int wait_for(pid_t child) {
  int status = 0;
  try {
    while (waitpid(child, &status, WNOHANG) == 0) {
      checkpoint();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  } catch (const Interrupted&) {
    kill(child, SIGTERM);
    waitpid(child, &status, 0);
    throw;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/// Returns the exit status. What it prints goes to `log`, since our own output may be a table.
int run_process(std::vector<std::string> words, const fs::path& log) {
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? wait_for(child) : kPackageAbsent;
}

void run_package(const Exchange& exchange, const std::vector<std::string>& request) {
  const fs::path log = exchange.folder() / "log";
  for (const std::string& python : interpreters()) {
    // -P keeps the modules of the working folder out.
    std::vector<std::string> words{python, "-P", "-c", kLauncher, exchange.folder()};
    words.insert(words.end(), request.begin(), request.end());
    const int status = run_process(std::move(words), log);
    if (status == 0) {
      return;
    }
    if (const fs::path refusal = exchange.folder() / "refusal";
        status == kPackageRefused && fs::exists(refusal)) {
      fail("{}", archive::read_file(refusal).data);
    }
    // A Python that is too old for -P also ends with 2.
    if (status != kPackageAbsent && status != kPackageRefused) {
      const archive::Bytes said = archive::read_file(log);
      fail("{} ended with status {}: {}", python, status,
           said.data.substr(said.data.size() - std::min<std::size_t>(said.data.size(), 1000)));
    }
  }
  fail(
      "this format needs Viewfold's Python package; run `pip install 'viewfold[formats]'`, or set "
      "VIEWFOLD_PYTHON to a Python that has it");
}

}  // namespace

bool is_read_by_package(const fs::path& path) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".xlsx", ".xlsm", ".xlsb", ".ods", ".parquet", ".parquet/", ".parquet.gzip", ".pq",
       ".feather", ".arrow", ".arrows", ".h5ad", ".h5mu", ".mtx", ".mtx.gz", ".safetensors", ".rds",
       ".rda", ".rdata"});
  const std::string name = lower_case(path.string());
  if (name.ends_with(".xls")) {  // instruments and sequencing services call their text tables so
    std::string start(2, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start == "\xD0\xCF" || start == "PK";
  }
  std::error_code unknown;
  return fs::exists(path / "matrix.mtx", unknown) || fs::exists(path / "matrix.mtx.gz", unknown) ||
         (fs::exists(path, unknown) &&
          std::any_of(kEndings.begin(), kEndings.end(),
                      [&](std::string_view ending) { return name.ends_with(ending); }));
}

archive::NamedArrays read_by_package(const ReadRequest& request) {
  const Exchange exchange;
  std::vector<std::string> words{"read", request.path, fmt::format("{:.0f}", request.most_bytes)};
  words.insert(words.end(), request.selectors.begin(), request.selectors.end());
  run_package(exchange, words);
  return exchange.take();
}

void write_by_package(const fs::path& path, const std::vector<Result>& results,
                      const std::vector<std::string>& sample_names) {
  archive::NamedArrays arrays{{"samples", archive::text_array(sample_names)}};
  for (const Result& result : results) {
    arrays.emplace_back("key", archive::text_array({result.key}));
    arrays.emplace_back("values", result.values);
    arrays.emplace_back("columns", archive::text_array(result.columns));
  }
  const Exchange exchange;
  exchange.put(arrays);
  archive::within(path.string(), [&] { run_package(exchange, {"write", path}); });
}

}  // namespace viewfold::io
