#include "launcher/supervisor/trust.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "launcher/linux/host_files.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/plan/certificates.hpp"
#include "launcher/rules/path.hpp"
#include "policy/trust_files.hpp"

namespace srt::launcher {
namespace {

// Empty if it is unusable, as is a FIFO, which would hold up the launch.
std::string roots_in(const std::string& path) { return read_regular_file(path, trust_files::max_size).value_or(""); }

std::size_t add_system_bundle(TrustBundle& bundle) {
  for (const char* path : trust_files::bundles) {
    if (const std::size_t found = bundle.add(roots_in(path)); found > 0) return found;
  }
  return 0;
}

std::size_t add_system_directory(TrustBundle& bundle) {
  const Fd directory(open(trust_files::hashed_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  std::size_t found = 0;
  for (const RawEntry& entry : read_directory(directory.get()).value_or(std::vector<RawEntry>())) {
    if (trust_files::is_hashed_name(entry.name)) {
      found += bundle.add(roots_in(join(trust_files::hashed_directory, entry.name)));
    }
  }
  return found;
}

}  // namespace

TrustBundle hosts_roots(const ProxyPlan& proxy) {
  TrustBundle roots;
  std::size_t found = add_system_bundle(roots);
  found += add_system_directory(roots);
  for (const std::string& path : proxy.trusted_files) found += roots.add(roots_in(path));
  if (found == 0 && !proxy.shared) report_warning(trust_files::none_found);  // A shared proxy has roots of its own.
  return roots;
}

Result<std::vector<Fd>> make_trust_files(const ProxyPlan& proxy, std::string_view ca_chain, const TrustBundle& roots) {
  TrustBundle bundle;
  const bool may_lack_one = proxy.shared && ca_chain.empty();  // Its operator has the last word.
  if (bundle.add(ca_chain) == 0 && !may_lack_one) return fail("srt-proxy did not send its CA certificate");
  TrustBundle for_browsers = bundle;  // They have the usual roots built in.
  for (const std::string& path : proxy.termination->extra_roots) for_browsers.add(roots_in(path));
  bundle.add(roots);
  bundle.add(for_browsers);

  std::vector<Fd> files;
  for (const std::string& content : {bundle.pem(), bundle.java_key_store(), for_browsers.browser_policy()}) {
    const Fd& file = files.emplace_back(memfd_create("trust", MFD_CLOEXEC));
    if (!file || !write_all(file.get(), content) || lseek(file.get(), 0, SEEK_SET) != 0) {
      return fail_errno("cannot make the trust bundle");
    }
  }
  return files;
}

}  // namespace srt::launcher
