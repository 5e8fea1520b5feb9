#include "launcher/plan/work_tree.hpp"

#include <array>

#include "base/units.hpp"
#include "launcher/rules/repositories.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_git_index_size = 256 * mib;

// It only searches the bytes of git's index, so each answer is a good guess.
class WorkTree {
 public:
  WorkTree(std::string_view directory, const Files& files) : files_(files), top_(directory) {
    while (top_ != "/" && files.kind(join(top_, ".git")) == Kind::absent) top_ = parent_of(top_);
    if (top_ == "/") top_ = directory;
  }

  [[nodiscard]] std::string_view top() const { return top_; }

  // In the index a path follows its length, and ends with a NUL.
  [[nodiscard]] bool tracks_file(std::string_view path) {
    path = relative_to(top_, path);
    return index().contains(static_cast<char>(path.size()) + std::string(path) + '\0');
  }

  // Version 4 leaves out the start of each path, and a split index has the paths in another file.
  [[nodiscard]] bool may_track_within(std::string_view directory) {
    constexpr std::string_view version_4("DIRC\0\0\0\4", 8);
    constexpr std::string_view split_mark("link\0", 5);
    if (!is_within(parent_of(directory), top_)) return false;
    return index().contains(std::string(relative_to(top_, directory)) + '/') || index().starts_with(version_4) ||
           index().contains(split_mark);
  }

 private:
  const std::string& index() {
    if (index_) return *index_;
    const std::string dot_git = join(top_, ".git");
    const std::string path = join(read_git_pointer(files_, dot_git).value_or(dot_git), "index");
    return index_.emplace(files_.read(resolve(files_, path).path, max_git_index_size).value_or(""));
  }

  const Files& files_;
  std::string_view top_;
  std::optional<std::string> index_;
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

bool has_border_below_repository(const Plan& plan, const Files& files) {
  const auto is_made_up = [&](std::string_view path) { return plan.files.region_of(path).is_made_up(); };
  const std::string_view top = WorkTree(plan.directory, files).top();
  if (files.kind(join(top, ".git")) == Kind::absent) return false;
  std::string_view path = plan.directory;
  while (path != top && !is_made_up(path)) path = parent_of(path);
  return is_made_up(path);
}

void keep_tracked_directories(Plan& plan, const Files& files) {
  WorkTree tree(plan.directory, files);
  for (Region& region : plan.files.regions) {
    if (region.access != Access::hidden || !region.is_directory || !tree.may_track_within(region.path)) continue;
    if (!is_within(plan.directory, region.path) && !shows_something_within(plan.files, region)) {
      region.cover = Region::Cover::unsearchable;
    } else {
      plan.warnings.push_back(
          fmt::format("{}: git takes tracked files that it hides for deleted, and may commit that", region.origin));
    }
  }
}

std::vector<std::string> warn_of_hidden_tracked_files(const Plan& plan, const Files& files) {
  WorkTree tree(plan.directory, files);
  std::vector<std::string> warnings;
  for (const Region& region : plan.files.regions) {
    const bool is_matched = region.access == Access::hidden && !plan.files.rules.has(region.path, Purpose::named);
    if (!is_matched || region.is_directory || !is_within(region.path, tree.top())) continue;
    if (!is_template(region.path) && !tree.tracks_file(region.path)) continue;
    warnings.push_back(
        fmt::format("{} hides {}, and git fails on a tracked file that it cannot read; list it in allowRead",
                    region.origin, relative_to(tree.top(), region.path)));
  }
  return warnings;
}

}  // namespace srt::launcher
