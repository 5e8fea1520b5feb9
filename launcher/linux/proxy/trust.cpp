#include "launcher/linux/proxy/trust.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "launcher/plan/certificates.hpp"
#include "policy/trust_files.hpp"

namespace srt::launcher {
namespace {

// Empty if it is unusable, as is a FIFO, which would hold up the launch.
std::string roots_in(const std::string& path) { return read_regular_file(path, trust_files::max_size).value_or(""); }

}  // namespace

Result<std::vector<Fd>> make_trust_files(const ProxyPlan& proxy, std::string_view ca_certificate) {
  TrustBundle bundle;
  const bool may_lack_one = proxy.shared && ca_certificate.empty();  // Its operator has the last word.
  if (bundle.add(ca_certificate) != 1 && !may_lack_one) return fail("srt-proxy did not send its CA certificate");
  for (const char* path : trust_files::bundles) {
    if (bundle.add(roots_in(path)) > 0) break;
  }
  for (const std::string& path : proxy.trusted_files) bundle.add(roots_in(path));
  for (const std::string& path : proxy.termination->extra_roots) bundle.add(roots_in(path));

  std::vector<Fd> files;
  for (const std::string& content : {bundle.pem(), bundle.java_key_store()}) {
    const Fd& file = files.emplace_back(memfd_create("trust", MFD_CLOEXEC));
    if (!file || !write_all(file.get(), content) || lseek(file.get(), 0, SEEK_SET) != 0) {
      return fail_errno("cannot make the trust bundle");
    }
  }
  return files;
}

}  // namespace srt::launcher
