proxy_sources += files(
  'connector.cpp',
  'delivery.cpp',
  'dialer.cpp',
  'dns_client.cpp',
  'hosts_table.cpp',
  'machine.cpp',
  'name_servers.cpp',
  'origin_pool.cpp',
  'parent_tunnel.cpp',
  'resolver.cpp',
)
