#include "launcher/plan/work_tree.hpp"

#include <array>
#include <map>

#include "base/units.hpp"
#include "launcher/rules/git_index.hpp"
#include "launcher/rules/repositories.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_git_index_size = 256 * mib;
constexpr std::size_t max_index_size_at_launch = 512 * kib;  // About 5,000 files. More would slow each launch.

class TrackedFiles {
 public:
  TrackedFiles(const Files& files, std::size_t max_index_size) : files_(files), max_index_size_(max_index_size) {}

  // Also true if the index is too large to tell, or cannot be read.
  [[nodiscard]] bool may_be_in(const Region& region) {
    const auto top = top_of_work_tree(parent_of(region.path), files_);
    if (!top || region.path == "/") return false;
    if (!indexes_.contains(*top)) indexes_.emplace(*top, read_index(join(*top, ".git")));
    const std::optional<GitIndex>& index = indexes_.at(*top);
    const std::string_view path = relative_to(*top, region.path);
    return !index || (region.is_directory ? index->has_file_within(path) : index->has_file(path));
  }

 private:
  [[nodiscard]] std::optional<GitIndex> read_index(const std::string& dot_git) const {
    const Resolved file = resolve(files_, join(read_git_pointer(files_, dot_git).value_or(dot_git), "index"));
    if (!file.exists()) return GitIndex();
    const auto bytes = files_.read(file.path, max_index_size_);
    return bytes ? GitIndex::parse(*bytes) : std::nullopt;
  }

  const Files& files_;
  std::size_t max_index_size_;
  std::map<std::string_view, std::optional<GitIndex>> indexes_;  // By the top of the work tree.
};

// Repositories usually have these.
bool is_template(std::string_view path) {
  constexpr std::array endings{".example", ".sample", ".template", ".dist"};
  return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

bool shows_something_within(const FilePlan& plan, const Region& region) {
  const Region* next = &region + 1;  // They are in tree order.
  const auto is_inside = [&](const auto& link) { return is_within(link.first, region.path); };
  return region.is_mirror || (next != std::to_address(plan.regions.end()) && is_within(next->path, region.path)) ||
         std::ranges::any_of(plan.links, is_inside);
}

}  // namespace

std::optional<std::string_view> top_of_work_tree(std::string_view directory, const Files& files) {
  for (; files.kind(join(directory, ".git")) == Kind::absent; directory = parent_of(directory)) {
    if (directory == "/") return std::nullopt;
  }
  return directory;
}

bool has_border_below_repository(const Plan& plan, const Files& files) {
  const auto is_made_up = [&](std::string_view path) { return plan.files.region_of(path).is_made_up(); };
  const auto top = top_of_work_tree(plan.directory, files);
  if (!top) return false;
  std::string_view path = plan.directory;
  while (path != top && !is_made_up(path)) path = parent_of(path);
  return is_made_up(path);
}

void keep_tracked_files(Plan& plan, const Files& files) {
  using enum Region::Cover;
  TrackedFiles at_a_glance(files, max_index_size_at_launch);
  TrackedFiles tracked(files, max_git_index_size);
  for (Region& region : plan.files.regions) {
    const bool looks_deleted = region.is_directory ? region.access == Access::hidden : region.cover == omitted;
    if (!looks_deleted || !at_a_glance.may_be_in(region)) continue;
    if (!is_within(plan.directory, region.path) && !shows_something_within(plan.files, region)) {
      region.cover = region.is_directory ? unsearchable : usual;
    } else if (tracked.may_be_in(region)) {
      plan.warnings.push_back(
          fmt::format("{}: git takes tracked files that it hides for deleted, and may commit that", region.origin));
    }
  }
}

std::vector<std::string> warn_of_hidden_tracked_files(const Plan& plan, const Files& files) {
  const std::string_view top = top_of_work_tree(plan.directory, files).value_or(plan.directory);
  TrackedFiles tracked(files, max_git_index_size);
  std::vector<std::string> warnings;
  for (const Region& region : plan.files.regions) {
    const bool is_matched = region.access == Access::hidden && !plan.files.rules.has(region.path, Purpose::named);
    if (!is_matched || region.is_directory || !is_within(region.path, top)) continue;
    if (!is_template(region.path) && !tracked.may_be_in(region)) continue;
    warnings.push_back(
        fmt::format("{} hides {}, and git fails on a tracked file that it cannot read; list it in allowRead",
                    region.origin, relative_to(top, region.path)));
  }
  return warnings;
}

}  // namespace srt::launcher
