#include "launcher/linux/sandbox/redirect.hpp"

#include <netinet/in.h>
// The kernel's headers yield to the C library's only if they come second.
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <tuple>

#include "launcher/linux/sandbox/netlink.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {
namespace {

constexpr int loopback_index = 1;
constexpr std::uint8_t loopback_network = 127;
constexpr std::uint32_t ipv4_destination_offset = 16;
constexpr std::uint32_t ipv6_destination_offset = 24;
constexpr std::uint32_t destination_port_offset = 2;
constexpr int destination_nat_priority = -100;

// In the syntax of nft(8):
//
//   table inet srt {
//     chain srt {
//       type nat hook output priority dstnat; policy drop
//       ip daddr 127.0.0.0/8 accept
//       ip6 daddr ::1 accept
//       meta l4proto udp udp dport 53 redirect to 53
//       meta l4proto tcp tcp dport 53 redirect to 53
//       meta l4proto tcp redirect to PORT
//     }
//   }
//
// A packet that is dropped here fails the call that sent it.
class Ruleset {
 public:
  explicit Ruleset(std::uint16_t port) {
    mark(NFNL_MSG_BATCH_BEGIN);
    add_chain();
    add_rule([&] { accept_destination(NFPROTO_IPV4, ipv4_destination_offset, loopback_network); });
    add_rule([&] { accept_destination(NFPROTO_IPV6, ipv6_destination_offset, in6addr_loopback); });
    add_rule([&] { redirect_queries(IPPROTO_UDP); });
    add_rule([&] { redirect_queries(IPPROTO_TCP); });
    add_rule([&] {
      require_meta(NFT_META_L4PROTO, IPPROTO_TCP);
      redirect_to(port);
    });
    batch_.acknowledge();
    mark(NFNL_MSG_BATCH_END);
  }

  [[nodiscard]] const NetlinkBatch& batch() const { return batch_; }

 private:
  static constexpr const char* name = "srt";

  void mark(std::uint16_t type) { batch_.begin(type, 0, nfgenmsg{.res_id = htons(NFNL_SUBSYS_NFTABLES)}); }

  void create(std::uint16_t type) {
    batch_.begin(NFNL_SUBSYS_NFTABLES << 8 | type, NLM_F_CREATE | NLM_F_APPEND, nfgenmsg{.nfgen_family = NFPROTO_INET});
  }

  void put_number(std::uint16_t type, std::uint32_t value) { batch_.put(type, htonl(value)); }

  void put_data(std::uint16_t type, const auto& value) {
    batch_.nest(type, [&] { batch_.put(NFTA_DATA_VALUE, value); });
  }

  void add_chain() {
    create(NFT_MSG_NEWTABLE);
    batch_.put_text(NFTA_TABLE_NAME, name);
    create(NFT_MSG_NEWCHAIN);
    batch_.put_text(NFTA_CHAIN_TABLE, name);
    batch_.put_text(NFTA_CHAIN_NAME, name);
    batch_.put_text(NFTA_CHAIN_TYPE, "nat");
    put_number(NFTA_CHAIN_POLICY, NF_DROP);
    batch_.nest(NFTA_CHAIN_HOOK, [&] {
      put_number(NFTA_HOOK_HOOKNUM, NF_INET_LOCAL_OUT);
      put_number(NFTA_HOOK_PRIORITY, destination_nat_priority);
    });
  }

  void add_rule(const auto& add_expressions) {
    create(NFT_MSG_NEWRULE);
    batch_.put_text(NFTA_RULE_TABLE, name);
    batch_.put_text(NFTA_RULE_CHAIN, name);
    batch_.nest(NFTA_RULE_EXPRESSIONS, add_expressions);
  }

  void add_expression(const char* kind, const auto& put_members) {
    batch_.nest(NFTA_LIST_ELEM, [&] {
      batch_.put_text(NFTA_EXPR_NAME, kind);
      batch_.nest(NFTA_EXPR_DATA, put_members);
    });
  }

  void require_loaded(const auto& value) {
    add_expression("cmp", [&] {
      put_number(NFTA_CMP_SREG, NFT_REG_1);
      put_number(NFTA_CMP_OP, NFT_CMP_EQ);
      put_data(NFTA_CMP_DATA, value);
    });
  }

  void require_meta(nft_meta_keys key, std::uint8_t value) {
    add_expression("meta", [&] {
      put_number(NFTA_META_KEY, key);
      put_number(NFTA_META_DREG, NFT_REG_1);
    });
    require_loaded(value);
  }

  void require_payload(nft_payload_bases header, std::uint32_t offset, const auto& value) {
    add_expression("payload", [&] {
      put_number(NFTA_PAYLOAD_DREG, NFT_REG_1);
      put_number(NFTA_PAYLOAD_BASE, header);
      put_number(NFTA_PAYLOAD_OFFSET, offset);
      put_number(NFTA_PAYLOAD_LEN, sizeof value);
    });
    require_loaded(value);
  }

  void accept_destination(std::uint8_t family, std::uint32_t offset, const auto& prefix) {
    require_meta(NFT_META_NFPROTO, family);
    require_payload(NFT_PAYLOAD_NETWORK_HEADER, offset, prefix);
    add_expression("immediate", [&] {
      put_number(NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT);
      batch_.nest(NFTA_IMMEDIATE_DATA,
                  [&] { batch_.nest(NFTA_DATA_VERDICT, [&] { put_number(NFTA_VERDICT_CODE, NF_ACCEPT); }); });
    });
  }

  void redirect_queries(std::uint8_t protocol) {
    require_meta(NFT_META_L4PROTO, protocol);
    require_payload(NFT_PAYLOAD_TRANSPORT_HEADER, destination_port_offset, std::uint16_t{htons(dns_port)});
    redirect_to(dns_port);
  }

  void redirect_to(std::uint16_t port) {
    add_expression("immediate", [&] {
      put_number(NFTA_IMMEDIATE_DREG, NFT_REG_1);
      put_data(NFTA_IMMEDIATE_DATA, std::uint16_t{htons(port)});
    });
    add_expression("redir", [&] { put_number(NFTA_REDIR_REG_PROTO_MIN, NFT_REG_1); });
  }

  NetlinkBatch batch_;
};

// The rules see only what has a route. The second address is for getaddrinfo(), which takes a family that has none but
// the usual loopback address to be out of use.
template <class Address>
NetlinkBatch default_route(std::uint8_t family, std::uint8_t type, const Address& source, const Address& second) {
  NetlinkBatch batch;
  batch.begin(RTM_NEWADDR, NLM_F_CREATE,
              ifaddrmsg{family, 8 * sizeof second, IFA_F_NODAD, RT_SCOPE_HOST, loopback_index});
  batch.put(IFA_LOCAL, second);
  batch.begin(RTM_NEWROUTE, NLM_F_CREATE,
              rtmsg{.rtm_family = family,
                    .rtm_table = RT_TABLE_MAIN,
                    .rtm_protocol = RTPROT_STATIC,
                    .rtm_scope = RT_SCOPE_LINK,
                    .rtm_type = type});
  batch.put(RTA_OIF, loopback_index);
  batch.put(RTA_PREFSRC, source);
  batch.acknowledge();
  return batch;
}

Fd netlink_socket(int protocol) { return Fd(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol)); }

}  // namespace

Result<Fd> redirect_connections(std::uint16_t port) {
  Fd filter = netlink_socket(NETLINK_NETFILTER);
  if (!Ruleset(port).batch().send_to(filter)) return fail_errno("cannot add an nftables redirect rule");

  const Fd routing = netlink_socket(NETLINK_ROUTE);
  const NetlinkBatch ipv4 = default_route(AF_INET, RTN_UNICAST, htonl(INADDR_LOOPBACK), htonl(INADDR_LOOPBACK + 1));
  if (!ipv4.send_to(routing)) return fail_errno("cannot add a default route");
  // IPv6 takes any other type of route through loopback for a refusal. Where it is turned off, it stays out of reach.
  constexpr in6_addr link_local{{{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}}};
  std::ignore = default_route(AF_INET6, RTN_LOCAL, in6addr_loopback, link_local).send_to(routing);
  return filter;
}

}  // namespace srt::launcher
