#include "base/system.hpp"

#include <cmath>

#include "archive/file.hpp"
#include "scratch_folder.hpp"

namespace viewfold {
namespace {

class System : public ScratchFolder {
 protected:
  /// The limits on a machine that has these files.
  static CgroupLimits limits_with(const std::vector<std::pair<std::string, std::string>>& files) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories(std::filesystem::path(name).parent_path());
      put(name, text + '\n');
    }
    return cgroup_limits(".");
  }

  static constexpr const char* kUnified =
      "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
      "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate";
};

TEST_F(System, HasNoLimitsWithoutControlGroups) {
  const CgroupLimits limits = limits_with({});
  EXPECT_TRUE(std::isinf(limits.memory) && std::isinf(limits.cores));
}

TEST_F(System, ReadsTheLimitsOfAContainer) {
  const CgroupLimits limits = limits_with({{"proc/self/mountinfo", kUnified},
                                           {"proc/self/cgroup", "0::/"},
                                           {"sys/fs/cgroup/memory.max", "2000"},
                                           {"sys/fs/cgroup/cpu.max", "150000 100000"}});
  EXPECT_EQ(limits.memory, 2000);
  EXPECT_EQ(limits.cores, 1.5);
}

TEST_F(System, TakesTheTightestLimitOfAllAncestorsAndNoneOfASibling) {
  const CgroupLimits limits =
      limits_with({{"proc/self/mountinfo", kUnified},
                   {"proc/self/cgroup", "0::/slurm/job:7/step"},
                   {"sys/fs/cgroup/slurm/memory.max", "9000"},
                   {"sys/fs/cgroup/slurm/cpu.max", "400000 100000"},
                   {"sys/fs/cgroup/slurm/job:7/memory.max", "3000"},
                   {"sys/fs/cgroup/slurm/job:7/cpu.max", "max 100000"},
                   {"sys/fs/cgroup/slurm/job:7/step/memory.max", "max"},
                   {"sys/fs/cgroup/slurm/job:7/step/cpu.max", "800000 100000"},
                   {"sys/fs/cgroup/slurm/job:8/memory.max", "10"}});
  EXPECT_EQ(limits.memory, 3000);
  EXPECT_EQ(limits.cores, 4);
}

TEST_F(System, ReadsVersion1WithAGroupPerController) {
  const CgroupLimits limits = limits_with(
      {{"proc/self/mountinfo",
        "30 25 0:26 / /cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
        "31 25 0:27 / /cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
        "32 25 0:28 / /cgroup/memory rw - cgroup cgroup rw,memory\n"
        "33 25 0:29 / /cgroup/unified rw - cgroup2 cgroup2 rw"},
       {"proc/self/cgroup", "5:cpuset:/other\n4:memory:/job/step\n3:cpu,cpuacct:/user\n0::/"},
       {"cgroup/memory/memory.limit_in_bytes", "9223372036854771712"},
       {"cgroup/memory/job/memory.limit_in_bytes", "5000"},
       {"cgroup/memory/job/step/memory.limit_in_bytes", "9223372036854771712"},
       {"cgroup/memory/user/memory.limit_in_bytes", "10"},
       {"cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1"},
       {"cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"},
       {"cgroup/cpu,cpuacct/user/cpu.cfs_quota_us", "100000"},
       {"cgroup/cpu,cpuacct/user/cpu.cfs_period_us", "50000"}});
  EXPECT_EQ(limits.memory, 5000);
  EXPECT_EQ(limits.cores, 2);
}

TEST_F(System, FollowsAMountOfPartOfTheHierarchy) {
  const CgroupLimits limits = limits_with(
      {{"proc/self/mountinfo",
        "32 25 0:28 /pods/a\\134x2db /my\\040groups ro - cgroup cgroup rw,memory\n"
        "33 25 0:28 /pods/other /elsewhere ro - cgroup cgroup rw,memory"},
       {"proc/self/cgroup", "4:memory:/pods/a\\x2db"},
       {"my groups/memory.limit_in_bytes", "9223372036854771712"},
       {"my groups/memory.stat", "cache 1\nhierarchical_memory_limit 7000\ntotal_cache 1"},
       {"elsewhere/memory.limit_in_bytes", "10"}});
  EXPECT_EQ(limits.memory, 7000);
}

TEST_F(System, MapsALargeFilePrivatelyAsFuseRequires) {
  const std::string text(std::size_t{5} << 20, 'x');
  const archive::Bytes bytes = archive::read_file(put("large.bin", text));
  bytes.release(bytes.data.substr(5));
  EXPECT_TRUE(bytes.mapped && bytes.data == text);
  const std::string maps = contents("/proc/self/maps");
  const std::size_t name = maps.find("/large.bin");
  ASSERT_NE(name, std::string::npos);
  EXPECT_LT(maps.find(" r--p ", maps.rfind('\n', name) + 1), name);
}

}  // namespace
}  // namespace viewfold
